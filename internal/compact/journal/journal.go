// Package journal words the old steps of a tool loop, a line each, without a model: what was meant, what was called,
// and how it ended. A line depends only on the messages up to its own, so a journal grows only at its end.
package journal

import (
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/findings"
	"precis/internal/compact/toolcall"
)

// Said is a message with its number in the log.
type Said struct {
	Seq int
	*chat.Message
	Whole bool // a result that must stay word for word
}

// Journal is the lines so far.
type Journal struct {
	Text string
	Task *findings.Task // chooses what a line keeps of its result; it may be nil
}

// Words adds a message that is no step. A person's stays word for word; one that is there already is named.
func (j *Journal) Words(said Said) {
	const shortRequest = 60 // bytes; saying it again costs no more than pointing to it
	switch name, attached := said.FileName(); {
	case attached:
		j.add(said.Seq, "the user attached "+name)
	case said.Role == chat.Assistant:
		j.add(said.Seq, "you replied: "+excerpt(said.Text))
	case said.IsResult():
		j.add(said.Seq, j.outcome(said, j.Text))
	case len(said.Text) > shortRequest && strings.Contains(j.Text, ": "+said.Text+"\n"):
		j.add(said.Seq, said.Named(string(said.Role))+" again: "+chat.Excerpt(said.Text, shortRequest/2))
	default:
		j.add(said.Seq, said.Named(string(said.Role))+": "+said.Text)
	}
}

// Step adds a line for each call of a reply. It has the number of the result, by which that can be recalled.
func (j *Journal) Step(reply Said, results []Said) {
	intent := intentOf(reply.Message, j.Text)
	if strings.Contains(j.Text, intent) {
		intent = ""
	}
	for _, call := range toolcall.Calls(reply.Message) {
		seq, ending := reply.Seq, "not run"
		line := strings.TrimSpace(intent + " " + called(call))
		for i, result := range results {
			if result.Message != nil && result.CallID == call.ID {
				seq, ending = result.Seq, j.outcome(result, j.Text+line)
				results[i].Message = nil // ids may repeat
				break
			}
		}
		j.add(seq, line+" → "+ending)
		intent = ""
	}
}

func (j *Journal) add(seq int, line string) { j.Text += "#" + strconv.Itoa(seq) + " " + line + "\n" }
