-- Times are milliseconds since 1970. The counts are derived from the entries, for lists.
CREATE TABLE conversations (
    id          TEXT PRIMARY KEY,
    title       TEXT NOT NULL DEFAULT '',
    created     INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    messages    INTEGER NOT NULL DEFAULT 0,
    compactions INTEGER NOT NULL DEFAULT 0,
    freed       INTEGER NOT NULL DEFAULT 0,
    proxied     INTEGER NOT NULL DEFAULT 0,
    archived    INTEGER NOT NULL DEFAULT 0,
    named       INTEGER NOT NULL DEFAULT 0,
    starred     INTEGER NOT NULL DEFAULT 0,
    temporary   INTEGER NOT NULL DEFAULT 0, -- its words are not indexed
    tags        TEXT NOT NULL DEFAULT '', -- as in ",home,work,"
    origin      TEXT UNIQUE -- a hash of what it was imported from
) STRICT;

CREATE INDEX conversations_by_time ON conversations (archived, starred DESC, updated DESC, id);

-- The body is a chat.Entry as JSON.
CREATE TABLE entries (
    id           INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq          INTEGER NOT NULL,
    body         TEXT NOT NULL,
    chain        TEXT, -- the entry's, by which the proxy recognises a history
    UNIQUE (conversation, seq)
) STRICT;

CREATE INDEX entries_by_chain ON entries (chain) WHERE chain IS NOT NULL;

-- The folded words of each message, under its entry's id. A change to the folding needs a migration that fills it anew.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = ascii);

INSERT INTO words (words, rank) VALUES ('secure-delete', 1);

CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
