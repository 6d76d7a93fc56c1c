-- Each row holds the hashes of a few messages that one sender had delivered.
CREATE TABLE sent (
    -- It only grows, so that a host can ask for what it has not seen.
    id         BIGINT PRIMARY KEY,
    sender_key BLOB NOT NULL,
    messages   BIGINT NOT NULL,
    -- When the last of them was sent, and when their retention began. These differ for imported mail.
    sent_at    BIGINT NOT NULL,
    kept_at    BIGINT NOT NULL,
    sealed     BLOB NOT NULL
);
CREATE INDEX sent_by_sender ON sent (sender_key, id, kept_at);
CREATE INDEX sent_by_age ON sent (kept_at);

-- Hashes of the owners whom a stopped message would expose.
CREATE TABLE exposures (
    id         TEXT PRIMARY KEY REFERENCES held (id) ON DELETE CASCADE,
    sender_key BLOB NOT NULL,
    sealed     BLOB NOT NULL
);
CREATE INDEX exposures_by_sender ON exposures (sender_key);

-- Senders whose new mail the watch for unusual senders has yet to look at.
CREATE TABLE unjudged (
    id         BIGINT PRIMARY KEY,
    sender_key BLOB NOT NULL,
    kept_at    BIGINT NOT NULL,
    sealed     BLOB NOT NULL
);

-- What that watch found.
CREATE TABLE unusual (
    id         TEXT PRIMARY KEY,
    sender_key BLOB NOT NULL,
    is_open    BIGINT NOT NULL,
    kept_at    BIGINT NOT NULL,
    sealed     BLOB NOT NULL
);
CREATE INDEX unusual_by_sender ON unusual (sender_key);
CREATE INDEX unusual_by_state ON unusual (is_open);
