package llamacpp

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// probe finds out how a template behaves by having the engine render small conversations.
// After an error other than a rejection, its methods do nothing.
type probe struct {
	ctx    context.Context
	server *Server
	model  string
	err    error
}

const (
	probeReasoning = "pondering"
	probeQuestion  = "wondering"
	shortCallID    = "a1b2c3d4e" // Mistral's templates refuse any but nine letters and digits
	longCallID     = "call_with_a_long_id"
	probeTools     = `[{"type":"function","function":` +
		`{"name":"f","description":"f","parameters":{"type":"object","properties":{}}}}]`

	// commonMarkup is checked even if the template does not contain it.
	commonMarkup = " <s> </s> <bos> <eos> <pad> <unk> <think> </think> [INST] [/INST] "
	// maxMarkup bounds the requests that a strange template can cause.
	maxMarkup = 500
)

var (
	probeUser   = chat.Message{Role: chat.User, Text: "a"}
	probeReply  = chat.Message{Role: chat.Assistant, Text: "a"}
	markupShape = regexp.MustCompile(`<[^<>\s'"]{1,40}>|\[/?[A-Z_]{2,40}\]`)
)

// probeTurn returns a request, a tool call and its observation.
func probeTurn(id, reasoning string) []chat.Message {
	return []chat.Message{
		probeUser,
		{Role: chat.Assistant, Reasoning: reasoning, Calls: []chat.Call{{ID: id, Name: "f", Arguments: "{}"}}},
		{Role: chat.Tool, CallID: id, Text: "a"},
	}
}

func (s *Server) probeTemplate(ctx context.Context, model string, props Props) (chat.Template, error) {
	p := &probe{ctx: ctx, server: s, model: model}
	t := chat.Template{Tools: props.Caps.Tools && props.Caps.Calls, ParallelCalls: props.Caps.ParallelCalls}

	twoMessages := p.count(nil, probeUser, probeReply, probeUser) - p.count(nil, probeUser)
	t.PerMessage = max((twoMessages-1)/2, 1) // less their texts of one token each, rounded up
	t.PerObservation = t.PerMessage
	t.PerCall = t.PerMessage

	thought := probeReply
	thought.Reasoning = probeReasoning
	t.OldReasoning = strings.Contains(p.render(nil, probeUser, thought, probeUser), probeReasoning)
	if t.Tools {
		p.tools(&t)
	}
	t.EarlySwitch = p.earlySwitch()
	t.Controls = p.controls(props)
	return t, p.err
}

// tools adds to t how the template renders tool calls. Only the sum for a call and its observation can be
// measured, since strict templates refuse one without the other.
func (p *probe) tools(t *chat.Template) {
	const (
		observationTags = 4 // what usually wraps an observation, beyond what wraps any message
		probeTexts      = 3 // the call's name and arguments, and the observation
	)
	tools := json.RawMessage(probeTools)
	step := p.count(tools, probeTurn(shortCallID, "")...) - p.count(tools, probeUser)
	evenShare := step / 3 // of the reply, its call and the observation
	t.PerObservation = max(min(t.PerMessage+observationTags, evenShare), 1)
	t.PerCall = max(step-t.PerMessage-t.PerObservation-probeTexts, 0)
	t.ShortIDs = p.render(tools, probeTurn(longCallID, "")...) == ""
	t.LiveReasoning = strings.Contains(p.render(tools, probeTurn(shortCallID, probeReasoning)...), probeReasoning)
}

// earlySwitch reports whether enable_thinking changes the prompt before the last message, with a system prompt or
// without.
func (p *probe) earlySwitch() bool {
	last := chat.Message{Role: chat.User, Text: probeQuestion}
	messages := []chat.Message{{Role: chat.System, Text: "a"}, probeUser, probeReply, last}
	start := func(messages []chat.Message, thinking bool) string {
		options := backend.Options{"chat_template_kwargs": backend.Options{"enable_thinking": thinking}}
		before, _, _ := strings.Cut(p.renderRequest(backend.Request{Messages: messages, Options: options}), probeQuestion)
		return before
	}
	return start(messages, true) != start(messages, false) || start(messages[1:], true) != start(messages[1:], false)
}

// controls returns the control tokens: the markup in this template, or in common ones, that the engine reads as one
// token. It leaves out those that chat.HasControlForm recognises.
func (p *probe) controls(props Props) []string {
	found := markupShape.FindAllString(props.Template+commonMarkup+props.BOS+" "+props.EOS, maxMarkup)
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(markup string) bool {
		return chat.HasControlForm(markup) || p.countText(markup) != 1
	})
}

// render returns "" for messages that the template rejects.
func (p *probe) render(tools json.RawMessage, messages ...chat.Message) string {
	return p.renderRequest(backend.Request{Messages: messages, Tools: tools})
}

func (p *probe) renderRequest(r backend.Request) string {
	if p.err != nil {
		return ""
	}
	r.Model = p.model
	prompt, err := p.server.Render(p.ctx, r)
	p.keepError(err)
	return prompt
}

func (p *probe) count(tools json.RawMessage, messages ...chat.Message) int {
	return p.countText(p.render(tools, messages...))
}

func (p *probe) countText(text string) int {
	if text == "" || p.err != nil {
		return 0
	}
	tokens, err := p.server.countTokens(p.ctx, p.model, backend.Options{"content": text})
	p.keepError(err)
	return tokens
}

// keepError ignores a rejection, which only shows that the template does not allow those messages.
func (p *probe) keepError(err error) {
	if !backend.IsRejection(err) {
		p.err = err
	}
}
