package align

import (
	"strings"

	"precis/internal/chat"
)

const spaces = " \t\r\n"

// reminder is the pattern of a text that the client adds before or after the newest message, and that is gone from it
// in the next request.
type reminder struct {
	Opens  string `json:"opens"`
	Closes string `json:"closes,omitempty"` // the opening of its last line; set only if it stands before the message
	Size   int    `json:"size"`             // in bytes, when it was learned
	Gap    string `json:"gap,omitempty"`    // the white space between it and the message
}

func (r reminder) same(other reminder) bool {
	return r.Opens == other.Opens && r.Closes == other.Closes
}

// remindersIn returns the reminders that a text had, given what is left of it, or nil if it has changed in another way.
// One before the message must end a line. One after it must start a line, or open with a bracket.
func remindersIn(was, left string) (found []reminder) {
	before, after, contains := strings.Cut(was, left) // with its own white space, which is no part of the gap
	if !contains || strings.TrimSpace(left) == "" {
		before, after, contains = strings.Cut(was, strings.TrimSpace(left))
	}
	if !contains || len(before)+len(after) > maxEphemeral || strings.Contains(before+after, chat.MediaMark) {
		return nil
	}
	if text := strings.TrimSpace(before); text != "" {
		gap := before[len(strings.TrimRight(before, spaces)):]
		if !strings.Contains(gap, "\n") {
			return nil
		}
		lastLine := text[strings.LastIndexByte(text, '\n')+1:]
		found = append(found, reminder{Opens: opening(text), Closes: opening(lastLine), Size: len(text), Gap: gap})
	}
	if text := strings.TrimSpace(after); text != "" {
		if !startsWithAny(strings.TrimLeft(after, " \t"), "\r\n"+openers) {
			return nil
		}
		gap := after[:len(after)-len(strings.TrimLeft(after, spaces))]
		found = append(found, reminder{Opens: opening(text), Size: len(text), Gap: gap})
	}
	return found
}

// cut takes the reminder off a text. Of several places where it could start or end, the one nearest its size wins.
func (r reminder) cut(text string) (left, ephemeral string) {
	if r.Closes == "" {
		start := r.start(text)
		start = len(text) - len(strings.TrimLeft(text[start:], spaces))
		left, ephemeral = strings.TrimSuffix(text[:start], r.Gap), text[start:]
	} else {
		end := len(strings.TrimRight(text[:r.end(text)], spaces))
		left, ephemeral = strings.TrimPrefix(text[end:], r.Gap), text[:end]
	}
	if ephemeral == "" || strings.Contains(ephemeral, chat.MediaMark) {
		return text, ""
	}
	return left, ephemeral
}

// start returns where a reminder that follows the message starts, or the length of text.
func (r reminder) start(text string) int {
	best := len(text)
	for i := max(len(text)-maxEphemeral, 0); i < len(text); i++ {
		mayStart := i == 0 || text[i-1] == '\n' || startsWithAny(text[i:], openers)
		closer := best == len(text) || r.sizeError(len(text)-i) < r.sizeError(len(text)-best)
		if mayStart && closer && opensWith(text[i:], r.Opens) {
			best = i
		}
	}
	return best
}

// end returns where a reminder that stands before the message ends, or 0.
func (r reminder) end(text string) (best int) {
	if !opensWith(text, r.Opens) {
		return 0
	}
	end := 0
	for line := range strings.Lines(text) {
		if end += len(line); end > maxEphemeral {
			break
		}
		closer := best == 0 || r.sizeError(end) < r.sizeError(best)
		if closer && opensWith(line, r.Closes) {
			best = end
		}
	}
	return best
}

func (r reminder) sizeError(size int) int { return max(size-r.Size, r.Size-size) }
