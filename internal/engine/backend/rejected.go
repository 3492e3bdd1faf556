package backend

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"precis/internal/wire/openai"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Rejected is a set of things that a model has rejected in a request: options, by name, and the constants below.
//
// Which fields a service accepts differs by model, and is listed nowhere. But a rejected request is free and its error
// names the field. So a backend's Adapt records the field, and the retry and all later requests leave it out.
type Rejected map[string]bool

// What a model may reject, besides an option.
const (
	CacheControl     = "cache_control"
	ReasoningContent = "reasoning_content"
	MissingReasoning = "missing reasoning" // an earlier reply that is sent back without reasoning_content
	MissingSignature = "missing signature" // a call that Gemini did not make itself
)

// RemoveFrom deletes the rejected options, except those in keep.
func (rejected Rejected) RemoveFrom(options Options, keep []string) {
	for name := range rejected {
		if !slices.Contains(keep, name) {
			delete(options, name)
		}
	}
	if config, isOurs := options["output_config"].(map[string]any); isOurs && rejected["reasoning_effort"] {
		delete(config, "effort") // Anthropic's name for it
	}
}

// tooHigh is what a model has rejected if it cannot write a reply of so many tokens.
func tooHigh(limit int64) string { return "a limit of " + strconv.FormatInt(limit, 10) }

// HasLimitOf reports whether the model has rejected r's limit on its reply. Without one it writes as much as it can.
func (rejected Rejected) HasLimitOf(r Request) bool { return rejected[tooHigh(r.ReplyLimit())] }

// Rejections remembers what each model of an engine has rejected. It is safe for concurrent use.
type Rejections struct {
	byModel *lru.Cache[string, Rejected] // a set is never changed once it is stored
}

// NewRejections returns an empty record.
func NewRejections() Rejections { return Rejections{byModel: NewCache[Rejected](MaxModels)} }

// Of returns what a model has rejected. The caller must not change it.
func (r Rejections) Of(model string) Rejected {
	rejected, _ := r.byModel.Get(model)
	return rejected
}

// Learn records the first of the suspects that x has not yet worked around, and reports whether there was one.
// Another call may have recorded it meanwhile; x still needs its retry.
func (r Rejections) Learn(x *Exchange, suspects []string) bool {
	for _, name := range suspects {
		if !x.Rejected[name] {
			rejected := Rejected{name: true}
			maps.Copy(rejected, r.Of(x.Model))
			r.byModel.Add(x.Model, rejected)
			x.Rejected[name] = true
			return true
		}
	}
	return false
}

// MayNameField reports whether e is a service's complaint about the content of a request, other than its size.
func (e *APIError) MayNameField() bool {
	return e.Paid && (e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity) && !e.isOverflow()
}

var (
	invalidThinking  = regexp.MustCompile("(?i)signature.*thinking|thinking.*(signature|cannot be modified|bound to)")
	missingReasoning = regexp.MustCompile(`(?i)reasoning_content.*(passed back|is missing)|missing.*reasoning_content`)
	missingSignature = regexp.MustCompile(`(?i)missing.*thought.signature`)
	limitTooHigh     = regexp.MustCompile(
		`(?i)max_?(completion_|output_)?tokens.*(too large|valid range|at most|less than|maximum|supported range)`)
)

// InvalidThinking reports whether e rejects the signature of a thinking block in the prompt.
func (e *APIError) InvalidThinking() bool { return invalidThinking.MatchString(e.Message) }

// OptionalFields are the options that a request can do without.
var OptionalFields = []string{
	"temperature", "top_p", "top_k", "stream_options", "parallel_tool_calls", "reasoning_effort", "thinking",
}

// Suspects returns the parts of r that e may be about, and that can be changed. Options in keep cannot.
func (e *APIError) Suspects(r Request, keep []string) (names []string) {
	mentions := func(word string) bool { return strings.Contains(e.Message, word) }
	switch {
	case e.InvalidThinking(): // it is about a block, not the option "thinking"
		return nil
	case missingReasoning.MatchString(e.Message):
		return []string{MissingReasoning}
	case missingSignature.MatchString(e.Message):
		return []string{MissingSignature}
	case mentions(openai.Breakpoint):
		return []string{openai.Breakpoint}
	case limitTooHigh.MatchString(e.Message) && r.ReplyLimit() > 0:
		return []string{tooHigh(r.ReplyLimit())}
	case mentions(ReasoningContent):
		return []string{ReasoningContent}
	case mentions(CacheControl):
		return []string{CacheControl}
	case mentions(MaxCompletionTokens) && r.Options[MaxTokens] != nil:
		return []string{MaxTokens}
	}
	for _, name := range OptionalFields {
		if !slices.Contains(keep, name) && mentions(strings.TrimPrefix(name, "reasoning_")) {
			names = append(names, name)
		}
	}
	return names
}
