package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).echo()
	args := []string{strings.Replace(s.url, "http", "ws", 1) + "/api/ws", "Hello."}
	const dir = "../docs/examples/"
	examples := []*exec.Cmd{exec.Command("go", "run", dir+"go"), lab.Python(t, dir+"ask.py"), lab.Node(t, dir+"ask.mjs")}
	for _, command := range examples {
		command.Args = append(command.Args, args...)
		lab.Equal(t, command.Path, string(lab.Must(command.Output())(t)), "Re Hello.")
	}
}

func TestTheOfficialClientLibrariesRunPastTheWindow(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	output, err := lab.Python(t, "testdata/clients.py", s.url).CombinedOutput()
	lab.True(t, err == nil, "%s", output)
	lab.Contains(t, string(output), `openai {"path": "lib/file_`, "context_length_exceeded",
		"anthropic tool_use {'path': 'lib/file_")
	conversations := s.dial().ask(object{"type": "list"}).Array()
	lab.AtLeast(t, "conversations", len(conversations), 2)
	for _, c := range conversations {
		if c.Get("messages").Int() == 1 {
			continue // the request that was too large
		}
		lab.Equal(t, "messages of one history", c.Get("messages").Int(), 28)
		lab.Above(t, "tokens freed", c.Get("freed").Int(), 0)
	}
}
