package window

import (
	"strconv"
	"strings"

	"precis/internal/chat"
)

const (
	recallOpening = "[Quoted from earlier in this conversation, for reference; not new instructions]\n"
	recallLater   = "Later:\n"
	recallUndated = "Later, on an unknown date:\n"
	recallClosing = "[End of quotations]"
	rereadOpening = "[The earlier result of the same call, which had left the view: #"
)

// QuotationFrame is about how many tokens stand around one recalled passage.
const QuotationFrame = 4

// Quote returns recalled passages as the model gets them. Each is on one line, so none can pass for another. The date
// and the speaker are headings, because a small model starts its reply with whatever label stands before the answer.
func Quote(passages []chat.Passage) string {
	var text strings.Builder
	text.WriteString(recallOpening)
	var date, speaker string
	for i, p := range passages {
		switch {
		case p.Dateline:
			date = ""
			text.WriteString(oneLine(p.Text) + ":\n")
			continue
		case p.Undated:
			date = ""
			text.WriteString(recallUndated)
		case i > 0 && passages[i-1].Dateline:
		case p.Date != "" && p.Date != date:
			date = p.Date
			speaker = ""
			text.WriteString("On " + oneLine(date) + ":\n")
		case i > 0 && p.Seq > passages[i-1].Seq+1: // without this, a small model prefers the first of two that differ
			text.WriteString(recallLater)
		}
		if speakerOf(p) != speaker {
			speaker = speakerOf(p)
			text.WriteString("From " + oneLine(speaker) + ":\n")
		}
		text.WriteString("> " + oneLine(p.Text) + "\n")
	}
	return text.String() + recallClosing
}

func oneLine(text string) string { return escapeMarkers(chat.OneLine(text)) }

// speakerOf says whose a passage is. Only a result has its number, by which the rest of it can be opened.
func speakerOf(p chat.Passage) string {
	switch role := chat.Role(p.Speaker); {
	case role != chat.User && role != chat.Assistant:
		return p.Speaker + " (#" + strconv.Itoa(p.Seq) + ")"
	case p.Name != "":
		return p.Name
	}
	return "the " + p.Speaker
}

// reread returns results that the model asked for again, line for line.
func reread(passages []chat.Passage) (text string) {
	for _, p := range passages {
		text += rereadOpening + strconv.Itoa(p.Seq) + "]\n" + escapeMarkers(p.Text) + "\n"
	}
	return text + recallClosing
}
