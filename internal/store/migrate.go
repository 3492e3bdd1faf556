package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"io/fs"

	"precis/internal/chat"
)

// applicationID marks a database as ours: "PRCS".
const applicationID = 0x50524353

// migrations holds one script for each format version and dialect. A released script is never changed.
//
//go:embed migrations
var migrations embed.FS

// The patterns are valid, so there is no error.
var (
	sqliteScripts, _   = fs.Glob(migrations, "migrations/*.sql")
	postgresScripts, _ = fs.Glob(migrations, "migrations/postgres/*.sql")
)

// rewrites holds, by format version, the part of a migration that changes the JSON of entries. SQL cannot do that:
// PostgreSQL's JSON functions refuse a text with \u0000, and reorder members whose order reaches the model.
var rewrites = map[int]change{5: upgradeReplies, 7: upgradeTexts}

// Version returns the format version that this build writes.
func Version() int { return len(sqliteScripts) }

// migrate brings a database from the format before to the given one.
func migrate(ctx context.Context, tx *sql.Tx, scripts []string, version int) error {
	script, err := migrations.ReadFile(scripts[version-1])
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, string(script)); err != nil {
		return err
	}
	if upgrade := rewrites[version]; upgrade != nil {
		return upgrade(ctx, tx)
	}
	return nil
}

// UpgradeReply converts an entry of a database before format 5, or of an export of version 1, and reports whether it
// changed. Proxied says that its conversation is a proxy client's.
//
// In those formats a reply was generated if it had a usage. A proxied one was a lookup if it had no chain, and kept
// its response in the fields key and note.
func UpgradeReply(e *chat.Entry, proxied bool) (changed bool) {
	if e.Message == nil || e.Message.Role != chat.Assistant {
		return false
	}
	e.Message.Generated = e.Message.Usage != nil
	if proxied && e.Kind == chat.KindMessage {
		e.Lookup = e.Chain == ""
		e.Message.Generated = e.Message.Generated || e.Lookup
		if e.Key != "" {
			e.Response = &chat.Response{Key: e.Key}
			if e.Note != "" {
				e.Response.System = new(e.Note)
			}
			e.Key, e.Note = "", ""
		}
	}
	return e.Message.Generated || e.Response != nil
}

// stored is a row of entries.
type stored struct {
	id   int64
	body []byte
}

func scanStored(rows *sql.Rows) (s stored, err error) {
	err = rows.Scan(&s.id, &s.body)
	return s, err
}

// upgradeReplies applies UpgradeReply to every log. It skips a damaged entry, which is reported when its conversation
// is opened.
func upgradeReplies(ctx context.Context, tx *sql.Tx) error {
	ids, err := query(ctx, tx, scanText, `SELECT id FROM conversations`)
	if err != nil {
		return err
	}
	update, err := tx.PrepareContext(ctx, `UPDATE entries SET body = $2 WHERE id = $1`) // closed with the transaction
	if err != nil {
		return err
	}
	for _, id := range ids {
		rows, err := query(ctx, tx, scanStored, `SELECT id, body FROM entries
			WHERE conversation = $1 AND (seq = 1 OR body LIKE '%"role":"assistant"%') ORDER BY seq`, id)
		if err != nil {
			return err
		}
		proxied := false // the column of that name is not set until an import has finished
		for _, row := range rows {
			e, damage := decodeEntry(row.body)
			proxied = proxied || chat.Proxied([]chat.Entry{e})
			if damage != nil || !UpgradeReply(&e, proxied) {
				continue
			}
			body, _ := json.Marshal(&e) // it came from JSON
			if _, err := update.ExecContext(ctx, row.id, string(body)); err != nil {
				return err
			}
		}
	}
	return nil
}

// upgradeTexts takes ChatGPT's marks out of imported conversations. It has a conversation sketched again if it had any,
// or has a Japanese long vowel, which older formats took for a word.
func upgradeTexts(ctx context.Context, tx *sql.Tx) error {
	const holding = `EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id AND `
	_, err := tx.ExecContext(ctx, `UPDATE conversations SET sketched = 0
		WHERE sketched > 0 AND `+holding+`(body LIKE '%ー%' OR body LIKE '%ｰ%'))`)
	if err != nil {
		return err
	}
	ids, err := query(ctx, tx, scanText, `SELECT id FROM conversations WHERE origin IS NOT NULL AND `+holding+
		"(body LIKE '%\ue200%' OR body LIKE '%\ue203%' OR body LIKE '%†%'))")
	if err != nil {
		return err
	}
	for _, id := range ids {
		log, err := readableLog(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := rewrite(ctx, tx, id, UpgradeMarks(log)); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE conversations SET sketched = 0 WHERE id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}
