-- What is stored already keeps the defaults, so it is listed as before and never expires.
ALTER TABLE conversations ADD COLUMN tier TEXT NOT NULL DEFAULT ''; -- a chat.Tier
ALTER TABLE conversations ADD COLUMN session TEXT NOT NULL DEFAULT ''; -- a hash of a proxy client's name for its work

CREATE INDEX conversations_by_session ON conversations (session, tier);
