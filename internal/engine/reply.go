package engine

import (
	"cmp"
	"encoding/json"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire"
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
			Stored int `json:"cache_write_tokens"` // OpenRouter's
		} `json:"prompt_tokens_details"`
		Hits int `json:"prompt_cache_hit_tokens"` // DeepSeek's name for the cached ones
	} `json:"usage"`
	Timings struct {
		Cached   int     `json:"cache_n"`
		PromptMS float64 `json:"prompt_ms"`
		ReplyMS  float64 `json:"predicted_ms"`
	} `json:"timings"`
	Progress *struct{ Total, Cache, Processed int } `json:"prompt_progress"`
}

type piece struct {
	Content   string            `json:"content"`
	Reasoning string            `json:"reasoning_content"`
	Thinking  string            `json:"reasoning"` // other engines' name for it
	Details   []json.RawMessage `json:"reasoning_details"`
	Calls     []struct {
		Index *int `json:"index"`
		openai.Call
	} `json:"tool_calls"`
}

// reply gathers chunks into a message.
type reply struct {
	emit            func(Delta)
	text, reasoning strings.Builder
	calls           []growingCall
	usage           *chat.Usage
	finish          string
	details         []json.RawMessage
	paid            bool          // it comes from a hosted service
	taken           *chat.Message // stands for all of the above, if the reply came in another API's shape

	// What the engine read of the prompt in requests of their own. It would else pass for cached.
	ahead   int
	aheadMS float64
}

// growingCall is a tool call whose arguments are still arriving.
type growingCall struct {
	id, name  string
	extra     string
	arguments []byte
}

func (r *reply) add(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return noEngine(err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return refusal(0, data, nil, r.paid)
	}
	if c.Usage != nil {
		r.usage = c.usage()
		r.usage.Cached = max(r.usage.Cached-r.ahead, 0)
		r.usage.PromptMS += r.aheadMS
	}
	var delta Delta
	if p := c.Progress; p != nil {
		delta.Progress = r.progress(p.Processed-p.Cache, p.Total-p.Cache)
	}
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue // a proxied client may ask for several, and the first is the one that is kept
		}
		p := cmp.Or(choice.Delta, choice.Message, &piece{})
		delta.Text = p.Content
		delta.Reasoning = cmp.Or(p.Reasoning, p.Thinking)
		r.text.WriteString(delta.Text)
		r.reasoning.WriteString(delta.Reasoning)
		r.addCalls(p, choice.Delta != nil)
		r.details = addDetails(r.details, p.Details)
		r.finish = cmp.Or(choice.Finish, r.finish)
	}
	if delta != (Delta{}) {
		r.emit(delta)
	}
	return nil
}

// progress adds to one request's what has been read ahead of it.
func (r *reply) progress(read, total int) *Progress {
	return &Progress{Read: r.ahead + read, Total: r.ahead + total}
}

func (c *chunk) usage() *chat.Usage {
	return &chat.Usage{
		Prompt:   c.Usage.Prompt,
		Reply:    c.Usage.Reply,
		Cached:   max(c.Usage.Details.Cached, c.Usage.Hits, c.Timings.Cached),
		Stored:   c.Usage.Details.Stored,
		PromptMS: c.Timings.PromptMS,
		ReplyMS:  c.Timings.ReplyMS,
	}
}

func (r *reply) addCalls(p *piece, streamed bool) {
	for _, part := range p.Calls {
		i := r.placeOf(part.Index, part.ID, streamed)
		if i < 0 || i >= maxCalls {
			continue
		}
		for len(r.calls) <= i {
			r.calls = append(r.calls, growingCall{})
		}
		call := &r.calls[i]
		call.id = cmp.Or(part.ID, call.id)
		call.name = cmp.Or(part.Function.Name, call.name)
		call.arguments = append(call.arguments, part.Function.Arguments...)
		if len(part.Extra) > 0 && part.Extra[0] == '{' {
			call.extra = string(part.Extra)
		}
	}
}

// placeOf returns the index of the call that a piece is part of. A whole answer gives none, and neither does Gemini.
func (r *reply) placeOf(index *int, id string, streamed bool) int {
	last := len(r.calls) - 1
	switch {
	case index != nil && *index == 0 && last >= 0 && id != "" && r.calls[0].id != "" && id != r.calls[0].id:
		return last + 1 // Gemini may also give every call the index 0
	case index != nil:
		return *index
	case last >= 0 && streamed && (id == "" || id == r.calls[last].id):
		return last
	}
	return last + 1
}

// take makes m the reply.
func (r *reply) take(m chat.Message) {
	r.taken = &m
	r.usage = m.Usage
}

func (r *reply) begun() bool {
	return r.text.Len() > 0 || r.reasoning.Len() > 0 || len(r.calls) > 0 || r.taken != nil && r.usage != nil
}

func (r *reply) message() chat.Message {
	if r.taken != nil {
		return *r.taken
	}
	m := chat.Message{Role: chat.Assistant, Text: r.text.String(), Reasoning: r.reasoning.String(), Usage: r.usage}
	for _, grown := range r.calls {
		call := chat.Call{ID: grown.id, Name: grown.name, Arguments: string(grown.arguments), Extra: grown.extra}
		if call != (chat.Call{}) { // an index may have been skipped
			m.Calls = append(m.Calls, call)
		}
	}
	if r.details != nil {
		m.Details = wire.Encode(r.details)
	}
	if r.finish == "length" {
		m.Ending = chat.Cut
	}
	return m
}
