package engine

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// probe finds out how a template behaves by having the engine render small conversations.
// After an error other than a rejection, its methods do nothing.
type probe struct {
	ctx   context.Context
	site  *site
	model string
	err   error
}

const (
	probeReasoning = "pondering"
	probeQuestion  = "wondering"
	shortCallID    = "a1b2c3d4e" // Mistral's templates refuse any but nine letters and digits
	longCallID     = "call_with_a_long_id"
	probeTools     = `[{"type":"function","function":` +
		`{"name":"f","description":"f","parameters":{"type":"object","properties":{}}}}]`

	// usualMarkup is asked about even if the template does not show it.
	usualMarkup = " <s> </s> <bos> <eos> <pad> <unk> <think> </think> [INST] [/INST] "
	// mostMarkup bounds the requests that a strange template can cause.
	mostMarkup = 500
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

func (p *probe) template(props props) (chat.Template, error) {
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

// tools adds how the template treats calls. Only the sum for a call and its observation can be measured,
// since strict templates refuse one without the other.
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

// earlySwitch reports whether the thinking switch shows before the last message, with a system prompt or without.
func (p *probe) earlySwitch() bool {
	last := chat.Message{Role: chat.User, Text: probeQuestion}
	talk := []chat.Message{{Role: chat.System, Text: "a"}, probeUser, probeReply, last}
	start := func(messages []chat.Message, thinking bool) string {
		options := Options{"chat_template_kwargs": Options{"enable_thinking": thinking}}
		before, _, _ := strings.Cut(p.renderRequest(Request{Messages: messages, Options: options}), probeQuestion)
		return before
	}
	return start(talk, true) != start(talk, false) || start(talk[1:], true) != start(talk[1:], false)
}

// controls returns the markup of the template, and of templates like it, that the engine reads as one token.
// It leaves out what is known by its form alone.
func (p *probe) controls(props props) []string {
	found := markupShape.FindAllString(props.Template+usualMarkup+props.BOS+" "+props.EOS, mostMarkup)
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(markup string) bool {
		return chat.HasControlForm(markup) || p.countText(markup) != 1
	})
}

// render returns "" for messages that the template refuses.
func (p *probe) render(tools json.RawMessage, messages ...chat.Message) string {
	return p.renderRequest(Request{Messages: messages, Tools: tools})
}

func (p *probe) renderRequest(r Request) string {
	if p.err != nil {
		return ""
	}
	r.Model = p.model
	prompt, err := p.site.render(p.ctx, r)
	p.note(err)
	return prompt
}

func (p *probe) count(tools json.RawMessage, messages ...chat.Message) int {
	return p.countText(p.render(tools, messages...))
}

func (p *probe) countText(text string) int {
	if text == "" || p.err != nil {
		return 0
	}
	tokens, err := p.site.countText(p.ctx, p.model, text)
	p.note(err)
	return tokens
}

func (p *probe) note(err error) {
	if !Rejected(err) {
		p.err = err
	}
}
