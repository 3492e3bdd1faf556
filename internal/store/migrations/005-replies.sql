-- After this script, upgradeReplies in migrate.go gives the replies the fields generated, lookup and response.

-- Format 4 stored some origins with the suffix "-2". One that is also stored without it is found by that other row.
UPDATE conversations SET origin = substr(origin, 1, length(origin) - 2)
WHERE origin LIKE '%-2' AND NOT EXISTS (SELECT 1 FROM conversations AS other
    WHERE other.origin = substr(conversations.origin, 1, length(conversations.origin) - 2));
