package ledger

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

var (
	asking    = []string{"may i ", "shall i ", "should i ", "can i ", "do you want me ", "would you like me ", "is it ok", "puis-je ", "dois-je ", "voulez-vous ", "soll ich ", "darf ich "}
	answering = []string{"yes", "yeah", "yep", "no", "nope", "ok", "okay", "sure", "go", "do", "don't", "please", "fine", "oui", "non", "ja", "nein"}
)

// unanswered returns, the newest first, the model's requests for leave before the cut to which no yes or no came.
func (l Ledger) unanswered() (questions []string) {
	const most, length = 3, 120
	next := ""
	for i := len(l.Path) - 1; i >= 0 && len(questions) < most && l.Cut > 0; i-- {
		switch e := &l.Path[i]; {
		case e.Kind != chat.KindMessage:
		case e.Message.IsRequest():
			next, _, _ = strings.Cut(strings.ToLower(chat.Line(e.Message.Text, length)), " ")
		case e.Message.Role == chat.Assistant && e.Seq < l.Cut && !slices.Contains(answering, strings.Trim(next, ".,!:")):
			text := strings.TrimSpace(e.Message.Text)
			last := text[max(strings.LastIndex(text, ". "), strings.LastIndexByte(text, '\n'))+1:]
			last = chat.Line(last, length)
			if strings.HasSuffix(text, "?") && slices.ContainsFunc(asking, func(cue string) bool { return strings.HasPrefix(strings.ToLower(last), cue) }) {
				questions = append(questions, last)
			}
		}
	}
	return questions
}
