-- Each cycle's stage, counts and weights. It names no person, and once closed lasts as long as the record.
CREATE TABLE audit_cycles (
    number BIGINT PRIMARY KEY,
    due_at BIGINT NOT NULL,
    sealed BLOB NOT NULL
);

-- The sample of delivered mail. Each message drew a random ticket, and those with the lowest of their type are here.
CREATE TABLE audit_items (
    id       TEXT PRIMARY KEY,
    cycle    BIGINT NOT NULL,
    type_key BLOB NOT NULL,
    ticket   BIGINT NOT NULL,
    -- Of its content, in bytes.
    size     BIGINT NOT NULL,
    sealed   BLOB NOT NULL
);
CREATE INDEX audit_items_by_ticket ON audit_items (cycle, type_key, ticket);

CREATE TABLE audit_content (
    id     TEXT PRIMARY KEY REFERENCES audit_items (id) ON DELETE CASCADE,
    sealed BLOB NOT NULL
);
