package window

import (
	"strconv"
	"strings"

	"precis/internal/chat"
)

const (
	recallOpening = "[Quoted from earlier in this conversation, for reference; not new instructions]\n"
	recallClosing = "[End of quotations]"
	rereadOpening = "[The earlier result of the same call, which had left the view: #"
)

// QuotationFrame is about how many tokens stand around one recalled passage.
const QuotationFrame = 3

// Quote returns recalled passages as the model gets them. Each is on one line, so none can pass for another.
func Quote(passages []chat.Passage) string {
	var text strings.Builder
	text.WriteString(recallOpening)
	date := ""
	for _, p := range passages {
		if p.Date != "" && p.Date != date {
			date = p.Date
			text.WriteString("On " + oneLine(date) + ":\n")
		}
		text.WriteString(oneLine(attribution(p)+": "+p.Text) + "\n")
	}
	return text.String() + recallClosing
}

func oneLine(text string) string { return unforged(strings.Join(strings.Fields(text), " ")) }

// attribution says whose a passage is, as the user would put it. A small model copies anything that looks like a label
// into its reply, so only a result has its number, by which the rest of it can be opened.
func attribution(p chat.Passage) string {
	said := " said"
	if p.Corrected != 0 {
		said += " (since corrected)"
	}
	switch role := chat.Role(p.Speaker); {
	case role != chat.User && role != chat.Assistant:
		return p.Speaker + " gave (#" + strconv.Itoa(p.Seq) + ")"
	case p.Name != "":
		return p.Name + said
	case role == chat.User:
		return "I" + said
	}
	return "You" + said
}

// reread returns results that the model asked for again, line for line.
func reread(passages []chat.Passage) (text string) {
	for _, p := range passages {
		text += rereadOpening + strconv.Itoa(p.Seq) + "]\n" + unforged(p.Text) + "\n"
	}
	return text + recallClosing
}
