package e2e

import (
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

func TestARoundTripLosesNothingAndAnImportGoesOnAtOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	var list []any
	for _, m := range dialogue(40) {
		list = append(list, object{"role": m.Role, "content": m.Text})
	}
	file := write(t, "long.json", encoded(list))
	run := func(data string, args ...string) string {
		return outputOf(t, append(args, "--data", data)...)
	}
	report := gjson.Parse(run(s.data, "import", "--json", file))
	lab.Equal(t, "the report", report.Get("[imported.#.messages,skipped]").Raw, "[[80],[]]")
	lab.Contains(t, run(s.data, "import", file), "is already here", "Imported 0 conversations")

	c := s.open(report.Get("imported.0.id").Str)
	turn := c.say("Go on.")
	lab.Above(t, "reports of progress", len(turn.only("progress")), 3)
	lab.Equal(t, "compactions", len(turn.only("compaction")), 1)
	c.revise("pin", 2, "")
	c.send(object{"type": "star"}).send(object{"type": "tag", "text": "a, b"})
	c.send(object{"type": "regenerate"}).until("idle")
	exported := run(s.data, "export", c.id)
	twin := newServer(t, "--engine", s.URL).start()
	run(twin.data, "import", write(t, "own.json", exported))
	lab.Equal(t, "the view", twin.view(c), s.view(c))
	lab.Equal(t, "the export", run(twin.data, "export", c.id), exported)
	lab.Equal(t, "over the socket", c.ask(object{"type": "export"}).Str, exported)
	lab.Equal(t, "imported again", c.ask(object{"type": "import", "data": []byte(exported)}).Get("skipped.0.id").Str, c.id)
	lab.Equal(t, "messages", gjson.Get(run(s.data, "export", "--format", "OpenAI", c.id), "#").Int(), 82)
	lab.Contains(t, s.get("/c/"+c.id+"/export?format=markdown"), "## user\n\nGo on.\n")

	refusal := failureOf(t, "import", "--data", s.data, write(t, "notes.txt", "Dear diary"))
	lab.Contains(t, refusal, "notes.txt: its format is unknown", "SillyTavern")
}

func TestAnImportSaysWhatItLeftOut(t *testing.T) {
	t.Parallel()
	export := func(question string) string {
		return `{"messages":[{"role":"user","content":"` + question + `"},{"role":"assistant","content":""}]}`
	}
	s := scripted(t, 4096)
	folder := filepath.Dir(write(t, "a.json", export("When?")))
	lab.Contains(t, outputOf(t, "import", "--data", s.data, folder), "When? (1 message)\n  Left out: 1 empty message.")
	report := outputOf(t, "import", "--data", s.data, "--json", write(t, "b.json", export("Where?")))
	lab.Equal(t, "the counts", gjson.Get(report, "[imported.0.left_out,left_out].#.empty_messages").Raw, "[1,1]")

	form := "--b\r\nContent-Disposition: form-data; name=file; filename=c.json\r\n\r\n" + export("Why?") + "\r\n--b--"
	_, page := s.request("POST", "/import", form, "Content-Type", "multipart/form-data; boundary=b")
	lab.Contains(t, page, "Left out in all: 1 empty message.", "Left out: 1 empty message.")
}
