package toolcall_test

import (
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/lab"
)

const (
	command = "Let me look.\n```bash\nls -l\n```"
	teaches = "Answer with one command, as in\n```bash\npwd\n```\nor with <read_file><path>a</path></read_file>."
	listing = "-rw-r--r-- 1 root 12 a.go\n-rw-r--r-- 1 root 99 b.go"
)

// tools returns, for each user message after the first, the tool that it is taken to come from, or "-".
// The messages are named one request at a time, and must be named alike when they come all at once.
func tools(t *testing.T, setup chat.Setup, texts ...string) string {
	t.Helper()
	var path, together []chat.Entry
	for i, text := range append([]string{"Mend the build."}, texts...) {
		m := chat.Message{Role: []chat.Role{chat.User, chat.Assistant}[i%2], Text: text}
		added := []chat.Entry{chat.Said(m)}
		toolcall.NameResults(&setup, path, added)
		path = chat.Append(path, added...)
		together = append(together, chat.Said(m))
	}
	toolcall.NameResults(&setup, nil, together)
	var names []string
	for i := 2; i < len(path); i += 2 {
		lab.Equal(t, "named all at once", together[i].Message.Tool, path[i].Message.Tool)
		names = append(names, strings.Replace(path[i].Message.Speaker(), "user", "-", 1))
	}
	return strings.Join(names, " ")
}

func TestResultsInUserTextAreToldFromAPersonsWords(t *testing.T) {
	const element = "I will read it.\n<read_file>\n<path>a.go</path>\n</read_file>"
	const snippet = "Like this:\n```python\nprint(1)\n```"
	for name, c := range map[string]struct {
		system string
		texts  []string
		want   string
	}{
		"framed":   {teaches, []string{command, "<code>0</code>\nDo not edit this.", command, ""}, "bash bash"},
		"elements": {teaches, []string{element, "[a.go]\nNever mind."}, "read_file"},
		"labelled lines": {
			"Write Tool: and Input:", []string{"Hm.\nTool: search\nInput: otters", "Result: Otters swim."}, "search",
		},
		"bare": {
			teaches, []string{command, listing, command, "a.go", command, "0", command, "All is well"},
			"bash bash bash bash",
		},
		"untaught data": {"", []string{command, `{"id": 7}`, command, "12.5"}, "bash bash"},
		"a person breaks in": {
			teaches, []string{command, "<code>0</code>", command, "Stop, and use make instead."}, "bash -",
		},
		"the turn is handed back": {
			teaches + "<ask_user>", []string{"<ask_user>Which?</ask_user>", "[answer] The second."}, "-",
		},
		"chat about commands": {
			"", []string{command, "Thanks. Always add -h.", command, "And by size", command, "好的，以后不要用别名", command, "ok"},
			"- - - -",
		},
		"chat with a paste": {"", []string{command, listing + "\nWhich is larger?", snippet, `{"a": 1}`}, "- -"},
		"chat with a coding prompt": {
			teaches + "```python", []string{snippet, "src/a.py next", command, "Now rename foo_bar to baz."}, "- -",
		},
		"no action": {teaches, []string{"Which file?", "<b>a.go</b>"}, "-"},
	} {
		lab.Equal(t, name, tools(t, chat.Setup{System: c.system}, c.texts...), c.want)
	}
	withTools := chat.Setup{System: teaches, Tools: lab.Tools}
	lab.Equal(t, "a client with tools", tools(t, withTools, command, "<code>0</code>"), "-")
}

func TestWhichCallsReadAFile(t *testing.T) {
	for call, want := range map[chat.Call]string{
		{Name: "Read", Arguments: `{"file_path": "/a/b.go"}`}:         "/a/b.go",
		{Name: "readFile", Arguments: "<path>b.go</path>"}:            "b.go",
		{Name: "bash", Arguments: `{"command":"cat -n src/b.go"}`}:    "src/b.go",
		{Name: "bash", Arguments: "sed -n '1,200p' b.go"}:             "b.go",
		{Name: "bash", Arguments: `{"command":"cat b.go | grep x"}`}:  "",
		{Name: "create_thread", Arguments: `{"path":"b.go"}`}:         "",
		{Name: "write_file", Arguments: `{"path":"b.go","text":"x"}`}: "",
	} {
		lab.Equal(t, call.Name+call.Arguments, toolcall.FileRead(call), want)
	}
}

func TestWhichCallsOutdateAFile(t *testing.T) {
	for call, want := range map[chat.Call]string{
		{Name: "edit_file", Arguments: `{"old":"import os.path","file_path":"a.py"}`}: "a.py",
		{Name: "Read", Arguments: `{"file_path": "a.py"}`}:                            "a.py",
		{Name: "read_file", Arguments: `{"path":"a.py","offset":40}`}:                 "",
		{Name: "get_credit", Arguments: `{"path":"a.py"}`}:                            "",
	} {
		lab.Equal(t, call.Name+call.Arguments, toolcall.FileOutdated(call), want)
	}
}
