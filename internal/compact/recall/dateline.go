package recall

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// dateline is a line that may give the date of the text after it, as in a diary or a pasted transcript. "We met
// yesterday" says little without that date, so it is quoted too. No date is better than a wrong one, so a line that may
// be a date in an unknown format ends the scope of the one before.
type dateline struct {
	seq  int    // of its message
	from int    // where it starts there
	date string // word for word, or "" if the line cannot be read as just a date
}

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

// datelinesIn returns the datelines of a message, in order: short lines that have a digit, and do not end as a
// sentence.
func datelinesIn(e *chat.Entry) (all []dateline) {
	text := strings.TrimRight(e.Message.Text, " \r\n")
	from, before := 0, ""
	for line := range strings.Lines(text) {
		isLast := from+len(line) == len(text)
		isHeading := len(line) <= maxDatelineBytes && !isLast && !endsIn(line, sentenceMarks)
		if isHeading && strings.ContainsFunc(line, unicode.IsDigit) {
			next := dateline{seq: e.Seq, from: from}
			if !introducesNext(before) {
				next.date = dateIn(line)
			}
			all = append(all, next)
		}
		from += len(line)
		before = strings.TrimSpace(line)
	}
	return all
}

// introducesNext reports whether the next line may belong to this one, as after "Deadline:" or "It expires on".
func introducesNext(line string) bool {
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

// datelineBefore returns the dateline under which a message starts, or nil. A date applies beyond its own message only
// among messages that arrived together, in a conversation that opens with a date, or in which each names its speaker.
func (x *Index) datelineBefore(e *chat.Entry, named speakers) *dateline {
	if len(x.passages) == 0 {
		return nil
	}
	last := &x.passages[len(x.passages)-1]
	namesSpeakers := last.speaker != "" && e.Message.Name == "" && len(named) > 0 && named[0].from == 0
	if !x.opensWithDate() && !namesSpeakers {
		return nil
	}
	if !last.at.Equal(e.At) || last.message.IsObservation() || e.Message.IsObservation() {
		return nil
	}
	return last.dateline
}

// trustedDateline returns the dateline that is sure enough to be quoted with a passage, or nil.
func (p *passage) trustedDateline(isTranscript bool) *dateline {
	namesSpeaker := p.speaker != "" && p.message.Name == ""
	if p.dateline != nil && (p.dateline.seq == p.seq || isTranscript || namesSpeaker) {
		return p.dateline
	}
	return nil
}

func (x *Index) opensWithDate() bool { return len(x.passages) > 0 && x.passages[0].dateline != nil }

// isTranscript reports whether the conversation opens with a date, and a later message has another. One date alone may
// be that of a pasted letter.
func (x *Index) isTranscript() bool {
	return x.opensWithDate() && slices.ContainsFunc(x.passages, func(p passage) bool {
		return p.dateline != nil && p.dateline.seq != x.passages[0].seq
	})
}

// dateWords returns the words with which a question might name a time.
func dateWords(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format("Monday January 2006")
}

// dateOf returns the day on which a passage was said, or "" if that is not known. If a request and a reply have the
// same time, they are part of a history that a client sent whole, and that time is only when it arrived.
func (x *Index) dateOf(id int32) string {
	p := &x.passages[id]
	if p.at.IsZero() {
		return ""
	}
	for _, other := range x.passages[max(id-arrivalReach, 0):min(int(id)+arrivalReach, len(x.passages))] {
		oneIsReply := (other.message.Role == chat.Assistant) != (p.message.Role == chat.Assistant)
		if oneIsReply && other.at.Equal(p.at) {
			return ""
		}
	}
	return p.at.UTC().Format(time.DateOnly)
}
