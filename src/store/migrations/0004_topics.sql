-- What matching needs of each topic. The version is new at every change.
CREATE TABLE topics (
    id       TEXT PRIMARY KEY,
    name_key BLOB NOT NULL UNIQUE,
    version  TEXT NOT NULL,
    sealed   BLOB NOT NULL
);

-- What each was taught. Only a further lesson reads it.
CREATE TABLE topic_evidence (
    id     TEXT PRIMARY KEY REFERENCES topics (id) ON DELETE CASCADE,
    sealed BLOB NOT NULL
);

-- Finds the entries of the record that are about mail on a topic.
CREATE TABLE topic_mail (
    seq      BIGINT NOT NULL,
    name_key BLOB NOT NULL,
    PRIMARY KEY (seq, name_key)
);
CREATE INDEX topic_mail_by_name ON topic_mail (name_key, seq);
