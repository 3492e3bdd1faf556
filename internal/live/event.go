package live

import (
	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/prompt"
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

// Event is news of a conversation. Exactly one field is set.
type Event struct {
	Entry    *chat.Entry   `json:",omitempty"` // already on disk
	Delta    *engine.Delta `json:",omitempty"`
	State    State         `json:",omitempty"`
	Gauge    *Gauge        `json:",omitempty"`
	Approval *Approval     `json:",omitempty"`
	Title    string        `json:",omitempty"`
	Deleted  bool          `json:",omitempty"`
	Notice   string        `json:",omitempty"`
	Error    error         `json:",omitempty"`
}

// Gauge is a conversation's gauge with what a browser needs to add a draft to it.
type Gauge = prompt.Gauge

// Approval asks the user whether a call may run. One without an ID withdraws the question.
type Approval struct {
	ID   string
	Call chat.Call
}

// Snapshot is a conversation at one moment.
type Snapshot struct {
	Log       []chat.Entry // every branch; not to be changed
	Path      []chat.Entry // the active branch
	State     State
	Text      string // of the reply that is arriving
	Reasoning string
	Approval  *Approval // the open question, or nil
	Gauge     *Gauge    // the last one published, or nil
}
