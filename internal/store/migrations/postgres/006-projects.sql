CREATE TABLE projects (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    folded       TEXT NOT NULL UNIQUE,
    instructions TEXT NOT NULL DEFAULT '',
    rules        TEXT NOT NULL DEFAULT '',
    hosted       BOOLEAN NOT NULL DEFAULT FALSE,
    service      TEXT
);

INSERT INTO projects (id, name, folded) VALUES ('general', 'General', 'general');

ALTER TABLE conversations ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN excluded BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE conversations ADD COLUMN excluded_messages TEXT NOT NULL DEFAULT '';

ALTER TABLE conversations ADD COLUMN remembers BOOLEAN NOT NULL DEFAULT TRUE;
UPDATE conversations SET project = 'general', remembers = FALSE WHERE NOT proxied AND NOT temporary AND messages > 0;

ALTER TABLE conversations ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE conversations ADD COLUMN sketched BIGINT NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN sketch_embedder TEXT NOT NULL DEFAULT '';

CREATE INDEX conversations_by_project ON conversations (project, tier);

CREATE TABLE sketches (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    sketch       BYTEA NOT NULL
);

CREATE TABLE quotations (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    source       TEXT NOT NULL,
    withdrew     BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (conversation, source)
);

CREATE INDEX quotations_by_source ON quotations (source);

CREATE TABLE rechecks (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    token        TEXT NOT NULL,
    erasing      BOOLEAN NOT NULL DEFAULT FALSE
);
