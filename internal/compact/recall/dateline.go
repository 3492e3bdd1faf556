package recall

// A diary, or a transcript that is pasted or resent, gives its dates on lines of their own. "We met yesterday" says
// little without the one above it, so that is quoted too. No date is better than a wrong one: a line that may be a date
// in a form that is not known here ends the reach of the one before.

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// dateline is a line that stands over the text that follows, and may say when that was.
type dateline struct {
	seq  int    // of its message
	from int    // where it starts there
	date string // word for word, or "" if the line cannot be read as just a date
}

// longestDateline is in bytes, with room for a weekday, a time and a few words.
const longestDateline = 64

const year = `(?:19|20)\d\d`

var (
	// datePattern's groups are the month's name, after the day or before it.
	datePattern = regexp.MustCompile(year + `[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]` + year +
		`|\d\d?\S{0,2} (?:de )?(\pL{3,})\.?,? (?:de )?` + year + `|(\pL{3,})\.? \d\d?\w{0,2},? ` + year)
	// otherWord matches what makes a line say more than when. "Monday," and "pm" do not.
	otherWord = regexp.MustCompile(`\pL{3,}([^\pL,]|$)`)
	// months is how their names start in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
	months = strings.Fields(words.Fold(`jan feb mar apr may jun jul aug sep oct nov dec mai okt dez maa mei fev avr jui
		aou ene abr ago dic set out gen mag giu lug ott янв фев мар апр мая май июн июл авг сен окт ноя дек`))
)

// datelinesIn returns those of a message, in order: the short lines with a figure that end as no sentence does.
func datelinesIn(e *chat.Entry) (all []dateline) {
	text := strings.TrimRight(e.Message.Text, " \r\n")
	from, before := 0, ""
	for line := range strings.Lines(text) {
		isLast := from+len(line) == len(text)
		if len(line) <= longestDateline && !isLast && strings.ContainsFunc(line, unicode.IsDigit) && !endsSentence(line) {
			next := dateline{seq: e.Seq, from: from}
			if !leadsOn(before) {
				next.date = dateIn(line)
			}
			all = append(all, next)
		}
		from += len(line)
		before = strings.TrimSpace(line)
	}
	return all
}

func endsSentence(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(line))
	return strings.ContainsRune(".。"+questionMarks+exclamationMarks, last)
}

// leadsOn reports whether the next line may belong to this one, as after "Deadline:" or "It expires on".
func leadsOn(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(line)
	return last == ':' || unicode.IsLower(last)
}

// dateIn returns the date of a line that says nothing else, or "".
func dateIn(line string) string {
	found := datePattern.FindStringSubmatch(line)
	if found == nil || otherWord.MatchString(strings.Replace(line, found[0], " ", 1)) {
		return ""
	}
	name := words.Fold(found[1] + found[2])
	if name != "" && !slices.ContainsFunc(months, func(start string) bool { return strings.HasPrefix(name, start) }) {
		return ""
	}
	return found[0]
}

// datelineBefore returns the one under which a message starts, or nil. A date reaches past its own message only among
// messages that arrived together, in a conversation that opens with a date.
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

// isTranscript reports whether a second message has a date of its own. A single one may be a pasted letter's.
func (x *Index) isTranscript() bool {
	return slices.ContainsFunc(x.passages, func(p passage) bool {
		return p.dateline != nil && p.dateline.seq != x.passages[0].seq
	})
}
