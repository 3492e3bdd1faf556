package engine

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
)

// An engine takes most fields that it does not know without a word, so it is Précis that must tell the client.

// serviceOptions are those of Chat Completions that only a service follows.
var serviceOptions = []string{
	"audio", "metadata", "modalities", "moderation", "prediction", "prompt_cache_options", "prompt_cache_retention",
	"service_tier", "store", "verbosity", "web_search_options",
}

// ollamaOptions are all that Ollama reads (ChatCompletionRequest in its openai/openai.go), or is told in another way.
var ollamaOptions = []string{
	"frequency_penalty", "logprobs", oldLimit, newLimit, "presence_penalty", "reasoning", "reasoning_effort",
	"response_format", "seed", "stop", "stream", "temperature", "top_logprobs", "top_p",
}

// Ignored names, sorted, the options of r that the engine does not get or is known to pass over, and as "option.member"
// the parts of others. It asks the engine nothing, and goes by what has been learned so far; m may be the zero value.
func (c *Client) Ignored(m chat.Model, r Request) []string {
	s, err := c.locate()
	maker := Maker("")
	if err == nil {
		maker = s.knownMaker()
	}
	if maker == "" || maker == Anthropic && r.Native != nil {
		return nil
	}
	asked := gjson.ParseBytes(encode(r.Options))
	var names []string
	d, isOther := s.other(r.Model)
	switch {
	case maker == Anthropic:
		names = ignoredByAnthropic(r, asked, s.refusedBy(r.Model))
	case isOther:
		names = s.ignoredByOther(d, r)
	default:
		names = s.ignoredByLlamaServer(m, r, asked)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return isIdle(name, asked) })
	if maker != Hosted {
		names = append(names, serviceMembers(r, asked)...)
	}
	if !isOther && mayCall(r) && hasSchema(asked) { // llama-server's grammar then allows no call
		names = append(names, "tools")
	}
	if maker == Anthropic {
		names = append(names, anthropic.Unwritten(r.Messages, r.Tools)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isIdle reports whether an option asks for nothing.
func isIdle(name string, asked gjson.Result) bool {
	value := asked.Get(gjson.Escape(name))
	if name == "parallel_tool_calls" { // the one that is on unless it is turned off
		return value.Type != gjson.False
	}
	return wire.IsIdle(value)
}

func ignoredByAnthropic(r Request, asked gjson.Result, refused fields) []string {
	names := anthropic.Untranslated(asked)
	for _, name := range []string{"temperature", "top_p", "top_k", "reasoning_effort"} {
		if refused.has(name) {
			names = append(names, name)
		}
	}
	if refused.has("thinking") {
		names = append(names, "reasoning_effort")
	}
	if r.Tools == nil && asked.Get("tool_choice").Str != "none" {
		names = append(names, "tool_choice")
	}
	return names
}

func (s *site) ignoredByOther(d description, r Request) (names []string) {
	maker := s.knownMaker()
	sent := s.translate(d, r).Options
	for name := range r.Options {
		switch {
		case sent[name] == nil && name != oldLimit && name != newLimit,
			maker == Ollama && !slices.Contains(ollamaOptions, name),
			maker != Hosted && slices.Contains(serviceOptions, name):
			names = append(names, name)
		}
	}
	return names
}

func (s *site) ignoredByLlamaServer(m chat.Model, r Request, asked gjson.Result) []string {
	names := slices.Clone(serviceOptions)
	if known, found := s.models.Get(m.ID); found && !known.takesEffort && asked.Get("reasoning_effort").Str != "none" {
		names = append(names, "reasoning_effort")
	}
	if wantsAnyObject(r) && mayCall(r) {
		names = append(names, "response_format")
	}
	return names
}

// serviceMembers names the parts of a request's options and pictures that only an OpenAI-compatible service follows.
func serviceMembers(r Request, asked gjson.Result) (names []string) {
	if asked.Get("response_format.json_schema.description").Str != "" {
		names = append(names, "response_format.description")
	}
	hasDetail := func(part json.RawMessage) bool {
		return bytes.Contains(part, []byte(`"detail"`)) && !wire.IsIdle(gjson.GetBytes(part, "image_url.detail"))
	}
	if slices.ContainsFunc(r.Messages, func(m chat.Message) bool { return slices.ContainsFunc(m.Media, hasDetail) }) {
		names = append(names, "content.detail")
	}
	return names
}
