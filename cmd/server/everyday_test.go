package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// ask sends a frame that asks for something, and returns the result.
func (c *client) ask(f object) gjson.Result {
	return gjson.ParseBytes(c.send(f).until("result").last().Data)
}

func (s *server) echo() *server {
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() {
			return lab.Reply{Text: "Summary."}
		}
		return lab.Reply{Text: "Re " + chat.Tail(r.Last(), 20)}
	})
	return s
}

func write(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	lab.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestSearchRenameArchiveAndADeleteThatRemovesTheText(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c, other := s.open(""), s.open("")
	c.say("Le château de Zyxwarth a 護照號碼.")
	c.compact(1)
	other.say("Something else.")
	for _, query := range []string{"CHATEAU zyxwarth", "zyxw", "護照", `"château" (de* -`} {
		lab.Equal(t, query, c.ask(object{"type": "search", "text": query}).Get("#.seq").Raw, "[1]")
	}
	lab.Contains(t, s.get("/history?q=chateau"), "Le <mark>château</mark> de", "/c/"+c.id+"?at=1#e1")

	lab.Equal(t, "the title", c.send(object{"type": "rename", "text": "Zyxwarth\n<i>"}).until("title").last().Text, "Zyxwarth <i>")
	lab.Equal(t, "recent", c.send(object{"type": "archive"}).ask(object{"type": "list"}).Get("#.id").Raw, `["`+other.id+`"]`)
	lab.Contains(t, s.get("/history?archived=1"), "Zyxwarth &lt;i&gt;", "1 compaction", "tokens saved", "Today")

	c.send(object{"type": "delete"}).until("deleted")
	lab.Equal(t, "its page", s.status("GET", "/c/"+c.id, ""), http.StatusNotFound)
	lab.Contains(t, c.refused(object{"type": "send", "text": "Hello."}), "no conversation")
	for _, file := range lab.Must(filepath.Glob(filepath.Join(s.data, "*")))(t) {
		lab.True(t, !bytes.Contains(bytes.ToLower(lab.Must(os.ReadFile(file))(t)), []byte("xwarth")), "%s still has the text", file)
	}
	lab.Equal(t, "others are still found", len(other.ask(object{"type": "search", "text": "something"}).Array()), 1)
}

func TestATemporaryChatIsUnlistedAndGoneADayLater(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	old, young := s.open(""), s.open("")
	old.send(object{"type": "temporary"}).say("Zyxwarth.")
	young.send(object{"type": "temporary"}).say("Lately.")
	lab.Equal(t, "listed and found", old.ask(object{"type": "list"}).Raw+old.ask(object{"type": "search", "text": "zyxwarth"}).Raw, "[][]")
	lab.Contains(t, s.get("/c/"+old.id), "Zyxwarth.", "not in the history")

	database := lab.Must(sql.Open("sqlite", filepath.Join(s.stop().data, store.File)))(t)
	lab.Must(database.Exec(`UPDATE conversations SET updated = updated - 3600000 * CASE id WHEN $1 THEN 25 ELSE 23 END`, old.id))(t)
	lab.OK(t, database.Close())
	s.start()
	lab.Eventually(t, "it is gone", func() bool { return s.status("GET", "/c/"+old.id, "") == http.StatusNotFound })
	lab.Contains(t, s.get("/c/"+young.id), "Lately.")
}

func TestPresetsAreKeptAndChecked(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	saving := func(name string, setup object) object {
		return object{"type": "save_preset", "text": name, "setup": setup}
	}
	c := s.dial()
	c.ask(saving("Terse", object{"system": "Be long."}))
	c.ask(saving(" Terse ", object{"system": "Be terse."}))
	c.ask(saving("Cold", object{"sampling": object{"temperature": 0}}))
	lab.Contains(t, c.refused(saving(" ", object{})), "no name")
	lab.Contains(t, c.refused(saving("Odd", object{"sampling": object{"heat": 1}})), "Sampling cannot have")
	lab.Contains(t, c.refused(saving("Huge", object{"system": strings.Repeat("a", 1<<20)})), "256 kB")
	lab.Equal(t, "the presets", s.stop().start().dial().ask(object{"type": "remove_preset", "text": "Cold"}).Raw, `{"Terse":{"system":"Be terse."}}`)
}

func TestTheModelNamesAConversationOnItsCachedPrompt(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--titles").replies(lab.Reply{Text: "Noted."}, lab.Reply{Text: `"A Village Tale."`})
	c := s.open("")
	c.say(lab.Seed(1).Prose(800))
	lab.Equal(t, "the title", c.until("title").last().Text, "A Village Tale")
	lab.True(t, s.lastStep().Computed < 100, "%d tokens were read for it", s.lastStep().Computed)
	c.say("More.")
	lab.True(t, s.lastStep().Computed < 100, "%d tokens were read after it", s.lastStep().Computed)
}

func TestBranches(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.say("First.")
	c.send(object{"type": "setup", "setup": object{"system": "Be a pirate.", "sampling": object{"temperature": 0.1}}})
	c.compact(1)
	compacted := s.echo().view(c)

	edited := c.send(object{"type": "edit", "seq": 1, "text": "Second."}).until("idle")
	lab.Equal(t, "the view after an edit before the cut", s.lastStep().Text(), "Be a pirate.\nSecond.\n")
	lab.Equal(t, "the temperature", s.lastStep().Body["temperature"], any(0.1))
	lab.Contains(t, edited.only("user").last().HTML, "2 / 2")
	lab.Contains(t, s.get("/c/"+c.id+"?at=1"), "First.", "not the active branch")

	s.replies(lab.Reply{Text: "Hal", Finish: "length"}, lab.Reply{Text: "f done."})
	c.send(object{"type": "regenerate"}).until("idle")
	longer := c.send(object{"type": "continue"}).until("idle").only("assistant").last()
	lab.Equal(t, "the prefill", s.lastStep().Text(), "Be a pirate.\nSecond.\nHal\n")
	lab.True(t, longer.Text == "Half done." && strings.Contains(longer.HTML, "3 / 3"), "continued: %+v", longer)

	c.revise("switch", 1, "")
	lab.Equal(t, "the first branch, with its summary", s.kill().start().view(c), compacted)
}

func TestARouterChangesModelMidChat(t *testing.T) {
	t.Parallel()
	presets := write(t, "models.ini", fmt.Sprintf("[large]\nmodel = %s\nctx-size = 8192\n[small]\nmodel = %s\nctx-size = 2048\n", lab.Must(lab.Tiny("smollm2"))(t), lab.Must(lab.Tiny("llama2"))(t)))
	s := scriptedOn(t, lab.Start(t, "", 0, "--models-preset", presets), "--model", "large").talk(250)
	c := s.open("")
	lab.Contains(t, c.ask(object{"type": "models"}).Raw, "large", "small")
	c.turns(7)
	lab.Contains(t, s.get("/c/"+c.id), `id="model-picker"`, `placeholder="0.8"`)
	turn := c.send(object{"type": "setup", "setup": object{"model": "small"}}).say("And now?")
	lab.True(t, s.lastStep().Body["model"] == "small" && s.lastStep().Prompt < 2048 && len(turn.only("compaction")) == 1, "the view was not refitted: %d tokens", s.lastStep().Prompt)
}

// onePagePDF returns a PDF that shows text.
func onePagePDF(text string) []byte {
	content := "BT /F 12 Tf 20 100 Td (" + text + ") Tj ET"
	file, table := "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
	for i, body := range []string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content), "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"} {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, body)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

