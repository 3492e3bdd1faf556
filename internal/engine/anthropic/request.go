package anthropic

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/anthropic"
)

// The max_tokens for a request that sets none, since the service requires it.
const (
	defaultMaxTokens = 32_000
	safeMaxTokens    = 8192 // for a model that the service does not describe
)

// bindingBeta is the beta feature that allows the option block_binding.
const bindingBeta = "thinking-binding-controls-2026-08-01"

// These ask in words for what the API has no option for.
const (
	// Current models refuse to continue a prefilled reply.
	continueInstruction = "Go on from exactly where you stopped, and repeat nothing."
	// The API's schemas cannot allow arbitrary members, as the response_format json_object does.
	objectInstruction = "Reply with one JSON object, and no other text or code fence."
)

// original returns the request of a proxy client of this API as it was sent, or nil.
func original(r backend.Request) *api.Native {
	native, _ := r.Passthrough.Original.(*api.Native)
	return native
}

// passthrough returns the original, adjusted for this request, or nil.
func passthrough(r backend.Request) *api.Native {
	if original(r) == nil {
		return nil
	}
	native := *original(r)
	if r.Passthrough.Defers {
		native.Tools = api.OnlyDeclared(native.Tools, r.Tools)
	}
	for e := range chat.NewestMessages(r.Passthrough.History) {
		if e.Message.Role == chat.Tool {
			native.Loaded = append(native.Loaded, api.LoadedBy(e.Message)...)
		}
	}
	if tokens := r.Passthrough.SideTokens; tokens > 0 {
		return native.ForQuestion(tokens)
	}
	return &native
}

// translate returns the body and the headers of r in this API.
func translate(model backend.Description, r backend.Request, rejected backend.Rejected) (backend.Options, http.Header) {
	native := passthrough(r)
	request := api.Request{
		Messages:   r.Messages,
		Tools:      r.Tools,
		Native:     native,
		Members:    members(model, r, native, rejected),
		Mark:       r.Caching.Mark(),
		NoThoughts: rejected[anyThinking],
	}
	if text := instruction(r); text != "" {
		request.Messages = append(slices.Clip(r.Messages), chat.Message{Role: chat.User, Text: text})
	}
	if !rejected[backend.CacheControl] {
		request.Marks = r.CacheMarks()
	}
	header := http.Header{}
	if native != nil {
		maps.Copy(header, native.Header)
	}
	if rejected[staleThinking] && !rejected[blockBinding] && dropStaleThinking(request.Members) {
		betas := slices.Concat(header.Values("Anthropic-Beta"), []string{bindingBeta})
		header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return request.Body(), header
}

// instruction returns the text of a message to add to r, or "".
func instruction(r backend.Request) string {
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == chat.Assistant && original(r) == nil {
		return continueInstruction
	}
	return formatInstruction(r)
}

func formatInstruction(r backend.Request) string {
	if original(r) == nil && r.WantsAnyObject() {
		return objectInstruction
	}
	return ""
}

// members returns the members of the body, other than the prompt.
func members(
	model backend.Description, r backend.Request, native *api.Native, rejected backend.Rejected,
) backend.Options {
	all := backend.Options{}
	if native == nil {
		all = api.MembersFor(r.Options, r.Tools != nil)
		rejected.RemoveFrom(all, nil)
	} else {
		for name, value := range native.Members {
			all[name] = value
		}
		if r.Options["tool_choice"] == "none" && all.Get("tool_choice").Get("type").Str != "none" {
			all["tool_choice"] = backend.Options{"type": "none"}
		}
	}
	all["model"] = r.Model
	switch limit := all.Get("max_tokens"); {
	case limit.Type == gjson.Null:
		all["max_tokens"] = min(cmp.Or(model.MaxOutput, safeMaxTokens), defaultMaxTokens)
	case model.MaxOutput > 0 && limit.Int() > model.MaxOutput:
		all["max_tokens"] = model.MaxOutput
	}
	return all
}

// dropStaleThinking sets the option that has the service drop stale thinking blocks, rather than reject the request.
// It reports false for a kind of thinking that has no place for that option, such as disabled and between_tools.
func dropStaleThinking(members backend.Options) bool {
	thinking := `{"type":"adaptive"}` // the default of a model that thinks without being asked
	if members["thinking"] != nil {
		thinking = members.Get("thinking").Raw
	}
	if kind := gjson.Get(thinking, "type").Str; kind != "adaptive" && kind != "enabled" {
		return false
	}
	thinking, _ = sjson.Set(thinking, blockBinding+".prefix_mismatch_behavior", "drop_block") // the path is valid
	members["thinking"] = json.RawMessage(thinking)
	return true
}

// Ignored implements backend.Backend.
func (s *Service) Ignored(_ backend.Description, r backend.Request) []string {
	if original(r) != nil {
		return nil
	}
	rejected := s.rejections.Of(r.Model)
	options := api.Untranslated(gjson.ParseBytes(r.Options.Encode()))
	for _, name := range []string{"temperature", "top_p", "top_k", "reasoning_effort"} {
		if rejected[name] {
			options = append(options, name)
		}
	}
	if rejected["thinking"] {
		options = append(options, "reasoning_effort")
	}
	if r.Tools == nil && r.Options.Get("tool_choice").Str != "none" {
		options = append(options, "tool_choice")
	}
	return slices.Concat(r.Requested(options...), r.HostedMembers(), api.Unwritten(r.Messages, r.Tools))
}
