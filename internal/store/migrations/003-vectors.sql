-- An embedder is known by its vector of one fixed text, since a server may change its model and keep the name.
CREATE TABLE embedders (
    name  TEXT PRIMARY KEY,
    probe BLOB NOT NULL
) STRICT;

-- All of these can be made again from the entries. The passage is a hash of its text.
CREATE TABLE vectors (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    embedder     TEXT NOT NULL,
    passage      INTEGER NOT NULL,
    vector       BLOB NOT NULL,
    PRIMARY KEY (conversation, embedder, passage)
) STRICT;