func picture(bytes int) []byte { return append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, bytes)...) }

func attaching(text string, files ...[]byte) object {
	var attachments []object
	for i, data := range files {
		attachments = append(attachments, object{"name": fmt.Sprint("file", i), "data": data})
	}
	return object{"type": "send", "text": text, "attachments": attachments}
}

func TestAttachmentsAreClippedAndRecalled(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	c := s.open("")
	long := lab.Seed(1).Prose(3000) + "\r\nThe quokka weighs 4 kg.\r\n" + lab.Seed(2).Prose(3000)
	c.send(attaching("Read these.", []byte("\xff\xfeh\x00\xe9\x00"), onePagePDF("From a page."), []byte(long))).until("idle")
	lab.Contains(t, s.lastStep().Last(), "[Attached file: file0]\nhé", "[Page 1]\nFrom a page.", "CLIPPED", "Read these.")
	c.say("What does the quokka weigh?")
	lab.Contains(t, s.lastStep().Last(), "attachment: ", "weighs 4 kg")
	entries := len(s.entries(c.id))
	for want, data := range map[string][]byte{"takes no pictures": picture(10), "no text, PDF": {0, 1, 2, 0, 0, 9, 9}, "PDF is damaged": onePagePDF("a")[:200], "run OCR": onePagePDF("")} {
		lab.Contains(t, c.refused(attaching("See.", data)), "file0 cannot be attached", want)
	}
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
}

