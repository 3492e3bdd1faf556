package engine

import (
	"cmp"
	"encoding/json"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// maxCalls bounds the tool calls in one reply.
const maxCalls = 1024

// chunk is one event of a stream, or a whole answer.
type chunk struct {
	Error   json.RawMessage `json:"error"`
	Choices []struct {
		Index   int    `json:"index"`
		Delta   *piece `json:"delta"`
		Message *piece `json:"message"`
		Finish  string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt  int `json:"prompt_tokens"`
		Reply   int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Timings struct {
		Cached   int     `json:"cache_n"`
		PromptMS float64 `json:"prompt_ms"`
		ReplyMS  float64 `json:"predicted_ms"`
	} `json:"timings"`
	Progress *struct{ Total, Cache, Processed int } `json:"prompt_progress"`
}

type piece struct {
	Content   string `json:"content"`
	Reasoning string `json:"reasoning_content"`
	Thinking  string `json:"reasoning"` // other engines' name for it
	Calls     []struct {
		Index *int `json:"index"`
		openai.Call
	} `json:"tool_calls"`
}

// reply gathers chunks into a message.
type reply struct {
	emit            func(Delta)
	text, reasoning strings.Builder
	calls           []chat.Call
	arguments       [][]byte
	usage           *chat.Usage
	finish          string
}

func (r *reply) add(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return notLlama(err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return refusal(0, data, nil)
	}
	var delta Delta
	if p := c.Progress; p != nil {
		delta.Progress = &Progress{Read: p.Processed - p.Cache, Total: p.Total - p.Cache}
	}
	if u := c.Usage; u != nil {
		r.usage = &chat.Usage{
			Prompt: u.Prompt, Reply: u.Reply, Cached: max(u.Details.Cached, c.Timings.Cached),
			PromptMS: c.Timings.PromptMS, ReplyMS: c.Timings.ReplyMS,
		}
	}
	for _, choice := range c.Choices {
		if p := cmp.Or(choice.Delta, choice.Message, &piece{}); choice.Index == 0 {
			p.Reasoning = cmp.Or(p.Reasoning, p.Thinking)
			r.addPiece(p)
			r.finish = cmp.Or(choice.Finish, r.finish)
			delta.Text, delta.Reasoning = p.Content, p.Reasoning
		}
	}
	if delta != (Delta{}) {
		r.emit(delta)
	}
	return nil
}

func (r *reply) addPiece(p *piece) {
	r.text.WriteString(p.Content)
	r.reasoning.WriteString(p.Reasoning)
	for i, part := range p.Calls {
		if part.Index != nil {
			i = *part.Index
		}
		if i < 0 || i >= maxCalls {
			continue
		}
		for len(r.calls) <= i {
			r.calls, r.arguments = append(r.calls, chat.Call{}), append(r.arguments, nil)
		}
		r.calls[i].ID, r.calls[i].Name = cmp.Or(part.ID, r.calls[i].ID), cmp.Or(part.Function.Name, r.calls[i].Name)
		r.arguments[i] = append(r.arguments[i], part.Function.Arguments...)
	}
}

func (r *reply) begun() bool { return r.text.Len()+r.reasoning.Len()+len(r.calls) > 0 }

func (r *reply) message() chat.Message {
	m := chat.Message{Role: chat.Assistant, Text: r.text.String(), Reasoning: r.reasoning.String(), Usage: r.usage}
	for i, call := range r.calls {
		if call.Arguments = string(r.arguments[i]); call != (chat.Call{}) {
			m.Calls = append(m.Calls, call)
		}
	}
	if r.finish == "length" {
		m.Ending = chat.Cut
	}
	return m
}
