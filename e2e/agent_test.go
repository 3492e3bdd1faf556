package e2e

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
)

// files returns a workspace with n files of about so many words, called 0.txt and so on.
func files(t testing.TB, n, words int) string {
	dir := t.TempDir()
	for i := range n {
		lab.OK(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), []byte(lab.Seed(i).Prose(words)), 0o600))
	}
	return dir
}

// reading returns the replies of a model that reads n files and then says that it is done.
func reading(n int) (replies []lab.Reply) {
	for i := range n {
		replies = append(replies, calling("read_file", `{"path":"%d.txt"}`, i))
	}
	return append(replies, lab.Reply{Text: "All read."})
}

func TestOneMessageAndAHundredAndFiftyCalls(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--workspace", files(t, 150, 250), "--journal", "0").replies(reading(150)...)
	c := s.open("")
	all := c.say("Read every file.")
	checkGauges(t, all)
	lab.Equal(t, "results", len(all.only("entry").only("tool")), 150)
	lab.Equal(t, "the last reply", all.only("assistant").last().Text, "All read.")
	lab.Above(t, "masks", len(all.only("mask")), 0)
	lab.Above(t, "compactions", len(all.only("compaction")), 0)
	for _, request := range s.Requests(nil) {
		checkRequest(t, request)
		lab.Below(t, "a prompt", request.Prompt, 8192)
		lab.Contains(t, request.Messages[1].Text(), "Read every file.")
	}
	lab.Contains(t, all.only("mask")[0].HTML, `data-marker="mask"`)
	lab.Contains(t, s.get("/c/"+c.id), `data-marker="mask"`, `data-marker="compaction"`,
		html.EscapeString(lab.Seed(0).Prose(250)))

	s.kill().start().open(c.id).say("Thank you.")
	lab.Contains(t, s.lastStep().Text(), "The work goes well.", "All read.")
	lab.Lacks(t, fmt.Sprint(s.lastStep().Messages), `"0.txt"`)
}

func TestAResultTenTimesTheWindowIsClippedAndKept(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 1, 40000)).replies(reading(1)...)
	c := s.open("")
	all := c.say("Read it.")
	lab.Contains(t, s.lastStep().Last(), "CLIPPED")
	lab.Contains(t, all.only("clip").last().HTML, "% left out")
	lab.Equal(t, "the original", s.get("/c/"+c.id+"/text/3"), lab.Seed(0).Prose(40000))
}

func TestWritingAndBashWaitForApproval(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := scripted(t, 4096, "--workspace", dir).replies(
		calling("write_file", `{"path":"a.txt","content":"no"}`),
		calling("bash", `{"command":"echo yes > a.txt # \u202e"}`),
		lab.Reply{Text: "Done."},
	)
	c := s.open("")
	first := c.post("Write.").until("approval").last()
	lab.Contains(t, s.get("/c/"+c.id), first.ID, "wants to run <b>write_file")
	lab.Contains(t, c.send(object{"type": "approve", "id": first.ID}).until("entry").last().Text, "did not allow")

	second := c.until("assistant").last()
	lab.OK(t, c.conn.CloseNow()) // the turn outlives the tab
	lab.Eventually(t, "the second call waits", func() bool { return strings.Contains(s.get("/c/"+c.id), "‹U+202E›") })
	c = s.open(c.id)
	lab.Contains(t, c.send(object{"type": "approve", "id": first.ID, "allow": true}).until("error").last().Text,
		"no longer waiting")
	lab.Equal(t, "the second call's number", second.Seq, 4)
	lab.Equal(t, "files written without approval", len(lab.Must(os.ReadDir(dir))(t)), 0)

	c.send(object{"type": "approve", "id": c.opened.only("approval").last().ID, "allow": true}).until("idle")
	lab.Equal(t, "the file", string(lab.Must(os.ReadFile(filepath.Join(dir, "a.txt")))(t)), "yes\n")
}

func TestACutOffCallDoesNotPoisonTheConversation(t *testing.T) {
	t.Parallel()
	cut := calling("write_file", `{"path":"a","content":"half`)
	cut.Finish = "length"
	s := scripted(t, 4096, "--workspace", t.TempDir(), "--max-steps", "3").
		replies(cut, lab.Reply{}, calling("list_files", "{}"))
	c := s.open("")
	c.say("One.")
	c.say("Two.")
	lab.Contains(t, c.say("Three.").only("notice").texts(), "3 steps, the limit")
	checkRequest(t, s.lastStep())
}
