package store_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// lastImplicitFormat is the last in which replies lacked the fields generated, lookup and response.
const lastImplicitFormat = 4

const (
	usage = `"usage":{"prompt":9,"cached":0,"reply":1,"prompt_ms":0,"reply_ms":0}`
	// awkward is what a database's own JSON functions would refuse, or spell in another way.
	awkward = `"text":"a\u0000b","blocks":[{"z":1.0,"a":2}]`
)

// implicitLogs has each entry, from its kind on, as the old formats stored it, and then as it is now if that differs.
var implicitLogs = map[string][][2]string{
	"chat": {
		{`"message","key":"k","message":{"role":"user","text":"Hello."}`},
		{`"message","message":{"role":"assistant","text":"Imported."}`},
		{`"message","message":{"role":"assistant",` + awkward + `,` + usage + `}`,
			`"message","message":{"role":"assistant",` + awkward + `,` + usage + `,"generated":true}`},
		{`"pin","note":"A note."`},
	},
	"run": {
		{`"setup","setup":{"proxied":true}`},
		{`"message","chain":"a","message":{"role":"assistant","text":"The client's."}`},
		{`"message","message":{"role":"assistant","text":"A lookup."}`,
			`"message","lookup":true,"message":{"role":"assistant","text":"A lookup.","generated":true}`},
		{`"message","key":"K","chain":"b","note":"Be brief.","message":{"role":"assistant","text":"",` + usage + `}`,
			`"message","chain":"b","response":{"key":"K","system":"Be brief."},` +
				`"message":{"role":"assistant","text":"",` + usage + `,"generated":true}`},
		{`"revision","target":4,"message":{"role":"assistant","text":"Edited.",` + usage + `}`,
			`"revision","target":4,"message":{"role":"assistant","text":"Edited.",` + usage + `,"generated":true}`},
	},
}

func entryJSON(i int, fromKind string) string {
	return fmt.Sprintf(`{"seq":%d,"parent":%d,"kind":%s}`, i+1, i, fromKind)
}

func (o oldDatabase) writeImplicit(format int) {
	o.create(format)
	origins := map[string]string{"chat": "one-2", "run": "two-2", "damaged": "two"}
	for id, origin := range origins {
		lab.Must(o.db.Exec(`INSERT INTO conversations (id, origin, created, updated, messages) VALUES ($1, $2, 1, 1, 1)`,
			id, origin))(o.t)
	}
	const insert = `INSERT INTO entries (conversation, seq, body) VALUES ($1, $2, $3)`
	lab.Must(o.db.Exec(insert, "damaged", 1, `{"message":{"role":"assistant",`))(o.t)
	for id, log := range implicitLogs {
		for i, entry := range log {
			lab.Must(o.db.Exec(insert, id, i+1, entryJSON(i, entry[0])))(o.t)
		}
	}
	lab.OK(o.t, o.db.Close())
}

func checkExplicit(t *testing.T, s *store.Store) {
	for id, entries := range implicitLogs {
		log := lab.Must(s.Log(t.Context(), id, 0))(t)
		lab.Equal(t, "entries", len(log), len(entries))
		for i, entry := range entries {
			var want chat.Entry
			lab.OK(t, json.Unmarshal([]byte(entryJSON(i, cmp.Or(entry[1], entry[0]))), &want))
			lab.Equal(t, id, string(lab.Must(json.Marshal(log[i]))(t)), string(lab.Must(json.Marshal(want))(t)))
		}
	}
	for origin, want := range map[string]string{"one": "chat", "two": "damaged"} {
		id, _, err := s.Import(t.Context(), chat.Conversation{}, origin, numbered(said("Again.")))
		lab.OK(t, err)
		lab.Equal(t, "what was imported from "+origin, id, want)
	}
}

func TestOldRepliesGetTheirOwnFieldsInSQLite(t *testing.T) {
	for format := 1; format <= lastImplicitFormat; format++ {
		dir := t.TempDir()
		oldSQLite(t, dir).writeImplicit(format)
		checkExplicit(t, open(t, dir))
	}
}

func TestOldRepliesGetTheirOwnFieldsInPostgreSQL(t *testing.T) {
	url := lab.StartPostgres(t).URL
	for format := 1; format <= lastImplicitFormat; format++ {
		oldPostgres(t, url).writeImplicit(format)
		s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
		checkExplicit(t, s)
		lab.OK(t, s.Close())
	}
}
