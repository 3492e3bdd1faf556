package window

import (
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// markers are the openings of the labels with which code speaks for the user or for itself. A message that contains one
// could pass for that, which is a form of prompt injection.
var markers = append([]string{
	"[The user's latest request",
	"[The user's standing",
	"[Standing instructions",
	"[Some of what the user said",
	"[Pinned by the user",
	"[Note from the chat program",
	"[End of quotations",
	"[Exact facts from",
	"[Notes on each part",
	"[End of notes",
	"[End of the part",
	"[System] ",
	speakerOpening,
	voiceOpening,
	namesOpening,
	toolsOpening,
	toolsClosing,
}, summaryMarkers...)

// summaryMarkers are those that stand around a summary or a journal.
var summaryMarkers = []string{
	"[Machine-written summary",
	"[End of summary",
	"[Journal of the earlier",
	"[End of journal",
}

// summaryMarker matches one of them, whole, at the start of a line. Of their characters only the bracket is special.
var summaryMarker = regexp.MustCompile(`(?m)^\s*(\` + strings.Join(summaryMarkers, `|\`) + `)[^\]\n]*\]`)

// WithoutSummaryMarkers removes those that a model has copied into a new summary, where they would nest.
func WithoutSummaryMarkers(text string) string { return summaryMarker.ReplaceAllString(text, "") }

var markerEscaper, markerUnescaper = markerReplacers()

// markerReplacers returns what labels each marker as a quotation, and what takes the label off again.
func markerReplacers() (quote, unquote *strings.Replacer) {
	var there, back []string
	for _, marker := range markers {
		quoted := "[(quoted) " + marker[1:]
		there = append(there, marker, quoted)
		back = append(back, quoted, marker)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}

// escapeMarkers returns a message's text with whatever looks like such a marker labelled as a quotation.
func escapeMarkers(text string) string {
	for part := range strings.SplitSeq(text, "[") { // which, unlike replacing, copies nothing
		if slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(part, marker[1:]) }) {
			return markerEscaper.Replace(text)
		}
	}
	return text
}

// AsWritten undoes what a view does to markers and control tokens, in text that a model has copied from its prompt.
func AsWritten(text string) string { return markerUnescaper.Replace(chat.Rearm(text)) }

// framing matches the words that code puts in a view, or as much of them as a model copies.
var framing = regexp.MustCompile(`(?i)MASKED:|CLIPPED here|observation #\d|machine-written` +
	`|end of (summary|journal|quot)|journal of the|listed by code|files touched:|names and figures:` +
	`|no plain yes or no:|standing instructions|what the user said earlier` +
	`|quoted from earlier|word for word\]|pinned by the user|\[called \w|\[result of|no reply was given` +
	`|\[message from|\[speaker of` +
	`|the (user|assistant):|(^|\n)> |\(#\d+\):|not new instructions` +
	`|(^|\n)(> )?#\d+ |#\d+ (user|assistant|tool)| → (ok|failed)`)

// HasFraming reports whether a reply has words that code puts in a view, as a small model's may.
func HasFraming(reply string) bool { return framing.MatchString(reply) }
