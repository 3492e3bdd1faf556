package e2e

import (
	"bytes"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestTheTerminalInAPipe(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", t.TempDir()).replies(lab.Reply{Text: "Red \x1b[31m\x1b]0;title\a\u009b."},
		calling("bash", `{"command":"true"}`), lab.Reply{Text: "Denied, then."})
	talk := func(input string, args ...string) (string, string) {
		command := program(append([]string{"chat", "--server", s.url}, args...)...)
		notes := new(bytes.Buffer)
		command.Stdin = strings.NewReader(input)
		command.Stderr = notes
		return string(lab.Must(command.Output())(t)), notes.String()
	}
	replies, notes := talk("\ufeffOne \\\r\nline.\r\n\r\n/compact\nRun it.")
	lab.Equal(t, "the replies", replies, "Red ␛[31m␛]0;title␇\ufffd.\nDenied, then.\n")
	lab.Contains(t, notes, "Nothing was compacted", "wants to run bash", "nobody is there to ask")
	talk("Again.\n", strings.Fields(notes)[len(strings.Fields(notes))-1])
	lab.Contains(t, s.lastStep().Text(), "One \nline.", "Again.")
}
