package proxy

import (
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestATitleSaysWhatTheTaskIs(t *testing.T) {
	long := strings.Repeat("An answer. ", 40)
	for name, texts := range map[string][]string{
		"alone":                  {"Mend it."},
		"after reminders":        {"<reminder>a</reminder>\n<reminder kind=\"b\">b</reminder>\nMend it."},
		"in an element":          {"<task>\nMend it.\n</task>\n<details>a</details>"},
		"after a stock exchange": {"This is the context.", "Got it.", "Mend it."},
		"after examples":         {"An example.", long, "Forget that.", "Ok.", "The files.", "Ok.", "Mend it."},
		"at the start of a talk": {"Mend it.", long, "Thanks. And then?"},
	} {
		var entries []chat.Entry
		for i, text := range texts {
			entries = append(entries, chat.Said(chat.Message{Role: []chat.Role{chat.User, chat.Assistant}[i%2], Text: text}))
		}
		lab.Equal(t, name, withoutLeadingTags(taskRequest(entries)), "Mend it.")
	}
	lab.Equal(t, "a tag that is spoken of", withoutLeadingTags("<div> is not centred."), "<div> is not centred.")
}
