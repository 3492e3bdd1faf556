package window

import (
	"strings"

	"precis/internal/chat"
)

// authorities open the markers with which code speaks for the user or for itself.
var authorities = []string{
	"[Machine-written summary", "[End of summary", "[The user's latest request", "[The user's standing", "[Pinned by the user",
	"[Note from the chat program", "[End of quotations", "[Exact facts from", "[System] ",
}

const quoted = "[(quoted) "

var unforger, reforger = func() (*strings.Replacer, *strings.Replacer) {
	var there, back []string
	for _, marker := range authorities {
		there, back = append(there, marker, quoted+marker[1:]), append(back, quoted+marker[1:], marker)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}()

// unforged returns a message's text with whatever looks like such a marker labelled as a quotation.
func unforged(text string) string {
	if !strings.Contains(text, "[") {
		return text
	}
	return unforger.Replace(text)
}

// AsWritten undoes what a view does to markers and control tokens, in text that a model has copied from its prompt.
func AsWritten(text string) string { return reforger.Replace(chat.Rearm(text)) }
