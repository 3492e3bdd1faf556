package live

import (
	"precis/internal/chat"
	"precis/internal/live/frame"
)

// State is what a conversation is doing.
type State string

// The states of a conversation.
const (
	Idle       State = "idle"
	Thinking   State = "thinking"
	Tool       State = "tool"
	Compacting State = "compacting"
)

// Event is a change to a conversation. Exactly one field is set. Its JSON goes to other servers, which may be older.
type Event struct {
	Entry    *chat.Entry  `json:",omitempty"` // already on disk
	Delta    *Delta       `json:",omitempty"`
	State    State        `json:",omitempty"`
	Gauge    *frame.Gauge `json:",omitempty"`
	Approval *Approval    `json:",omitempty"`
	Title    string       `json:",omitempty"`
	Deleted  bool         `json:",omitempty"`
	Unquoted bool         `json:",omitempty"` // stored entries have lost quotations
	Notice   string       `json:",omitempty"`
	Error    error        `json:",omitempty"`
}

// EndsReply reports whether the reply that was arriving, if any, is over.
func (e *Event) EndsReply() bool {
	if e.Entry != nil {
		return e.Entry.Kind == chat.KindMessage
	}
	return e.State != ""
}

// Delta is a piece of the reply that is arriving, or news of the wait for it.
type Delta struct {
	Text      string
	Reasoning string
	Progress  *Progress
	Continues int `json:",omitempty"` // the number of the reply that the coming pieces go on from
}

// Progress says how far a reply is from its first token.
type Progress struct {
	Place int `json:"place,omitempty"` // in the queue for the engine, from 1
	Read  int `json:"read,omitempty"`  // tokens of the prompt that the engine has read
	Total int `json:"total,omitempty"` // tokens that it must read
	// While a text is read in parts: the part, about how many there are, and about how long the rest will take.
	Part    int `json:"part,omitempty"`
	Of      int `json:"of,omitempty"`
	Seconds int `json:"seconds,omitempty"`
}

// Approval asks the user whether a call may run. One without an ID withdraws the question.
type Approval struct {
	ID      string
	Call    chat.Call
	Rewrite *chat.Rewrite `json:",omitempty"` // what the call would do to a file, if that is known
}

// Activity is the work that is under way in a conversation. None of it is stored.
type Activity struct {
	State     State
	Text      string // of the reply that is arriving
	Reasoning string
	Continues int          // the number of the reply that it goes on from, or 0
	Progress  *Progress    // of a reading in parts, or nil
	Approval  *Approval    // the open question, or nil
	Gauge     *frame.Gauge // the last that this work published, or nil
}

// Snapshot is a conversation at one moment.
type Snapshot struct {
	Log     []chat.Entry // every branch; not to be changed
	Deleted bool
	Activity
}

// Path returns the active branch.
func (s *Snapshot) Path() []chat.Entry { return chat.Path(s.Log, len(s.Log)) }
