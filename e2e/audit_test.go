package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAnAuditGoesThroughTheWholeLog(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 40, 250)).replies(reading(40)...)
	c := s.open("")
	c.say("Read every file.")
	s.Answer(func(r lab.Request) lab.Reply {
		return lab.Reply{Text: strings.Join(regexp.MustCompile(`"\d+\.txt"`).FindAllString(r.Last(), -1), " ") + "."}
	})
	turn := c.send(object{"type": "send", "text": "Tell me all you did.", "audit": true}).until("idle")
	for i := range 40 {
		lab.Contains(t, turn.only("assistant").texts(), fmt.Sprintf(`"%d.txt"`, i))
	}
	lab.Lacks(t, turn.only("assistant").texts(), "Part 1", "\n") // it is one answer
	lab.Above(t, "reports of progress", len(turn.only("progress")), 4)
	lab.Equal(t, "refusals", s.refusals(), 0)
}
