package engine

import (
	"context"
	"encoding/json"
	"maps"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// Request is a chat request.
type Request struct {
	Model    string
	Messages []chat.Message
	Tools    json.RawMessage
	Options  Options

	// These matter only to a hosted service.
	Given         []string          // the options that a proxy client gave
	Native        *anthropic.Native // set for a client of Anthropic's API
	Caching       Caching
	staleThoughts bool // the service has said that an edit of ours made some stale
	noThoughts    bool // the service has refused those in the messages
}

func (r Request) wantsWhole() bool { return r.Options["stream"] == false }

// Options are a request's other fields, by the engine's names for them.
type Options map[string]any

// With returns o with more, which wins. It leaves o untouched.
func (o Options) With(more Options) Options {
	all := make(Options, len(o)+len(more))
	maps.Copy(all, o)
	maps.Copy(all, more)
	return all
}

// rename gives an option another name, unless there is one by that name already.
func (o Options) rename(from, to string) {
	if o[from] != nil && o[to] == nil {
		o[to] = o[from]
	}
	delete(o, from)
}

// Media returns how many pictures and sounds r holds.
func (r Request) Media() (n int) {
	for i := range r.Messages {
		n += len(r.Messages[i].Media)
	}
	return n
}

// Body returns the request as the engine gets it.
func (r Request) Body() []byte { return r.bodyWith(openai.NewMessages(r.Messages)) }

func (r Request) bodyWith(messages []openai.Message) []byte {
	body := r.Options.With(Options{"messages": messages})
	if r.Model != "" {
		body["model"] = r.Model
	}
	if len(r.Tools) > 0 {
		body["tools"] = r.Tools
	}
	return encode(body)
}

// Embed returns a vector for each text. The engine must run an embedding model.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	s, err := c.locate()
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data []struct{ Embedding []float32 }
	}
	if err := s.call(ctx, "/v1/embeddings", encode(Options{"model": s.Name, "input": texts}), &answer); err != nil {
		return nil, err
	}
	var vectors [][]float32
	for _, one := range answer.Data {
		vectors = append(vectors, one.Embedding)
	}
	return vectors, nil
}
