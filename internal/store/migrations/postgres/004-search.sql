-- A label may be too long for a row of an index, so here it is read from the table.
ALTER TABLE conversations ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN outdated BIGINT NOT NULL DEFAULT 0;

UPDATE conversations SET outdated = coalesce((SELECT max(seq) FROM entries WHERE conversation = conversations.id), 0)
WHERE NOT temporary;

CREATE INDEX conversations_outdated ON conversations (updated DESC) WHERE outdated > 0;
