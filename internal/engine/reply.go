package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
)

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
	Calls     []callPiece       `json:"tool_calls"`
}

// reply gathers chunks into a message.
type reply struct {
	emit            func(Delta)
	text, reasoning strings.Builder
	calls           growingCalls
	usage           *chat.Usage
	finish          string
	details         growingDetails
	paid            bool          // it comes from a hosted service
	taken           *chat.Message // stands for all of the above, if the reply came in another API's shape

	// What the engine read of the prompt in requests of their own. It would else pass for cached.
	ahead   int
	aheadMS float64
}

// add takes an event, and returns it with its calls numbered in order from 0, as clients expect.
func (r *reply) add(data []byte) ([]byte, error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, noEngine(err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return nil, refusal(0, data, nil, r.paid)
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
	for i, choice := range c.Choices {
		if choice.Index != 0 {
			continue // a proxied client may ask for several, and the first is the one that is kept
		}
		p := cmp.Or(choice.Delta, choice.Message, &piece{})
		delta.Text = p.Content
		delta.Reasoning = cmp.Or(p.Reasoning, p.Thinking)
		r.text.WriteString(delta.Text)
		r.reasoning.WriteString(delta.Reasoning)
		data = r.addCalls(data, i, p.Calls, choice.Delta != nil)
		r.details.add(p.Details)
		r.finish = cmp.Or(choice.Finish, r.finish)
	}
	if delta != (Delta{}) {
		r.emit(delta)
	}
	return data, nil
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

// addCalls takes the pieces in one choice of an event, and returns the event with the index of each put right.
func (r *reply) addCalls(event []byte, choice int, pieces []callPiece, streamed bool) []byte {
	for i, piece := range pieces {
		place := r.calls.add(piece, streamed)
		path := fmt.Sprintf("choices.%d.delta.tool_calls.%d.index", choice, i)
		if streamed && i < maxCalls && gjson.GetBytes(event, path).Raw != strconv.Itoa(place) {
			event, _ = sjson.SetBytes(event, path, place) // the path is valid
		}
	}
	return event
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
	m.Calls = r.calls.whole()
	m.Details = r.details.whole()
	if r.finish == "length" {
		m.Ending = chat.Cut
	}
	return m
}