func TestPicturesCostWhatTheModelCharges(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, "qwen3", 4096))
	script.See(300)
	s := newServer(t, "--engine", script.URL).start()
	s.Script = script
	c := s.talk(100).open("")
	c.send(attaching("A large one.", picture(3<<20))).until("idle")
	for range 20 {
		checkGauges(t, c.send(attaching("A small one.", picture(50))).until("idle"))
		lab.Contains(t, s.lastStep().Last(), "image_url")
	}
	for _, request := range s.Requests(nil) {
		lab.True(t, request.Prompt < 4096, "%d tokens", request.Prompt)
		for _, m := range request.Messages {
			text, _ := m.Content.(string)
			lab.Lacks(t, text, "base64")
		}
	}
	lab.Contains(t, s.get("/c/"+c.id), `data-marker="mask"`, "/picture/1/0")
	lab.Equal(t, "the original", len(s.get("/c/"+c.id+"/picture/1/0")), len(picture(3<<20)))
}

// weather is a server built with the official SDK.
func weather() *mcp.Server {
	type place struct {
		Town string `json:"town"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "weather"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "forecast", Description: "Tell the weather."}, func(_ context.Context, _ *mcp.CallToolRequest, p place) (*mcp.CallToolResult, any, error) {
		text := "Rain in " + p.Town + os.Getenv("SKY") + os.Getenv("PRECIS_ENGINE_KEY") + strings.Repeat(", and more", 30)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
	return server
}

func TestMCPServersOverStdioAndHTTP(t *testing.T) {
	t.Parallel()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		return map[string]*mcp.Server{"Bearer a": weather()}[r.Header.Get("Authorization")]
	}, nil))
	t.Cleanup(remote.Close)
	config := write(t, "mcp.json", "\ufeff"+encoded(object{"mcpServers": object{
		"a":    object{"command": os.Args[0], "env": object{"BE_WEATHER": "1", "SKY": " today"}, "unmaskable": []string{"forecast"}},
		"b":    object{"url": remote.URL, "headers": object{"Authorization": "Bearer a"}, "autoApprove": []string{"*"}},
		"gone": object{"command": "/no/such"},
	}}))
	s := scripted(t, 4096, "--mcp", config, "--masking", "eager", "--keep", "0")
	s.env = []string{"PRECIS_ENGINE_KEY=hush"}
	s.stop().start().replies(calling("b_forecast", `{"town":"Graz"}`), calling("forecast", `{"town":"Riga"}`), calling("b_forecast", `{"town":7}`), lab.Reply{Text: "Wet."})
	c := s.open("")
	turn := c.post("Weather?").until("approval")
	lab.Contains(t, turn.only("entry").texts(), "Rain in Graz")
	lab.Contains(t, c.send(object{"type": "approve", "id": turn.last().ID, "allow": true}).until("idle").only("entry").texts(), "Rain in Riga today, and", "Error: ")
	lab.Contains(t, s.lastStep().Text(), "MASKED: b_forecast", "Rain in Riga")
	lab.True(t, c.opened.last().Parts["tools"] > scripted(t, 4096).open("").opened.last().Parts["tools"]+80, "the schemas are not in the gauge")
	lab.Contains(t, s.log.String(), `\"gone\" cannot be reached`)
}

func TestARoundTripLosesNothingAndAnImportGoesOnAtOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	var list []any
	for _, m := range dialogue(40) {
		list = append(list, object{"role": m.Role, "content": m.Text})
	}
	file := write(t, "long.json", encoded(list))
	run := func(data string, args ...string) string {
		return string(lab.Must(program(append(args, "--data", data)...).Output())(t))
	}
	report := gjson.Parse(run(s.data, "import", "--json", file))
	lab.Equal(t, "the report", report.Get("[imported.#.messages,skipped]").Raw, "[[80],[]]")
	lab.Contains(t, run(s.data, "import", file), "is already here", "Imported 0 conversations")

	c := s.open(report.Get("imported.0.id").Str)
	turn := c.say("Go on.")
	lab.True(t, len(turn.only("progress")) > 3 && len(turn.only("compaction")) == 1, "no progress was shown")
	c.revise("pin", 2, "")
	c.send(object{"type": "star"}).send(object{"type": "tag", "text": "a, b"})
	c.send(object{"type": "regenerate"}).until("idle")
	exported, twin := run(s.data, "export", c.id), newServer(t, "--engine", s.URL).start()
	run(twin.data, "import", write(t, "own.json", exported))
	lab.Equal(t, "the view", twin.view(c), s.view(c))
	lab.Equal(t, "the export", run(twin.data, "export", c.id), exported)
	lab.Equal(t, "over the socket", c.ask(object{"type": "export"}).Str, exported)
	lab.Equal(t, "imported again", c.ask(object{"type": "import", "data": []byte(exported)}).Get("skipped.0.id").Str, c.id)
	lab.Equal(t, "messages", gjson.Get(run(s.data, "export", "--format", "OpenAI", c.id), "#").Int(), 82)
	lab.Contains(t, s.get("/c/"+c.id+"/export?format=markdown"), "## user\n\nGo on.\n")

	output, err := program("import", "--data", s.data, write(t, "notes.txt", "Dear diary")).CombinedOutput()
	lab.True(t, err != nil && strings.Contains(string(output), "notes.txt: it is no export"), "%v: %s", err, output)
}

