package main

import (
	"encoding/json"
	"net/http"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/responses"
)

// standIn is a hosted service that runs here, with a client of its own API that uses its cache.
type standIn struct {
	url    string   // for a client
	engine string   // for Précis
	flags  []string // that Précis needs for it
	route  chat.Route
	header http.Header
	body   func(history []chat.Message) object
	play   func(*playback)
	bill   func() float64
}

// service names a stand-in, and starts a fresh one.
type service struct {
	name  string
	start func(lab.Owner) standIn
}

var services = []service{{"Claude", startClaude}, {"OpenAI", startOpenAI}}

// playback answers the first request for a step with the recorded reply, and any other with the filler.
type playback struct {
	reply   chat.Message
	prompts chan string // has that first request
}

func (p *playback) answer(body string, limit int64) (text string, calls []lab.Call) {
	if limit != stepTokens || len(p.prompts) > 0 {
		return filler, nil
	}
	p.prompts <- body
	for _, call := range p.reply.Calls {
		calls = append(calls, lab.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return p.reply.Text, calls
}

func startClaude(owner lab.Owner) standIn {
	claude := lab.NewClaude(owner)
	return standIn{
		url: claude.URL, engine: claude.URL, route: chat.Messages, bill: claude.Bill,
		flags:  []string{"--model", lab.ClaudeModel, "--engine-key", lab.ClaudeKey},
		header: http.Header{"X-Api-Key": {lab.ClaudeKey}, "Anthropic-Version": {anthropic.Version}},
		body: func(history []chat.Message) object {
			return anthropic.Request{
				Messages: history,
				Tools:    shellTool,
				Members:  object{"model": lab.ClaudeModel, "max_tokens": stepTokens},
				Marks:    []int{0, len(history) - 1},
				Mark:     json.RawMessage(`{"type":"ephemeral"}`),
			}.Body()
		},
		play: func(p *playback) {
			claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply {
				text, calls := p.answer(r.Body.Raw, r.Body.Get("max_tokens").Int())
				return lab.ClaudeReply{Text: text, Calls: calls}
			})
		},
	}
}

// startOpenAI has a client that marks nothing, since that service caches every prompt to its end.
func startOpenAI(owner lab.Owner) standIn {
	openAI := lab.NewOpenAI(owner)
	return standIn{
		url: openAI.Host, engine: openAI.URL, route: chat.Responses, bill: openAI.Bill,
		flags:  []string{"--model", lab.OpenAIModel, "--engine-key", lab.OpenAIKey, "--window", "200000"},
		header: http.Header{"Authorization": {"Bearer " + lab.OpenAIKey}},
		body: func(history []chat.Message) object {
			members := object{"model": lab.OpenAIModel, "max_output_tokens": stepTokens, "store": false}
			return responses.Request{Messages: history, Tools: shellTool, Members: members}.Body()
		},
		play: func(p *playback) {
			openAI.Answer(func(r lab.OpenAIRequest) lab.OpenAIReply {
				text, calls := p.answer(r.Body.Raw, r.Body.Get("max_output_tokens").Int())
				return lab.OpenAIReply{Text: text, Calls: calls}
			})
		},
	}
}
