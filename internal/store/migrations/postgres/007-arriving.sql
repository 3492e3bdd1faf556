CREATE TABLE arriving (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    body         TEXT NOT NULL
);
