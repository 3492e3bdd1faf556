// Package chat is the vocabulary of Précis: conversations, the entries of their logs, and messages.
package chat

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles of a chat template.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Note is the role of what code adds to a view. The engine gets it as part of the message before or after.
const Note Role = "note"

// Message is what one party said, exactly as it was said.
type Message struct {
	Role      Role   `json:"role"`
	Text      string `json:"text"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Name      string `json:"name,omitempty"` // of the speaker, where a client gives one
	// Media are content parts other than text, in OpenAI's shape. Each stands at one MediaMark in Text.
	Media []json.RawMessage `json:"media,omitempty"`

	// A service may need parts of a message back unchanged, such as the signature of a thought. These are in its shape.
	Blocks  json.RawMessage `json:"blocks,omitempty"`  // Anthropic's
	Details json.RawMessage `json:"details,omitempty"` // OpenRouter's reasoning_details
	Members json.RawMessage `json:"members,omitempty"` // Anthropic's beside a message's content, such as the effort
	Items   json.RawMessage `json:"items,omitempty"`   // those of OpenAI's Responses, with their encrypted reasoning

	CallID string `json:"call_id,omitempty"` // the call that an observation answers
	Tool   string `json:"tool,omitempty"`    // the tool that made an observation
	Failed bool   `json:"failed,omitempty"`  // the tool reported a failure

	Ending Ending `json:"ending,omitempty"` // why a reply is incomplete
	Usage  *Usage `json:"usage,omitempty"`  // what a reply cost, if that is known
	// Generated marks a reply that the engine wrote for Précis, as opposed to one that was imported or that a proxy
	// client brought with its history.
	Generated bool `json:"generated,omitempty"`
	// Service is the host of the hosted engine that generated a reply, or that a chat's user wrote to. It is empty for a
	// local one.
	Service string `json:"service,omitempty"`

	// Logged is set on a message of a prompt that may go on as its client sent it. It is the one that the log has.
	Logged *Message `json:"-"`
}

// IsSigned reports whether m has reasoning in a form that only the service which gave it can read.
func (m *Message) IsSigned() bool {
	hasExtra := func(call Call) bool { return call.Extra != "" }
	return m.Blocks != nil || m.Details != nil || m.Items != nil || slices.ContainsFunc(m.Calls, hasExtra)
}

// DropReasoning takes the reasoning off a reply, in every form.
func (m *Message) DropReasoning() { m.Reasoning, m.Blocks, m.Details, m.Items = "", nil, nil, nil }

// MediaMark stands in a message's text where a picture or a sound goes.
const MediaMark = "\ufffc"

// Pieces yields the message in order: each stretch of its text, which may be empty, with the picture or sound that
// follows it. After the last stretch that is nil.
func (m *Message) Pieces() iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		rest := m.Text
		for _, medium := range m.Media {
			var text string
			text, rest, _ = strings.Cut(rest, MediaMark)
			if !yield(text, medium) {
				return
			}
		}
		yield(rest, nil)
	}
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`       // as the model wrote them, which need not be JSON
	Extra     string `json:"extra,omitempty"` // JSON that a service needs back with it: Gemini's extra_content
}

// escape matches an escape sequence in a JSON string, or a run of \u escapes, since a character may need two.
var escape = regexp.MustCompile(`(\\u[[:xdigit:]]{4})+|\\["\\/bfnrt]`)

// Unescaped returns JSON, or a part of it, with the characters that its escapes stand for. It is for finding words.
func Unescaped(text string) string {
	return escape.ReplaceAllStringFunc(text, func(written string) (meant string) {
		_ = json.Unmarshal([]byte(`"`+written+`"`), &meant) // the pattern matches only valid ones
		return meant
	})
}

// Ending says why a reply is incomplete. It is empty for a whole reply.
type Ending string

// The ways in which a reply ends early.
const (
	Stopped Ending = "stopped" // by the user
	Cut     Ending = "cut"     // by the end of the window or a token limit
	Broken  Ending = "broken"  // by the engine or the server going away
	Refused Ending = "refused" // by the model or its service, for what was asked
)

// Usage is the token counts and timings of one request.
type Usage struct {
	Prompt   int     `json:"prompt"` // tokens in the prompt
	Cached   int     `json:"cached"` // those of them that the engine did not read again
	Reply    int     `json:"reply"`  // tokens generated
	PromptMS float64 `json:"prompt_ms"`
	ReplyMS  float64 `json:"reply_ms"`

	Stored     int `json:"stored,omitempty"`      // tokens of the prompt that a service billed for writing to its cache
	StoredLong int `json:"stored_long,omitempty"` // those of them that it keeps for an hour

	// Cost is what it came to at its model's prices, and Free says that it went to a local engine that has none.
	// With neither, the price is not known.
	Cost float64 `json:"cost,omitempty"`
	Free bool    `json:"free,omitempty"`
}

