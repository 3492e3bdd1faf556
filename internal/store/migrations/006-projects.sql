CREATE TABLE projects (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    folded       TEXT NOT NULL UNIQUE, -- the name without its letter case
    instructions TEXT NOT NULL DEFAULT '',
    rules        TEXT NOT NULL DEFAULT '', -- one to a line
    hosted       INTEGER NOT NULL DEFAULT 0, -- a hosted service may get what was said elsewhere
    service      TEXT -- chat.Project's; NULL until something is written
) STRICT;

INSERT INTO projects (id, name, folded) VALUES ('general', 'General', 'general');

ALTER TABLE conversations ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN excluded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN excluded_messages TEXT NOT NULL DEFAULT ''; -- as in "3 12"

-- Nothing tells an older chat on the page from a program's, and a program must not get memory unasked. So they are all
-- remembered, but remember nothing until they are moved.
ALTER TABLE conversations ADD COLUMN remembers INTEGER NOT NULL DEFAULT 1;
UPDATE conversations SET project = 'general', remembers = 0 WHERE NOT proxied AND NOT temporary AND messages > 0;

-- The version rises with each append. The sketch is up to date if it has the same.
ALTER TABLE conversations ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE conversations ADD COLUMN sketched INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN sketch_embedder TEXT NOT NULL DEFAULT ''; -- whose vectors the sketch has

CREATE INDEX conversations_by_project ON conversations (project, tier);

-- All of these can be made again from the entries.
CREATE TABLE sketches (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    sketch       BLOB NOT NULL
) STRICT;

-- Which conversations have quoted which.
CREATE TABLE quotations (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    source       TEXT NOT NULL,
    withdrew     INTEGER NOT NULL DEFAULT 0, -- the source may have taken a message back since
    PRIMARY KEY (conversation, source)
) STRICT;

CREATE INDEX quotations_by_source ON quotations (source);

-- The conversations whose quotations may have to go. See quotations.go.
CREATE TABLE rechecks (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    token        TEXT NOT NULL, -- changes with every new reason to check
    erasing      INTEGER NOT NULL DEFAULT 0 -- some have gone from the log, and may still be in the files
) STRICT;
