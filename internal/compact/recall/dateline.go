package recall

// A diary, or a transcript that is pasted or resent, gives its dates on lines of their own. "We met yesterday" says
// little without the one above it, so that is quoted too.

import (
	"regexp"
	"strings"

	"precis/internal/chat"
)

// dateline is a date that stands alone on its line, over the text that follows.
type dateline struct {
	seq  int    // of its message
	from int    // where its line starts there
	date string // word for word
}

// longestDateline is in bytes, with room for a weekday and a time.
const longestDateline = 48

var (
	datePattern = regexp.MustCompile(`\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4}|` +
		`\d\d?\S{0,2} (de )?\pL{3,}\.?,? (de )?\d{4}|\pL{3,}\.? \d\d?\w{0,2},? \d{4}`)
	// otherWord matches what makes a line say more than when. "Monday," and "pm" do not.
	otherWord = regexp.MustCompile(`\pL{3,}([^\pL,]|$)`)
)

// datelinesIn returns those of a message, in order. A date that answers a label, or that ends the message, is none.
func datelinesIn(e *chat.Entry) (all []dateline) {
	text := strings.TrimRight(e.Message.Text, " \r\n")
	from, before := 0, ""
	for line := range strings.Lines(text) {
		isCandidate := len(line) <= longestDateline && from+len(line) < len(text) && !strings.HasSuffix(before, ":")
		if isCandidate && strings.ContainsAny(line, "12") { // as every year does; it spares most lines the pattern
			date := datePattern.FindString(line)
			if date != "" && !otherWord.MatchString(strings.Replace(line, date, " ", 1)) {
				all = append(all, dateline{seq: e.Seq, from: from, date: date})
			}
		}
		from += len(line)
		before = strings.TrimSpace(line)
	}
	return all
}

// datelineBefore returns the one under which a message starts, or nil. A date reaches past its own message only in a
// transcript: messages that arrived together, in a conversation that opens with a date.
func (x *Index) datelineBefore(e *chat.Entry) *dateline {
	if len(x.passages) == 0 || x.passages[0].dateline == nil {
		return nil
	}
	last := &x.passages[len(x.passages)-1]
	if !last.at.Equal(e.At) || last.message.IsObservation() || e.Message.IsObservation() {
		return nil
	}
	return last.dateline
}