// Add adds more, which may be nil, to u.
func (u *Usage) Add(more *Usage) {
	if more == nil {
		return
	}
	u.Prompt += more.Prompt
	u.Cached += more.Cached
	u.Stored += more.Stored
	u.StoredLong += more.StoredLong
	u.Reply += more.Reply
	u.PromptMS += more.PromptMS
	u.ReplyMS += more.ReplyMS
	u.Cost += more.Cost
	u.Free = more.Free
}

// Setup is the fixed part of every prompt: the system prompt and the tools.
type Setup struct {
	System string          `json:"system,omitempty"`
	Tools  json.RawMessage `json:"tools,omitempty"` // an array in OpenAI's shape

	Engine   string             `json:"engine,omitempty"`   // that has the model; empty means the main one
	Model    string             `json:"model,omitempty"`    // the one to ask it for
	Allowed  []string           `json:"allowed,omitempty"`  // the hosted services to which the user lets the chat go
	Sampling map[string]float64 `json:"sampling,omitempty"` // by the names in Samplers
	Proxied  bool               `json:"proxied,omitempty"`  // it is a proxy client's
	// LaterTools, if set, take the place of Tools once anything is out of view.
	LaterTools json.RawMessage `json:"-"`
	Omit       Omissions       `json:"-"`
}

// Omissions are what one request leaves out of its prompt. Each is the number of an entry, or 0 for none.
type Omissions struct {
	ReasoningBefore int
	MediaBefore     int // even those that the model is thought to take
	InsistFrom      int // from here on, media go to the engine even if the model is thought not to take them
}

// Samplers are the sampling settings that a conversation may have, by the engine's names for them.
var Samplers = []string{"temperature", "top_p", "top_k", "min_p", "repeat_penalty", "max_tokens"}

// Attachment is the tool of a file that the user attached, which is treated as an observation.
const Attachment = "attachment"

// IsObservation reports whether m is a tool's result.
func (m *Message) IsObservation() bool { return m.Tool != "" || m.Role == Tool }

// IsResult reports whether m answers a call, be it in the role of a tool or of the user.
func (m *Message) IsResult() bool { return m.Role == Tool || m.Tool != "" && m.Tool != Attachment }

// IsRequest reports whether m holds the user's own words.
func (m *Message) IsRequest() bool { return m.Role == User && !m.IsObservation() }

// EndsTurn reports whether m is a reply after which the turn is over.
func (m *Message) EndsTurn() bool {
	return m.Role == Assistant && len(m.Calls) == 0 && m.Ending != Broken
}

// ContinuedBy returns m's text with what the engine wrote to go on from it. Some builds repeat the start.
func (m *Message) ContinuedBy(more string) string { return m.Text + strings.TrimPrefix(more, m.Text) }

// longestName is in characters, and is what OpenAI's API allows a tool or a speaker.
const longestName = 64

var invalidInToolName = regexp.MustCompile(`[^\w-]`)

// ToolName returns a name for a tool that every service takes. One that is too long ends in a checksum of all of it.
func ToolName(name string) string {
	name = invalidInToolName.ReplaceAllString(name, "_")
	if len(name) <= longestName {
		return name
	}
	sum := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	return name[:longestName-len(sum)] + sum
}

// Speaker names who wrote m: a role, or a tool.
func (m *Message) Speaker() string {
	if m.Tool != "" {
		return Line(m.Tool, longestName)
	}
	return string(m.Role)
}

// SaysTheSame reports whether two messages have the same words, calls and pictures, whatever their reasoning.
func (m *Message) SaysTheSame(other *Message) bool {
	sameCall := func(a, b Call) bool { return a.Name == b.Name && a.Arguments == b.Arguments }
	return strings.TrimSpace(m.Text) == strings.TrimSpace(other.Text) &&
		slices.EqualFunc(m.Calls, other.Calls, sameCall) && len(m.Media) == len(other.Media)
}

// WithCalls returns m's text, followed by its calls.
func (m *Message) WithCalls() string {
	text := m.Text
	for _, call := range m.Calls {
		text += "\n\n" + call.Name + " " + call.Arguments
	}
	return text
}

// Named returns a word for m's role, with the name of its speaker if it has one.
func (m *Message) Named(role string) string {
	if m.Name == "" {
		return role
	}
	return role + " (" + Line(m.Name, longestName) + ")"
}

// Labelled returns m as it stands in a transcript.
func (m *Message) Labelled() string {
	switch {
	case m.IsObservation():
		return "Result of " + m.Tool + ": " + m.Text
	case m.Role != Assistant:
		return "User: " + m.Text
	}
	text := m.Text
	for _, call := range m.Calls {
		text += "\n(calls " + call.Name + " with " + call.Arguments + ")"
	}
	return m.Named("Assistant") + ": " + strings.TrimSpace(text)
}
