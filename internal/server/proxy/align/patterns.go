package align

import (
	"encoding/json"
	"slices"

	"precis/internal/chat"
)

// patterns is what a client has been seen to do to its history. With them, ephemeral text is recognised as it arrives
// and never enters the log. A wrong pattern loses nothing: the model still gets the text, and once that is seen to last
// it is stored. They are kept in the log as JSON, so the names in the tags must not change.
type patterns struct {
	Notes     []movingNote `json:"notes,omitempty"`
	Reminders []reminder   `json:"riders,omitempty"`
	// The openings of the lines that keep changing, in the system prompt and in messages.
	SystemLines []string `json:"system_lines,omitempty"`
	Lines       []string `json:"lines,omitempty"`
	// Changed are the lines that have changed lately, but not yet often enough.
	Changed []lineChange `json:"changed,omitempty"`
	// Front is how many messages stood before the turns that the client's last request dropped, or 0.
	Front int `json:"front,omitempty"`
	// ReturnsReasoning says that the client has sent a reply back with its reasoning, so any that is missing was taken
	// back.
	ReturnsReasoning bool `json:"reasons,omitempty"`
}

// patternsAt returns the patterns that hold at the end of path.
func patternsAt(path []chat.Entry) (p patterns) {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Patterns != nil {
			_ = json.Unmarshal(path[i].Patterns, &p) // what cannot be read is learned again
			break
		}
	}
	return p
}

func (p patterns) encode() string {
	text, _ := json.Marshal(p) // plain data
	return string(text)
}

// filtersLike reports whether both take the same text out of messages.
func (p patterns) filtersLike(other patterns) bool {
	return slices.Equal(p.Notes, other.Notes) && slices.Equal(p.Reminders, other.Reminders) &&
		slices.Equal(p.Lines, other.Lines)
}

// remember returns a copy of list with pattern as its newest, in place of any that is the same. A full list loses its
// oldest.
func remember[T any](list []T, pattern T, same func(T) bool) []T {
	list = append(forget(list, same), pattern)
	return list[max(len(list)-maxPatterns, 0):]
}

// forget returns a copy of list without some patterns.
func forget[T any](list []T, which func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), which)
}

// movingNote is the pattern of a whole message that the client moves from request to request, such as an author's note.
type movingNote struct {
	Role  chat.Role `json:"role"`
	Opens string    `json:"opens"`
	Most  int       `json:"most"` // in one request; if there are more, they are messages that last
}

func (n movingNote) matches(m *chat.Message) bool {
	return m.Role == n.Role && m.Media == nil && len(m.Text) <= maxEphemeral && opensWith(m.Text, n.Opens)
}
