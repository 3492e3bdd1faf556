package backend

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Helpers for Backend.Ignored. Engines accept most unknown fields silently, so Précis must tell the client.

// hostedOptions are the options of Chat Completions that only a hosted service follows.
var hostedOptions = []string{
	"audio", "metadata", "modalities", "moderation", "prediction", "prompt_cache_options", "prompt_cache_retention",
	"service_tier", "store", "verbosity", "web_search_options",
}

// Requested returns those of the named options by which r asks for something: it has them, and not at their default.
func (r Request) Requested(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if name == "parallel_tool_calls" { // the only one that is on by default
			return r.Options.Get(name).Type != gjson.False
		}
		return wire.IsIdle(r.Options.Get(name))
	})
}

// HostedOptions names the options of r that only an OpenAI-compatible service follows.
func (r Request) HostedOptions() []string { return r.Requested(hostedOptions...) }

// HostedMembers names the parts of r's options and pictures that only an OpenAI-compatible service follows.
func (r Request) HostedMembers() (names []string) {
	if r.Options.Get("response_format").Get("json_schema.description").Str != "" {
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
