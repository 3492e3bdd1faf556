-- Times are milliseconds since 1970. The counts are derived from the entries, for lists.
CREATE TABLE conversations (
    id          TEXT PRIMARY KEY,
    title       TEXT NOT NULL DEFAULT '',
    created     INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    messages    INTEGER NOT NULL DEFAULT 0,
    compactions INTEGER NOT NULL DEFAULT 0,
    proxied     INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX conversations_by_time ON conversations (updated DESC, id);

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

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
