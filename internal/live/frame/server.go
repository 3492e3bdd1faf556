package frame

import (
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/tokenizer/token"
)

// Opened answers an open.
type Opened struct {
	Conversation string `json:"conversation"`
	Status
}

// Type implements Frame.
func (Opened) Type() string { return "opened" }

// Status says what the conversation is doing.
type Status struct {
	State      string `json:"state"`
	Label      string `json:"label"`      // the state in words
	Unfinished bool   `json:"unfinished"` // the last turn broke off, and can be retried
}

// Type implements Frame.
func (Status) Type() string { return "status" }

// Idle reports whether all work is over.
func (s Status) Idle() bool { return s.State == "idle" }

// Compacting reports whether a summary is being written.
func (s Status) Compacting() bool { return s.State == "compacting" }

// Delta is the next part of the reply.
type Delta struct {
	Text string `json:"text"`
}

// Type implements Frame.
func (Delta) Type() string { return "delta" }

// Reasoning is the next part of the model's thinking.
type Reasoning struct {
	Text string `json:"text"`
}

// Type implements Frame.
func (Reasoning) Type() string { return "reasoning" }

// Partial is the reply so far, rendered.
type Partial struct {
	HTML string `json:"html"`
}

// Type implements Frame.
func (Partial) Type() string { return "partial" }

// Progress says how far the reply is from its first token.
type Progress struct {
	Place int `json:"place"` // in the queue for the engine, from 1
	Read  int `json:"read"`
	Total int `json:"total"`
	// While a text is read in parts: the part, about how many there are, and about how long the rest will take.
	Part    int    `json:"part,omitempty"`
	Of      int    `json:"of,omitempty"`
	Seconds int    `json:"seconds,omitempty"`
	Label   string `json:"label"` // the same in words
}

// Type implements Frame.
func (Progress) Type() string { return "progress" }

// Gauge describes the next request, with what a browser needs to add a draft to it.
type Gauge struct {
	window.Gauge
	Basis   window.Basis `json:"basis"`
	Counter Counter      `json:"counter"`
	Fork    *chat.Fork   `json:"fork,omitempty"` // set unless the request would extend the active branch
	// AwaitsConsent is the hosted service that the request would go to, if the user has yet to allow that.
	AwaitsConsent string `json:"awaits_consent,omitempty"`
}

// Type implements Frame.
func (Gauge) Type() string { return "gauge" }

// Counter tells a browser how to count tokens as the server does.
type Counter struct {
	Vocabulary string          `json:"vocabulary,omitempty"` // its name under /api/vocabularies
	Estimate   *token.Estimate `json:"estimate,omitempty"`   // set if there is no vocabulary
}

// Approval asks whether a tool call may run. One without an ID withdraws the question.
type Approval struct {
	ID string `json:"id"`
	*Question
}

// Type implements Frame.
func (Approval) Type() string { return "approval" }

// Question is the call that an Approval asks about.
type Question struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	HTML      string `json:"html"`

	Rewrite *chat.Rewrite `json:"rewrite,omitempty"` // what it would do to a file, if that is known
}

// Cost answers a dry request: what it would do to the next prompt.
type Cost struct {
	Before  int     `json:"before"` // tokens in the prompt
	After   int     `json:"after"`
	Reread  int     `json:"reread"` // tokens that the engine would read again
	Seconds float64 `json:"seconds"`
	Text    string  `json:"text"` // the same in words
	Key     string  `json:"key,omitempty"`
}

// Type implements Frame.
func (Cost) Type() string { return "cost" }

// Result answers a request that asks for something.
type Result struct {
	Of   string          `json:"of"` // the request's type
	Key  string          `json:"key"`
	Data json.RawMessage `json:"data"`
}

// Type implements Frame.
func (Result) Type() string { return "result" }

// Stored answers a message that had been stored before.
type Stored struct {
	Key string `json:"key"`
}

// Type implements Frame.
func (Stored) Type() string { return "stored" }

// Done says that a request with a key, which has no other answer, was accepted. What it stored comes first.
type Done struct {
	Key string `json:"key"`
}

// Type implements Frame.
func (Done) Type() string { return "done" }

// Engine says that the engine went away, or came back.
type Engine struct {
	Ready bool   `json:"ready"`
	Text  string `json:"text"` // why it is not ready
}

// Type implements Frame.
func (Engine) Type() string { return "engine" }

// Title is the conversation's new title.
type Title struct {
	Text string `json:"text"`
}

// Type implements Frame.
func (Title) Type() string { return "title" }

// Notice is something that the user should know, and that is no failure.
type Notice struct {
	Text string `json:"text"`
}

// Type implements Frame.
func (Notice) Type() string { return "notice" }

// Deleted says that the conversation is gone.
type Deleted struct{}

// Type implements Frame.
func (Deleted) Type() string { return "deleted" }

// Error is a refused request, or a turn that failed.
type Error struct {
	Code string `json:"code"`
	Text string `json:"text"`
	Key  string `json:"key,omitempty"` // of the request
}

// Type implements Frame.
func (Error) Type() string { return "error" }

// Unquoted says that entries which the client has had have lost their quotations from another conversation.
type Unquoted struct{}

// Type implements Frame.
func (Unquoted) Type() string { return "unquoted" }
