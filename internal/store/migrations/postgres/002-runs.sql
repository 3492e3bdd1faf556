ALTER TABLE conversations ADD COLUMN tier TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN session TEXT NOT NULL DEFAULT '';

CREATE INDEX conversations_by_session ON conversations (session, tier);
