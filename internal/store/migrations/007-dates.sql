-- After this script, upgradeTexts in migrate.go takes ChatGPT's marks out of what was imported.

-- The index is made anew, with more words, and each row under a number that starts with its date: see sqlite_search.go.
DROP TABLE terms;
DROP TABLE words;

CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '+#'"
);

INSERT INTO words (words, rank) VALUES ('secure-delete', 1);

CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance);

-- How many batches of rows are only marked as deleted in the index. See sqlite_unindex.go.
CREATE TABLE tombstones (batches INTEGER NOT NULL) STRICT;

INSERT INTO tombstones VALUES (0);

-- From this format on, the entries up to this seq are not in the index at all.
UPDATE conversations SET outdated = coalesce((SELECT max(seq) FROM entries WHERE conversation = conversations.id), 0)
WHERE NOT temporary;

-- The reply that is being written in a chat, as a store.Arriving in JSON. A row outlasts its reply only after a crash.
CREATE TABLE arriving (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    body         TEXT NOT NULL
) STRICT;
