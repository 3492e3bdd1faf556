package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

// A fixture is a folder testdata/format-* with a database that a released Précis wrote.
// One whose name ends in -full also has answers.json: what that Précis answered, by path, when asked for the logs.

func TestEveryFormatOpens(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	old := s.openFixture("format-1")
	c := old.open(old.dial().ask(object{"type": "search", "text": "swordfish"}).Get("0.conversation").Str)
	lab.Contains(t, old.get("/c/"+c.id), `data-marker="mask"`, `data-marker="compaction"`, `data-marker="recall"`, "2 / 2",
		`max="20" value="2"`)
	lab.Equal(t, "starred", c.ask(object{"type": "list", "tag": "old"}).Get("0.starred").Bool(), true)
	lab.Equal(t, "the preset", c.ask(object{"type": "presets"}).Get("Old.system").Str, "Be old.")
	c.say("Still there?")
	lab.Contains(t, s.lastStep().Text(), "Be old.", "A pinned note.", "They talked about the village.", "swordfish")
}

func TestEveryKindOfEntryOpensInEveryFormat(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	for version := 1; version <= store.Version(); version++ {
		name := fullFixture(version)
		old := s.openFixture(name)
		var answers map[string]any
		lab.OK(t, json.Unmarshal(lab.Must(os.ReadFile(filepath.Join("testdata", name, "answers.json")))(t), &answers))
		lab.Equal(t, "conversations in the fixture", len(answers), 2)
		for path, then := range answers {
			var now any
			lab.OK(t, json.Unmarshal([]byte(old.get(path)), &now))
			checkHolds(t, path, now, then)
		}

		c := old.open(old.dial().ask(object{"type": "search", "text": "swordfish"}).Get("0.conversation").Str)
		c.say("Still there?")
		lab.Contains(t, s.lastStep().Text(), "Be old.", "A pinned note.", "They talked about the village.")
		lab.Lacks(t, s.lastStep().Text(), "A note that was undone.")
		lab.Contains(t, old.get("/c/"+c.id), "file0", "1 / 2")

		calls := c.ask(object{"type": "search", "text": "read_file 1.txt"})
		lab.Equal(t, "the hit for a call", calls.Get("#.speaker").Raw, `["assistant"]`)

		proxied := old.dial().ask(object{"type": "search", "text": "kettle"}).Get("0.conversation").Str
		lab.Contains(t, old.get("/c/"+proxied), "through the proxy", `data-marker="compaction"`)
		o := old.outsider("Be brief.", proxiedTask)
		o.ask()
		lab.Equal(t, "the conversation that a proxied history leads to", o.id(), proxied)
	}
}

const proxiedTask = "Mend the kettle."

func fullFixture(version int) string { return fmt.Sprintf("format-%d-full", version) }

// openFixture starts another server on s's engine, with a copy of a fixture as its data.
func (s *server) openFixture(name string) *server {
	old := newServer(s.t, "--engine", s.URL)
	lab.OK(s.t, os.CopyFS(old.data, os.DirFS(filepath.Join("testdata", name))))
	return old.start()
}

// checkHolds wants every JSON value of then in its place in now. Objects may have gained fields.
func checkHolds(t *testing.T, where string, now, then any) {
	t.Helper()
	switch then := then.(type) {
	case object:
		fields, _ := now.(object)
		for name, value := range then {
			checkHolds(t, where+"."+name, fields[name], value)
		}
	case []any:
		items, _ := now.([]any)
		lab.Equal(t, where+": length", len(items), len(then))
		for i, value := range then {
			checkHolds(t, fmt.Sprint(where, ".", i), items[i], value)
		}
	default:
		lab.Equal(t, where, now, then)
	}
}

// TestTheFixturesScriptMakesEveryKindOfEntry also writes the fixture of today's format,
// if $PRECIS_WRITE_FIXTURE is the path of the built Précis that is to write it.
func TestTheFixturesScriptMakesEveryKindOfEntry(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
	s := newServer(t, "--engine", script.URL, "--workspace", files(t, 9, 250), "--masking", "eager")
	s.Script = script
	s.binary = os.Getenv("PRECIS_WRITE_FIXTURE")
	c := s.start().chatOfEveryKind()
	o := s.working(60).outsider("Be brief.", proxiedTask)
	o.work(25, 150, "Precis-Masking", "batched")

	s.stop().start() // nothing is under way any more
	answers := map[string]json.RawMessage{}
	for _, id := range []string{c.id, o.id()} {
		path := "/api/conversations/" + id + "/log"
		answers[path] = json.RawMessage(s.get(path))
	}
	for kind := range strings.FieldsSeq(
		"message queued clip mask compaction settings undo setup recall pin restore branch reading part pause notes") {
		lab.Contains(t, encoded(answers), `"kind":"`+kind+`"`)
	}
	if s.binary == "" {
		return
	}
	s.stop()
	dir := filepath.Join("testdata", fullFixture(store.Version()))
	lab.OK(t, exec.Command(s.binary, "backup", "--data", s.data, dir).Run())
	lab.OK(t, os.WriteFile(filepath.Join(dir, "answers.json"), []byte(encoded(answers)), 0o600))
}

func (s *server) chatOfEveryKind() *client {
	c := s.replies(reading(9)...).open("")
	c.say("The fixture's password is swordfish. Read every file.")
	c.revise("restore", 3, "")
	c.revise("pin", 0, "A pinned note.")
	c.revise("undo", c.revise("pin", 0, "A note that was undone.").only("pin").last().Seq, "")
	c.send(object{"type": "setup", "setup": object{"system": "Be old."}})
	c.send(object{"type": "settings", "settings": object{"keep": 2}})

	s.replies(lab.Reply{Text: "Slow", Wait: lab.Never}, lab.Reply{Text: "Noted."})
	c.post("One.").until("delta")
	c.post("Two, which waits.").until("queued")
	c.send(object{"type": "stop"}).until("idle")

	s.Judge("summary")
	s.replies(lab.Reply{Text: "Slow", Wait: lab.Never}, lab.Reply{Text: "Noted."})
	c.send(attaching("Read this.", []byte(lab.Seed(1).Prose(5000)))).until("progress")
	lab.Eventually(s.t, "a part is asked for", func() bool { return len(s.Requests(isPart)) > 0 })
	c.send(object{"type": "stop"}).until("idle")
	c.send(object{"type": "retry"}).until("idle")

	s.Judge("chat")
	s.talk(250)
	c.turns(1)
	c.compact(1)
	first := c.say("What was the password?").only("assistant").last()
	c.send(object{"type": "regenerate"}).until("idle")
	c.revise("switch", first.Seq, "")
	return c
}
