package engine

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Services refuse fields that others take, and that differs by model. A refusal costs nothing and names the field, so
// it is learned, and the request is sent again without.

// What a model may refuse, besides an option.
const (
	cacheMarks   = "cache_control"
	oldReasoning = "reasoning_content"
	blockBinding = "block_binding"
	oldLimit     = "max_tokens"   // OpenAI's reasoning models want newLimit in its place
	noReasoning  = "no reasoning" // a reply with calls that comes back without any
)

const newLimit = "max_completion_tokens"

// droppable are the options that a request can do without.
var droppable = []string{
	"temperature", "top_p", "top_k", "stream_options", "parallel_tool_calls", "reasoning_effort", "thinking",
}

// fields are those that one model has refused. A value does not change once it is kept.
type fields map[string]bool

func (f fields) has(name string) bool { return f[name] }

// removeFrom takes them out of options, but for those that the client gave. It is to hear of their refusal.
func (f fields) removeFrom(options Options, given []string) {
	for name := range f {
		if !slices.Contains(given, name) {
			delete(options, name)
		}
	}
	if config, isOurs := options["output_config"].(map[string]any); isOurs && f.has("reasoning_effort") {
		delete(config, "effort") // Anthropic's name for it
	}
}

// insisted returns the options whose refusal the client is to hear. An effort of none that stands for another API's
// switch is not among them, since a model that never thinks refuses it.
func (r Request) insisted() []string {
	return slices.DeleteFunc(slices.Clone(r.Given), func(name string) bool {
		return name == "reasoning_effort" && r.Options[name] == "none"
	})
}

func (s *site) refusedBy(model string) fields {
	refused, _ := s.refused.Get(model)
	return refused
}

var (
	badThought    = regexp.MustCompile("(?i)signature.*thinking|thinking.*(signature|cannot be modified|bound to)")
	wantsThoughts = regexp.MustCompile(`(?i)reasoning_content.*(passed back|is missing)|missing.*reasoning_content`)
)

// learnFrom notes what a refusal names, and reports whether the call would now go out otherwise.
// Known is what had been refused when it last went out.
func (s *site) learnFrom(r *Refusal, call *Call, known fields) bool {
	isAboutTheRequest := r.Status == http.StatusBadRequest || r.Status == http.StatusUnprocessableEntity
	if !r.Paid || !isAboutTheRequest || r.overflow() {
		return false
	}
	for _, name := range s.suspects(r.Message, call.Request) {
		if !known.has(name) {
			refused := fields{name: true}
			maps.Copy(refused, s.refusedBy(call.Model))
			s.refused.Add(call.Model, refused)
			return true
		}
	}
	return s.knownMaker() == Anthropic && badThought.MatchString(r.Message) && s.mendThoughts(call)
}

// mendThoughts takes the next step for a call whose thoughts were refused, and reports whether there is one.
// Newer models bind a thought to all that came before it, so an edit makes the later ones stale. Saying so changes the
// request's thinking, and so voids its cache: it is said only for the conversation that needs it.
func (s *site) mendThoughts(call *Call) bool {
	switch {
	case !call.staleThoughts:
		call.staleThoughts = true
		s.stale.Add(call.Owner, struct{}{})
	case !call.noThoughts: // as those of another account
		call.noThoughts = true
	default:
		return false
	}
	return true
}

// suspects returns the things of ours in r that a refusal's message may be about.
func (s *site) suspects(message string, r Request) (names []string) {
	says := func(word string) bool { return strings.Contains(message, word) }
	isAnthropic := s.knownMaker() == Anthropic
	switch {
	case badThought.MatchString(message): // which may advise block_binding, and does not refuse it
		return nil
	case says(blockBinding), says(bindingBeta):
		return []string{blockBinding}
	case wantsThoughts.MatchString(message):
		return []string{noReasoning}
	case says(oldReasoning):
		return []string{oldReasoning}
	case says(cacheMarks):
		return []string{cacheMarks}
	case says(newLimit) && r.Options[oldLimit] != nil:
		return []string{oldLimit}
	case isAnthropic && r.Native != nil:
		return nil
	}
	for _, name := range droppable {
		isOurs := isAnthropic || !slices.Contains(r.insisted(), name)
		if isOurs && says(strings.TrimPrefix(name, "reasoning_")) {
			names = append(names, name)
		}
	}
	return names
}
