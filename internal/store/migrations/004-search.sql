-- The folded words of a conversation's title and tags, each with a space on both sides.
ALTER TABLE conversations ADD COLUMN label TEXT NOT NULL DEFAULT '';

CREATE INDEX conversations_by_label ON conversations (updated DESC, id, label) WHERE label <> '';

-- The entries up to this seq are indexed by the whole words of their text alone. Reindex adds the rest, and the label.
ALTER TABLE conversations ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;

UPDATE conversations SET outdated = coalesce((SELECT max(seq) FROM entries WHERE conversation = conversations.id), 0)
WHERE NOT temporary;

CREATE INDEX conversations_outdated ON conversations (updated DESC) WHERE outdated > 0;
