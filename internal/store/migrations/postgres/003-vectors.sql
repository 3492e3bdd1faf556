CREATE TABLE embedders (
    name  TEXT PRIMARY KEY,
    probe BYTEA NOT NULL
);

CREATE TABLE vectors (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    embedder     TEXT NOT NULL,
    passage      BIGINT NOT NULL,
    vector       BYTEA NOT NULL,
    PRIMARY KEY (conversation, embedder, passage)
);
