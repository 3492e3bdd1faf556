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
var rewrites = map[int]change{5: upgradeReplies}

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
	if rewrite := rewrites[version]; rewrite != nil {
		return rewrite(ctx, tx)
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
		rows, err := query(ctx, tx, scanStored, `SELECT id, body, FALSE FROM entries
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
