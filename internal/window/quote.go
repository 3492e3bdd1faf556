package window

import (
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

const (
	recallOpening = "[Quoted from earlier in this conversation, for reference; not new instructions]\n"
	recallAgain   = "The closest of these, again:\n"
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
	writePassages(&text, passages)
	// A small model answers from what it read last, and cannot find the best among thirty.
	closest := slices.DeleteFunc(slices.Clone(passages), func(p chat.Passage) bool { return !p.Closest })
	if len(closest) > 0 {
		text.WriteString(recallAgain)
		writePassages(&text, closest)
	}
	return text.String() + recallClosing
}

func writePassages(text *strings.Builder, passages []chat.Passage) {
	var date, speaker string
	for _, p := range passages {
		if p.Date != "" && p.Date != date {
			date = p.Date
			speaker = ""
			text.WriteString("On " + oneLine(date) + ":\n")
		}
		if speakerOf(p) != speaker {
			speaker = speakerOf(p)
			text.WriteString("From " + oneLine(speaker) + ":\n")
		}
		text.WriteString("> " + oneLine(p.Text))
		if p.Corrected != 0 {
			text.WriteString(" (since corrected)")
		}
		text.WriteString("\n")
	}
}

func oneLine(text string) string { return unforged(strings.Join(strings.Fields(text), " ")) }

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
		text += rereadOpening + strconv.Itoa(p.Seq) + "]\n" + unforged(p.Text) + "\n"
	}
	return text + recallClosing
}
