package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/wire"
	api "precis/internal/wire/openai"
)

// Complete posts a body to /v1/chat/completions, and returns the reply. With an error, it returns what had arrived.
// As the reply arrives, it goes to emit and to the exchange's Relay.
func Complete(
	ctx context.Context, conn *backend.Conn, x *backend.Exchange, body []byte, emit func(backend.Delta),
) (chat.Message, error) {
	r := &reply{emit: emit, paid: conn.Paid}
	response, err := conn.OpenReply(ctx, string(chat.Completions), body, clientHeader(x.Request))
	if err != nil {
		return r.message(), err
	}
	handle := func(event []byte) error {
		event, err := r.add(event)
		if err != nil || x.Relay == nil {
			return err
		}
		return x.Relay(event)
	}
	err = conn.ReadReply(ctx, x, response, handle, r)
	return r.message(), err
}

// chunk is one event of a stream, or an unstreamed response. Timings and Progress are llama-server's.
type chunk struct {
	Error   json.RawMessage `json:"error"`
	Choices []struct {
		Index   int      `json:"index"`
		Delta   *content `json:"delta"`
		Message *content `json:"message"`
		Finish  string   `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt  int `json:"prompt_tokens"`
		Reply   int `json:"completion_tokens"`
		Total   int `json:"total_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
			Stored int `json:"cache_write_tokens"` // OpenAI's and OpenRouter's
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

// content is a choice's delta or message.
type content struct {
	Content   string            `json:"content"`
	Refusal   string            `json:"refusal"`
	Reasoning string            `json:"reasoning_content"`
	Thinking  string            `json:"reasoning"` // other engines' name for it
	Details   []json.RawMessage `json:"reasoning_details"`
	Calls     []callDelta       `json:"tool_calls"`
}

func (c *content) size() int {
	size := len(c.Content) + len(c.Refusal) + len(cmp.Or(c.Reasoning, c.Thinking))
	for _, detail := range c.Details {
		size += len(gjson.GetBytes(detail, "text").Str) + len(gjson.GetBytes(detail, "data").Str)
	}
	for _, call := range c.Calls {
		size += len(call.Function.Arguments)
	}
	return size
}

// reply accumulates chunks into a message.
type reply struct {
	emit            func(backend.Delta)
	paid            bool
	text, reasoning strings.Builder
	calls           partialCalls
	details         partialDetails
	usage           *chat.Usage
	finish          string
	refused         bool // in words
	id, model       string
	size            int  // bytes, of its words, calls and details
	lostCalls       bool // it has more than maxCalls
}

// Ended implements backend.Gatherer.
func (r *reply) Ended() bool { return r.finish != "" }

// Size implements backend.Gatherer. A reply with too many calls counts as full.
func (r *reply) Size() int {
	if r.lostCalls {
		return backend.MaxReply
	}
	return r.size
}

// CutOff implements backend.Gatherer.
func (r *reply) CutOff() [][]byte {
	last := api.EmptyChunk(r.id, r.model, time.Now().Unix())
	last["choices"] = []wire.Object{{"index": 0, "delta": wire.Object{}, "finish_reason": "length"}}
	return [][]byte{wire.Encode(last)}
}

// add takes an event, and returns it with its tool calls numbered in order from 0, as clients expect.
func (r *reply) add(data []byte) ([]byte, error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, backend.NotAnEngine(err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return nil, backend.StreamError(chat.Completions, data, r.paid)
	}
	if r.id == "" {
		r.id, r.model = gjson.GetBytes(data, "id").Str, gjson.GetBytes(data, "model").Str
	}
	if c.Usage != nil {
		r.usage = c.usage()
	}
	var delta backend.Delta
	if p := c.Progress; p != nil {
		delta.Progress = &backend.Progress{Read: p.Processed - p.Cache, Total: p.Total - p.Cache}
	}
	for i, choice := range c.Choices {
		if choice.Index != 0 {
			continue // a proxied client may ask for several, and the first is the one that is kept
		}
		p := cmp.Or(choice.Delta, choice.Message, &content{})
		delta.Text = p.Content + p.Refusal
		r.refused = r.refused || p.Refusal != ""
		delta.Reasoning = cmp.Or(p.Reasoning, p.Thinking)
		r.text.WriteString(delta.Text)
		r.reasoning.WriteString(delta.Reasoning)
		data = r.addCalls(data, i, p.Calls, choice.Delta != nil)
		r.details.add(p.Details)
		r.size += p.size()
		r.finish = cmp.Or(choice.Finish, r.finish)
	}
	if delta != (backend.Delta{}) {
		r.emit(delta)
	}
	return data, nil
}

func (c *chunk) usage() *chat.Usage {
	return &chat.Usage{
		Prompt:   c.Usage.Prompt,
		Reply:    max(c.Usage.Reply, c.Usage.Total-c.Usage.Prompt), // Gemini and xAI have thinking only in the total
		Cached:   max(c.Usage.Details.Cached, c.Usage.Hits, c.Timings.Cached),
		Stored:   c.Usage.Details.Stored,
		PromptMS: c.Timings.PromptMS,
		ReplyMS:  c.Timings.ReplyMS,
	}
}

// addCalls takes the tool call deltas in one choice of an event, and returns the event with their indexes corrected.
func (r *reply) addCalls(event []byte, choice int, deltas []callDelta, streamed bool) []byte {
	for i, delta := range deltas {
		position := r.calls.add(delta, streamed)
		r.lostCalls = r.lostCalls || position == maxCalls
		path := fmt.Sprintf("choices.%d.delta.tool_calls.%d.index", choice, i)
		if streamed && i < maxCalls && gjson.GetBytes(event, path).Raw != strconv.Itoa(position) {
			event, _ = sjson.SetBytes(event, path, position) // the path is valid
		}
	}
	return event
}

func (r *reply) message() chat.Message {
	m := chat.Message{Role: chat.Assistant, Text: r.text.String(), Reasoning: r.reasoning.String(), Usage: r.usage}
	m.Calls = r.calls.result()
	m.Details = r.details.result()
	switch {
	case r.refused, strings.HasPrefix(r.finish, "content_filter"): // Gemini adds which filter
		m.Ending = chat.Refused
	case r.finish == "length", r.lostCalls:
		m.Ending = chat.Cut
	}
	return m
}
