package chat

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Model is what Précis has learned of the model that an engine runs.
type Model struct {
	ID       string             `json:"id"`   // changes whenever the weights or the template do
	Name     string             `json:"name"` // for people
	Path     string             `json:"-"`    // the GGUF, as the engine names it
	Window   int                `json:"window"`
	Template Template           `json:"template"`
	Speed    Speed              `json:"speed"`
	Sampling map[string]float64 `json:"sampling"` // the engine's defaults
	Prices   Prices             `json:"prices"`
	// Estimated says that the engine cannot count a prompt before it is sent.
	Estimated bool `json:"estimated"`
	Vision    bool `json:"vision"`         // it takes pictures
	PerMedia  int  `json:"per_media"`      // the tokens that it charges for one
	NoShift   bool `json:"no_shift"`       // its cache figures show that the engine does not shift its cache
	Paid      bool `json:"paid,omitempty"` // a service runs it, and bills each request
	// Service is the host that gets its prompts, unless that is an engine on this machine or its network.
	Service string `json:"service,omitempty"`
	// API is what the engine's interface has or lacks, beyond what every one has.
	API API `json:"-"`
	// Rollback is empty until the engine's cache figures have shown it.
	Rollback Rollback `json:"rollback,omitempty"`
}

// API lists the ways in which an engine's interface may differ from Chat Completions.
type API struct {
	FlagsErrors      bool // a tool's result can be marked as failed
	LimitsPictures   bool // it refuses a large picture, and any BMP
	SecretVocabulary bool // no tokenizer can be had for its models

	// Speaks has the APIs whose clients' requests it is given as they were sent, known to Précis or not.
	Speaks []Route
	// CacheLife is how long it keeps a prompt that is not used, if that is not ShortCacheLife.
	CacheLife time.Duration
}

// Route names one of the models' APIs, by the path at which it gives a reply.
type Route string

// The APIs.
const (
	Completions Route = "/v1/chat/completions"
	Responses   Route = "/v1/responses"
	Messages    Route = "/v1/messages"
)

// Rollback says how far back the engine goes when a prompt differs from the one that it has cached.
type Rollback string

// The ways of going back.
const (
	Anywhere     Rollback = "anywhere"   // to the first token that differs
	ToCheckpoint Rollback = "checkpoint" // to the last checkpoint before that token
	ToStart      Rollback = "start"      // it needs checkpoints, and has not kept those that were counted on
)

// NeedsCheckpoint reports whether an edit may cost more than what follows it.
func (r Rollback) NeedsCheckpoint() bool { return r == ToCheckpoint || r == ToStart }

// Prices are what a million tokens cost, in any currency. Zero means that tokens cost only time.
type Prices struct {
	Fresh  float64 `json:"fresh"`
	Cached float64 `json:"cached"`
	Output float64 `json:"output"`
	Stored float64 `json:"stored,omitempty"` // for writing to the cache, where that is billed; 0 means as Claude's
}

// ClaudeRatios are the prices of every Claude, in fresh tokens.
var ClaudeRatios = Prices{Fresh: 1, Cached: 0.1, Output: 5, Stored: 1.25}

// How long a service with a structured template keeps a prompt that is not used.
const (
	ShortCacheLife = 5 * time.Minute
	LongCacheLife  = time.Hour // for a higher price
)

// longStoreRatio is what writing to the cache for an hour costs, in fresh tokens.
const longStoreRatio = 2

// ForStoring returns the price of writing to the cache.
func (p Prices) ForStoring() float64 { return cmp.Or(p.Stored, ClaudeRatios.Stored*p.Fresh) }

// Of returns the price of a request.
func (p Prices) Of(u Usage) float64 {
	const million = 1e6
	fresh := float64(u.Prompt-u.Cached-u.Stored) * p.Fresh
	stored := float64(u.Stored-u.StoredLong)*p.ForStoring() + float64(u.StoredLong)*longStoreRatio*p.Fresh
	return (fresh + stored + float64(u.Cached)*p.Cached + float64(u.Reply)*p.Output) / million
}

// Speed is the engine's measured pace in tokens a second. Zero means not yet measured.
type Speed struct {
	Prompt float64 `json:"prompt"`
	Reply  float64 `json:"reply"`
}

// Template is how a chat template behaves, as found by rendering small conversations with it.
type Template struct {
	Tools         bool `json:"tools"`          // it renders tools, calls and results
	ParallelCalls bool `json:"parallel_calls"` // one message may hold several calls
	ShortIDs      bool `json:"short_ids"`      // call ids must be nine letters and digits
	LiveReasoning bool `json:"live_reasoning"` // it renders reasoning after the last request
	OldReasoning  bool `json:"old_reasoning"`  // and before it
	// EarlySwitch says that turning thinking off changes the prompt before its end, and so invalidates the cache.
	EarlySwitch bool `json:"early_switch,omitempty"`
	// Structured says that the service takes a prompt as blocks, as Claude's and OpenAI's do. No text can then
	// forge a turn, roles need not alternate, and the prompt is cached only as far as a block that is marked.
	Structured bool `json:"structured,omitempty"`

	// The tokens that it adds around each message, call and observation.
	PerMessage     int `json:"per_message"`
	PerCall        int `json:"per_call"`
	PerObservation int `json:"per_observation"`

	// Controls are the control tokens that do not have the usual <|name|> form, sorted.
	Controls []string `json:"controls"`
}

// zeroWidthSpace breaks up a control token without changing how it reads.
const zeroWidthSpace = "\u200b"

// maxControl is the length in bytes of the longest control token that Defuse recognises.
const maxControl = 64

// Defuse escapes anything in text that the engine would parse as a control token, by a zero-width space inside it,
// so that a message cannot inject a turn.
func (t *Template) Defuse(text string) string {
	if t.Structured {
		return text
	}
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); i++ {
		opens := text[i] == '<' || text[i] == '['
		if opens && t.startsWithControl(text[i:min(len(text), i+maxControl)]) {
			out.WriteString(text[done : i+1])
			out.WriteString(zeroWidthSpace)
			done = i + 1
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// Rearm undoes Defuse in text that a model has copied from its prompt.
func Rearm(text string) string {
	return rearmer.Replace(text)
}

var rearmer = strings.NewReplacer("<"+zeroWidthSpace, "<", "["+zeroWidthSpace, "[", `<\u200b`, "<", `[\u200b`, "[")

func (t *Template) startsWithControl(s string) bool {
	closer := byte('>')
	if s[0] == '[' {
		closer = ']'
	}
	end := strings.IndexByte(s, closer)
	if end < 0 {
		return false
	}
	s = s[:end+1]
	_, listed := slices.BinarySearch(t.Controls, s)
	return listed || HasControlForm(s)
}

// HasControlForm reports whether s is written as most vocabularies write a control token: <|name|> or <｜name｜>.
func HasControlForm(s string) bool {
	between := func(opening, closing string) bool {
		return len(s) > len("<||>") && strings.HasPrefix(s, opening) && strings.HasSuffix(s, closing)
	}
	return between("<|", "|>") || between("<｜", "｜>")
}
