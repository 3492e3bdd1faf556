-- The tables are those of SQLite's format of the same number, which describes them.
CREATE TABLE conversations (
    id          TEXT PRIMARY KEY,
    title       TEXT NOT NULL DEFAULT '',
    created     BIGINT NOT NULL,
    updated     BIGINT NOT NULL,
    messages    BIGINT NOT NULL DEFAULT 0,
    compactions BIGINT NOT NULL DEFAULT 0,
    freed       BIGINT NOT NULL DEFAULT 0,
    proxied     BOOLEAN NOT NULL DEFAULT FALSE,
    archived    BOOLEAN NOT NULL DEFAULT FALSE,
    named       BOOLEAN NOT NULL DEFAULT FALSE,
    starred     BOOLEAN NOT NULL DEFAULT FALSE,
    temporary   BOOLEAN NOT NULL DEFAULT FALSE,
    tags        TEXT NOT NULL DEFAULT '',
    origin      TEXT UNIQUE
);

CREATE INDEX conversations_by_time ON conversations (archived, starred DESC, updated DESC, id);

CREATE TABLE entries (
    id           BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq          BIGINT NOT NULL,
    body         TEXT NOT NULL,
    chain        TEXT,
    UNIQUE (conversation, seq)
);

CREATE INDEX entries_by_chain ON entries (chain) WHERE chain IS NOT NULL;

CREATE TABLE words (
    rowid BIGINT PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    text  TSVECTOR NOT NULL
);

CREATE INDEX words_by_text ON words USING gin (text);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- The conversations with work under way. One whose lock nobody holds has lost its server.
CREATE TABLE turns (
    conversation TEXT PRIMARY KEY,
    lock         BIGINT NOT NULL
);
