package backend

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// Request is a chat request, in the terms of llama-server's Chat Completions API. Other backends translate it.
type Request struct {
	Model    string
	Messages []chat.Message
	Tools    json.RawMessage
	Options  Options

	ClientOptions []string // the options that a proxy client set; these are never dropped to get past an error
	Caching       Caching
	Passthrough   Passthrough
}

// Passthrough lets a proxy client's request reach a backend of the client's own API without being translated.
type Passthrough struct {
	// Original is the request as that API's wire package holds it. It is nil unless the model's API Speaks that one.
	Original any
	// History is the whole branch, including the messages that are no longer in the prompt.
	History []chat.Entry
	// Defers says that of the client's own functions, the engine is to get only those in the request's Tools.
	Defers bool
	// SideTokens, if not 0, marks a side question of Précis's own, such as for a summary, and limits its answer.
	// The backend then keeps what shapes the cached prompt, and drops what would shape the answer.
	SideTokens int
}

// Streams reports whether the reply is wanted as a stream, which is the default.
func (r Request) Streams() bool { return r.Options["stream"] != false }

// ReplyLimit returns the most tokens that r allows its reply, or 0 if it sets no limit.
func (r Request) ReplyLimit() int64 {
	return cmp.Or(r.Options.Get(MaxCompletionTokens).Int(), r.Options.Get(MaxTokens).Int())
}

// Media returns how many pictures and sounds r holds.
func (r Request) Media() (n int) {
	for i := range r.Messages {
		n += len(r.Messages[i].Media)
	}
	return n
}

// WantsAnyObject reports whether r asks for a JSON object and gives no schema for it.
func (r Request) WantsAnyObject() bool {
	format := r.Options.Get("response_format")
	return format.Get("type").Str == "json_object" && !format.Get("schema").Exists() && r.Options["json_schema"] == nil
}

// Body returns the request as llama-server gets it.
func (r Request) Body() []byte { return r.BodyWith(openai.NewMessages(r.Messages)) }

// BodyWith is Body with other messages in place of r's.
func (r Request) BodyWith(messages any) []byte {
	body := r.Options.With(Options{"messages": messages})
	if r.Model != "" {
		body["model"] = r.Model
	}
	if len(r.Tools) > 0 {
		body["tools"] = r.Tools
	}
	return body.Encode()
}

// Options are the fields of a JSON request, by name.
type Options map[string]any

// The two names for the limit on a reply. OpenAI's reasoning models take only the second, and Ollama only the first.
const (
	MaxTokens           = "max_tokens"
	MaxCompletionTokens = "max_completion_tokens"
)

// With returns a copy of o with the options of more, which take precedence.
func (o Options) With(more Options) Options {
	all := make(Options, len(o)+len(more))
	maps.Copy(all, o)
	maps.Copy(all, more)
	return all
}

// Get returns an option as JSON, whatever its Go type. A missing one is null.
func (o Options) Get(name string) gjson.Result { return gjson.ParseBytes(wire.Encode(o[name])) }

// Rename moves an option to another name. If that name is taken, it only deletes the option.
func (o Options) Rename(from, to string) {
	if o[from] != nil && o[to] == nil {
		o[to] = o[from]
	}
	delete(o, from)
}

// Encode returns o as a JSON object.
func (o Options) Encode() []byte { return wire.EncodePlain(o) }

// Call is a request with all that is needed to queue it, stream its reply and keep its prompt cached.
type Call struct {
	Request
	Size       int         // tokens that it may take in the engine's KV cache: the prompt and the likely reply
	Background bool        // nobody waits for it, so it is cancelled rather than delay another call
	Emit       func(Delta) // called as the reply arrives, from the caller's goroutine; may be nil
	// Relay, if set, gets each event of the reply: in the API of Passthrough.Original if the engine speaks that, and
	// else as Chat Completions. An error from it ends the call. Like Emit, it must not block, since the call holds a slot.
	Relay func(event []byte) error
	// Heard, if set, gets the headers of a paid service's response before its first event.
	Heard func(http.Header)

	Owner  string // the conversation
	Edited bool   // its prompt no longer extends the cached one
	// Forks are later prompts that share a prefix with this one, shortest first. Each prefix gets a checkpoint.
	Forks [][]chat.Message
	// Resumes says that the edit relied on the owner's newest checkpoint.
	Resumes bool
	// Restore, if set, is called first if the engine has not served the owner since it started.
	Restore func(Restorer)
}

// Exchange is a call in progress. It lasts through the call's retries, and is used by one goroutine.
type Exchange struct {
	Call                    // its Emit is not nil
	Description Description // of the call's model
	Watchdog    *Watchdog   // of the current attempt; Send resets it at every sign of life
	Rejected    Rejected    // what the attempts so far have worked around
}

// Delta is a piece of a reply, or a report of progress before the first piece.
type Delta struct {
	Text      string
	Reasoning string
	Progress  *Progress
}

// Progress says how far a call is from its first token.
type Progress struct {
	Place int `json:"place,omitempty"` // in the queue for the engine, from 1
	Read  int `json:"read,omitempty"`  // tokens of the prompt that the engine has read, besides those it had cached
	Total int `json:"total,omitempty"` // tokens that it must read
	// While a text is read in parts: the part, about how many there are, and about how long the rest will take.
	Part    int `json:"part,omitempty"`
	Of      int `json:"of,omitempty"`
	Seconds int `json:"seconds,omitempty"`
}
