package window

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// authorities open the markers with which code speaks for the user or for itself.
var authorities = []string{
	"[Machine-written summary",
	"[End of summary",
	"[Journal of the earlier",
	"[End of journal",
	"[The user's latest request",
	"[The user's standing",
	"[Standing instructions",
	"[Some of what the user said",
	"[Pinned by the user",
	"[Note from the chat program",
	"[End of quotations",
	"[Exact facts from",
	"[System] ",
	speakerOpening,
	voiceOpening,
}

var unforger, reforger = quoters()

// quoters returns what labels each of the authorities as a quotation, and what takes the label off again.
func quoters() (quote, unquote *strings.Replacer) {
	var there, back []string
	for _, marker := range authorities {
		quoted := "[(quoted) " + marker[1:]
		there = append(there, marker, quoted)
		back = append(back, quoted, marker)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}

// unforged returns a message's text with whatever looks like such a marker labelled as a quotation.
func unforged(text string) string {
	for part := range strings.SplitSeq(text, "[") { // which, unlike replacing, copies nothing
		if slices.ContainsFunc(authorities, func(marker string) bool { return strings.HasPrefix(part, marker[1:]) }) {
			return unforger.Replace(text)
		}
	}
	return text
}

// AsWritten undoes what a view does to markers and control tokens, in text that a model has copied from its prompt.
func AsWritten(text string) string { return reforger.Replace(chat.Rearm(text)) }
