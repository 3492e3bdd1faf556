TRUNCATE words;

ALTER TABLE words ADD COLUMN at BIGINT NOT NULL; -- the entry's

CREATE INDEX words_by_time ON words (at, rowid);

UPDATE conversations SET outdated = coalesce((SELECT max(seq) FROM entries WHERE conversation = conversations.id), 0)
WHERE NOT temporary;

CREATE TABLE arriving (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    body         TEXT NOT NULL
);
