package main

import (
	"os"
	"strconv"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

// TestEveryFormatOpens opens a database that each released format wrote. With PRECIS_WRITE_FIXTURE it writes today's.
func TestEveryFormatOpens(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 9, 250), "--masking", "eager").replies(reading(9)...)
	if os.Getenv("PRECIS_WRITE_FIXTURE") != "" {
		c := s.open("")
		c.say("The fixture's password is swordfish. Read every file.")
		c.revise("pin", 0, "A pinned note.")
		c.send(object{"type": "setup", "setup": object{"system": "Be old."}}).send(object{
			"type":     "settings",
			"settings": object{"keep": 2},
			"defaults": true,
		})
		c.send(object{"type": "star"}).send(object{"type": "tag", "text": "old"}).ask(object{
			"type":  "save_preset",
			"text":  "Old",
			"setup": object{"system": "Be old."},
		})
		s.talk(250)
		c.compact(1)
		c.say("What was the password?")
		c.send(object{"type": "regenerate"}).until("idle")
		lab.OK(t, program("backup", "--data", s.data, "testdata/format-"+strconv.Itoa(store.Version())).Run())
	}
	for version := 1; version <= store.Version(); version++ {
		old := newServer(t, "--engine", s.echo().URL)
		lab.OK(t, os.CopyFS(old.data, os.DirFS("testdata/format-"+strconv.Itoa(version))))
		c := old.start().open(old.dial().ask(object{"type": "search", "text": "swordfish"}).Get("0.conversation").Str)
		lab.Contains(t, old.get("/c/"+c.id), `data-marker="mask"`, `data-marker="compaction"`, `data-marker="recall"`,
			"2 / 2", `max="20" value="2"`)
		lab.Equal(t, "what was filed", c.ask(object{"type": "list", "tag": "old"}).
			Get("0.starred").Raw+c.ask(object{"type": "presets"}).Get("Old.system").Str, "trueBe old.")
		c.say("Still there?")
		lab.Contains(t, s.lastStep().Text(), "Be old.", "A pinned note.", "They talked about the village.", "swordfish")
	}
}
