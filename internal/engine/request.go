package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// Request is a chat request.
type Request struct {
	Model    string
	Messages []chat.Message
	Tools    json.RawMessage
	Options  Options
}

// Options are a request's other fields, by the engine's names for them.
type Options map[string]any

// With returns o with more, which wins. It leaves o untouched.
func (o Options) With(more Options) Options {
	all := make(Options, len(o)+len(more))
	maps.Copy(all, o)
	maps.Copy(all, more)
	return all
}

// Media returns how many pictures and sounds r holds.
func (r Request) Media() (n int) {
	for i := range r.Messages {
		n += len(r.Messages[i].Media)
	}
	return n
}

// Body returns the request as the engine gets it.
func (r Request) Body() []byte {
	body := r.Options.With(Options{"messages": openai.NewMessages(r.Messages)})
	if r.Model != "" {
		body["model"] = r.Model
	}
	if len(r.Tools) > 0 {
		body["tools"] = r.Tools
	}
	return encode(body)
}

// encode is json.Marshal for values that always encode, without the escapes that only HTML needs.
func encode(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return out.Bytes()
}

// Render returns the prompt that the engine's template makes of r, without its media.
func (c *Client) Render(ctx context.Context, r Request) (string, error) {
	if r.Media() > 0 {
		r.Messages = slices.Clone(r.Messages)
		for i := range r.Messages {
			m := &r.Messages[i]
			m.Text, m.Media = strings.Replace(m.Text, chat.MediaMark, "", len(m.Media)), nil
		}
	}
	var answer struct{ Prompt string }
	err := c.call(ctx, "/apply-template", r.Body(), &answer)
	return answer.Prompt, err
}

// Embed returns a vector for each text. The engine must run an embedding model.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	var answer struct {
		Data []struct{ Embedding []float32 }
	}
	err := c.call(ctx, "/v1/embeddings", encode(Options{"model": c.named(), "input": texts}), &answer)
	var vectors [][]float32
	for _, one := range answer.Data {
		vectors = append(vectors, one.Embedding)
	}
	return vectors, err
}

// Count returns the number that the engine will report as r's prompt_tokens, less what it charges for media.
// For an engine other than llama-server it is an estimate.
func (c *Client) Count(ctx context.Context, r Request) (int, error) {
	if _, isOther := c.known(r.Model); isOther {
		return c.estimate(r), nil
	}
	prompt, err := c.Render(ctx, r)
	if err != nil {
		return 0, err
	}
	return c.CountPrompt(ctx, r.Model, prompt)
}

// CountPrompt returns the tokens in a rendered prompt, with the one that the engine puts first.
func (c *Client) CountPrompt(ctx context.Context, model, prompt string) (int, error) {
	return c.tokenize(ctx, Options{"model": model, "content": prompt, "add_special": true})
}

// CountText returns the tokens in text alone.
func (c *Client) CountText(ctx context.Context, model, text string) (int, error) {
	if _, isOther := c.known(model); isOther {
		return c.Estimate(text), nil
	}
	return c.tokenize(ctx, Options{"model": model, "content": text})
}

func (c *Client) tokenize(ctx context.Context, body Options) (int, error) {
	var answer struct{ Tokens json.RawMessage }
	if err := c.call(ctx, "/tokenize", encode(body), &answer); err != nil || !bytes.ContainsAny(answer.Tokens, "0123456789") {
		return 0, err
	}
	return bytes.Count(answer.Tokens, []byte(",")) + 1, nil
}
