-- The reply that is being written in a chat, as a store.Arriving in JSON. A row outlasts its reply only after a crash.
CREATE TABLE arriving (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    body         TEXT NOT NULL
) STRICT;
