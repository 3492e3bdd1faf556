package e2e

import (
	"testing"

	"precis/internal/lab"
)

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