func TestTheTerminalInAPipe(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", t.TempDir()).replies(lab.Reply{Text: "Red \x1b[31m\x1b]0;title\a\u009b."}, calling("bash", `{"command":"true"}`), lab.Reply{Text: "Denied, then."})
	talk := func(input string, args ...string) (string, string) {
		command, notes := program(append([]string{"chat", "--server", s.url}, args...)...), new(bytes.Buffer)
		command.Stdin, command.Stderr = strings.NewReader(input), notes
		return string(lab.Must(command.Output())(t)), notes.String()
	}
	replies, notes := talk("\ufeffOne \\\r\nline.\r\n\r\n/compact\nRun it.")
	lab.Equal(t, "the replies", replies, "Red ␛[31m␛]0;title␇\ufffd.\nDenied, then.\n")
	lab.Contains(t, notes, "Nothing was compacted", "wants to run bash", "nobody is there to ask")
	talk("Again.\n", strings.Fields(notes)[len(strings.Fields(notes))-1])
	lab.Contains(t, s.lastStep().Text(), "One \nline.", "Again.")
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).echo()
	args := []string{strings.Replace(s.url, "http", "ws", 1) + "/api/ws", "Hello."}
	const dir = "../../docs/examples/"
	for _, command := range []*exec.Cmd{exec.Command("go", "run", dir+"go"), lab.Python(t, dir+"ask.py"), lab.Node(t, dir+"ask.mjs")} {
		command.Args = append(command.Args, args...)
		lab.Equal(t, command.Path, string(lab.Must(command.Output())(t)), "Re Hello.")
	}
}

func TestTheOfficialClientLibrariesRunPastTheWindow(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	output, err := lab.Python(t, "testdata/clients.py", s.url).CombinedOutput()
	lab.True(t, err == nil, "%s", output)
	lab.Contains(t, string(output), `openai {"path": "lib/file_`, "context_length_exceeded", "anthropic tool_use {'path': 'lib/file_")
	for _, c := range s.dial().ask(object{"type": "list"}).Array() {
		lab.True(t, c.Get("messages").Int() == 1 || c.Get("messages").Int() == 28 && c.Get("freed").Int() > 0, "a history was not recognised: %s", c.Raw)
	}
}
