package align

import (
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

const (
	// MaxPassing is the size in bytes of the largest text that can be passing. Nothing can clip or mask it.
	MaxPassing = 8 << 10
	// maxHabits is how many habits of each kind are remembered.
	maxHabits = 8

	spaces = " \t\r\n"
)

// habits is what a client has been seen to add to its history. With them passing text is known when it first comes,
// and never enters the log. A wrong guess loses nothing: the model gets the text, and once that is seen to last it is
// stored. They are kept in the log as JSON.
type habits struct {
	Notes  []note  `json:"notes,omitempty"`
	Riders []rider `json:"riders,omitempty"`
	// The openings of the lines that keep changing, in the system prompt and in messages.
	SystemLines []string `json:"system_lines,omitempty"`
	Lines       []string `json:"lines,omitempty"`
	Changed     []change `json:"changed,omitempty"`
	// Front is how many messages the client kept when its last request dropped the turns after them.
	Front int `json:"front,omitempty"`
	// Reasons says that the client has sent a reply back with its reasoning, so any that is missing was taken back.
	Reasons bool `json:"reasons,omitempty"`
}

// habitsOf returns the habits that hold at the end of path.
func habitsOf(path []chat.Entry) (h habits) {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Habits != nil {
			_ = json.Unmarshal(path[i].Habits, &h) // what cannot be read is learned again
			break
		}
	}
	return h
}

func (h habits) encode() string {
	text, _ := json.Marshal(h) // plain data
	return string(text)
}

// remember returns a list with a habit as its newest, in place of any that is the same. It leaves the list untouched.
func remember[T any](list []T, habit T, same func(T) bool) []T {
	list = append(forget(list, same), habit)
	return list[max(len(list)-maxHabits, 0):]
}

func forget[T any](list []T, which func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), which)
}

// note is a kind of message that moves from request to request.
type note struct {
	Role  chat.Role `json:"role"`
	Opens string    `json:"opens"`
	Most  int       `json:"most"` // in one request; more of them are messages that last
}

func (n note) fits(m *chat.Message) bool {
	return m.Role == n.Role && m.Media == nil && len(m.Text) <= MaxPassing && opensWith(m.Text, n.Opens)
}

// rider is a kind of text that is added to the newest message, and is gone from it afterwards.
type rider struct {
	Opens  string `json:"opens"`
	Closes string `json:"closes,omitempty"` // the opening of its last line, if it stands before the message
	Size   int    `json:"size"`             // in bytes, when it was last seen to go
	Gap    string `json:"gap,omitempty"`    // the white space that came and went with it
}

func (r rider) same(other rider) bool { return r.Opens == other.Opens && r.Closes == other.Closes }

// reach returns the size in bytes up to which a text can be this rider.
func (r rider) reach() int {
	const slack = 512
	return min(2*r.Size+slack, MaxPassing)
}

// ridersOf returns the riders that a text had, given what is left of it.
func ridersOf(was, left string) (riders []rider) {
	before, after, found := strings.Cut(was, left) // with its own white space, which tells the gap
	if !found || strings.TrimSpace(left) == "" {
		before, after, found = strings.Cut(was, strings.TrimSpace(left))
	}
	if !found || len(before)+len(after) > MaxPassing || strings.Contains(before+after, chat.MediaMark) {
		return nil
	}
	if text := strings.TrimSpace(before); text != "" {
		gap := before[len(strings.TrimRight(before, spaces)):]
		if !strings.Contains(gap, "\n") {
			return nil
		}
		lastLine := text[strings.LastIndexByte(text, '\n')+1:]
		riders = append(riders, rider{Opens: opening(text), Closes: opening(lastLine), Size: len(text), Gap: gap})
	}
	if text := strings.TrimSpace(after); text != "" {
		if !startsWithAny(strings.TrimLeft(after, " \t"), "\r\n"+openers) {
			return nil
		}
		gap := after[:len(after)-len(strings.TrimLeft(after, spaces))]
		riders = append(riders, rider{Opens: opening(text), Size: len(text), Gap: gap})
	}
	return riders
}

// cut takes the rider off a text. Of the places where it could start or end, its size chooses one.
func (r rider) cut(text string) (left, passing string) {
	if r.Closes == "" {
		start := r.start(text)
		start = len(text) - len(strings.TrimLeft(text[start:], spaces))
		left, passing = strings.TrimSuffix(text[:start], r.Gap), text[start:]
	} else {
		end := len(strings.TrimRight(text[:r.end(text)], spaces))
		left, passing = strings.TrimPrefix(text[end:], r.Gap), text[:end]
	}
	if passing == "" || strings.Contains(passing, chat.MediaMark) {
		return text, ""
	}
	return left, passing
}

// start returns where a rider that follows text starts, or the length of text.
func (r rider) start(text string) int {
	best := len(text)
	for i := max(len(text)-r.reach(), 0); i < len(text); i++ {
		mayStart := i == 0 || text[i-1] == '\n' || startsWithAny(text[i:], openers)
		closer := best == len(text) || distance(len(text)-i, r.Size) < distance(len(text)-best, r.Size)
		if mayStart && closer && opensWith(text[i:], r.Opens) {
			best = i
		}
	}
	return best
}

// end returns where a rider that stands before text ends, or 0.
func (r rider) end(text string) (best int) {
	if !opensWith(text, r.Opens) {
		return 0
	}
	end := 0
	for line := range strings.Lines(text) {
		if end += len(line); end > r.reach() {
			break
		}
		closer := best == 0 || distance(end, r.Size) < distance(best, r.Size)
		if closer && opensWith(line, r.Closes) {
			best = end
		}
	}
	return best
}
