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
	ctx    context.Context
	client *Client
	model  string
	err    error
}

const probeReasoning = "pondering"

var (
	probeTools  = json.RawMessage(`[{"type":"function","function":{"name":"f","description":"f","parameters":{"type":"object","properties":{}}}}]`)
	probeUser   = chat.Message{Role: chat.User, Text: "a"}
	probeReply  = chat.Message{Role: chat.Assistant, Text: "a"}
	markupShape = regexp.MustCompile(`<[^<>\s'"]{1,40}>|\[/?[A-Z_]{2,40}\]`)
)

func probeStep(id string) []chat.Message {
	return []chat.Message{
		{Role: chat.Assistant, Calls: []chat.Call{{ID: id, Name: "f", Arguments: "{}"}}},
		{Role: chat.Tool, CallID: id, Text: "a"},
	}
}

func (p *probe) template(props props) (chat.Template, error) {
	t := chat.Template{Tools: props.Caps.Tools && props.Caps.Calls, ParallelCalls: props.Caps.ParallelCalls}
	t.PerMessage = max((p.count(nil, probeUser, probeReply, probeUser)-p.count(nil, probeUser)-1)/2, 1)
	t.PerObservation, t.PerCall = t.PerMessage, t.PerMessage
	thought := probeReply
	thought.Reasoning = probeReasoning
	t.OldReasoning = strings.Contains(p.render(nil, probeUser, thought, probeUser), probeReasoning)
	if t.Tools {
		p.tools(&t)
	}
	t.Controls = p.controls(props)
	return t, p.err
}

func (p *probe) tools(t *chat.Template) {
	turn := append([]chat.Message{probeUser}, probeStep("a1b2c3d4e")...)
	step := p.count(probeTools, turn...) - p.count(probeTools, probeUser)
	t.PerObservation = max(min(t.PerMessage+4, step/3), 1)
	t.PerCall = max(step-t.PerMessage-t.PerObservation-3, 0)
	t.ShortIDs = p.render(probeTools, append([]chat.Message{probeUser}, probeStep("call_with_a_long_id")...)...) == ""
	turn[1].Reasoning = probeReasoning
	t.LiveReasoning = strings.Contains(p.render(probeTools, turn...), probeReasoning)
}

// controls returns the markup of the template, and of templates like it, that the engine reads as one token.
func (p *probe) controls(props props) []string {
	const usual = " <s> </s> <bos> <eos> <pad> <unk> <think> </think> [INST] [/INST] "
	found := markupShape.FindAllString(props.Template+usual+props.BOS+" "+props.EOS, 500)
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(markup string) bool {
		if chat.HasControlForm(markup) || p.err != nil {
			return true
		}
		n, err := p.client.CountText(p.ctx, p.model, markup)
		p.note(err)
		return n != 1
	})
}

func (p *probe) render(tools json.RawMessage, messages ...chat.Message) string {
	if p.err != nil {
		return ""
	}
	prompt, err := p.client.Render(p.ctx, Request{Model: p.model, Messages: messages, Tools: tools})
	p.note(err)
	return prompt
}

func (p *probe) count(tools json.RawMessage, messages ...chat.Message) int {
	prompt := p.render(tools, messages...)
	if prompt == "" {
		return 0
	}
	n, err := p.client.CountText(p.ctx, p.model, prompt)
	p.note(err)
	return n
}

func (p *probe) note(err error) {
	if !Rejected(err) {
		p.err = err
	}
}
