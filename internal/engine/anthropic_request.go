package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

// The limit of a reply for which none was asked, since the service demands one.
const (
	usualLongestReply = 32_000
	safeLongestReply  = 8192 // for a model that the service does not describe
)

// bindingBeta lets a request say that thoughts which no longer fit their history are to be dropped.
const bindingBeta = "thinking-binding-controls-2026-08-01"

// goOn is asked in place of continuing a reply, which today's models refuse to do.
var goOn = chat.Message{Role: chat.User, Text: "Go on from exactly where you stopped, and repeat nothing."}

// anthropicRequest returns the body and the headers that carry r.
func (s *site) anthropicRequest(ctx context.Context, d description, r Request) (Options, http.Header) {
	refused := s.refusedBy(r.Model)
	request := anthropic.Request{
		Messages:   append(slices.Clip(r.Messages), inWords(r)...),
		Tools:      r.Tools,
		Native:     r.Native,
		Members:    anthropicMembers(d, r, refused),
		Mark:       r.Caching.mark(),
		Billed:     s.login(ctx) != nil,
		NoThoughts: r.noThoughts,
	}
	if !refused.has(cacheMarks) {
		request.Marks = r.marks()
	}
	header := http.Header{}
	if r.Native != nil {
		maps.Copy(header, r.Native.Header)
	}
	if r.staleThoughts && !refused.has(blockBinding) && dropStaleThoughts(request.Members) {
		betas := slices.Concat(header.Values("Anthropic-Beta"), []string{bindingBeta})
		header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return request.Body(), header
}

// inWords returns the messages that ask for what this API has no member for.
func inWords(r Request) []chat.Message {
	switch last := len(r.Messages) - 1; {
	case r.Native != nil:
	case last >= 0 && r.Messages[last].Role == chat.Assistant:
		return []chat.Message{goOn}
	case wantsAnyObject(r):
		return []chat.Message{askForObject}
	}
	return nil
}

func anthropicMembers(d description, r Request, refused fields) Options {
	members := Options{}
	if r.Native == nil {
		members = anthropic.MembersFor(r.Options, r.Tools != nil)
		refused.removeFrom(members, nil)
	} else {
		for name, value := range r.Native.Members {
			members[name] = value
		}
		if r.Options["tool_choice"] == "none" {
			members["tool_choice"] = Options{"type": "none"}
		}
	}
	members["model"] = r.Model
	switch limit := gjson.ParseBytes(encode(members["max_tokens"])); {
	case limit.Type == gjson.Null:
		members["max_tokens"] = min(cmp.Or(d.longestReply, safeLongestReply), usualLongestReply)
	case d.longestReply > 0 && limit.Int() > d.longestReply:
		members["max_tokens"] = d.longestReply
	}
	return members
}

// dropStaleThoughts has the service drop, and not refuse, the thoughts that an edit of ours has made stale.
// It reports false if there is no thinking to say that in.
func dropStaleThoughts(members Options) bool {
	thinking := []byte(`{"type":"adaptive"}`) // what a model that thinks unasked does
	if members["thinking"] != nil {
		thinking = encode(members["thinking"])
	}
	if gjson.GetBytes(thinking, "type").Str == "disabled" {
		return false
	}
	thinking, _ = sjson.SetBytes(thinking, blockBinding+".prefix_mismatch_behavior", "drop_block") // the path is valid
	members["thinking"] = json.RawMessage(thinking)
	return true
}
