package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Count returns the number that the engine will report as r's prompt_tokens, less what it charges for media.
// For an engine other than llama-server it is an estimate.
func (c *Client) Count(ctx context.Context, r Request) (int, error) {
	s, err := c.locate()
	if err != nil {
		return 0, err
	}
	if _, isOther := s.other(r.Model); isOther {
		return s.estimate(r), nil
	}
	prompt, err := s.render(ctx, r)
	if err != nil {
		return 0, err
	}
	return s.countPrompt(ctx, r.Model, prompt)
}

// Render returns the prompt that the engine's template makes of r, without its media.
func (c *Client) Render(ctx context.Context, r Request) (string, error) {
	s, err := c.locate()
	if err != nil {
		return "", err
	}
	return s.render(ctx, r)
}

// CountPrompt returns the tokens in a rendered prompt, with the one that the engine puts first.
func (c *Client) CountPrompt(ctx context.Context, model, prompt string) (int, error) {
	s, err := c.locate()
	if err != nil {
		return 0, err
	}
	return s.countPrompt(ctx, model, prompt)
}

// CountText returns the tokens in text alone. For an engine other than llama-server it is an estimate.
func (c *Client) CountText(ctx context.Context, model, text string) (int, error) {
	s, err := c.locate()
	if err != nil {
		return 0, err
	}
	if _, isOther := s.other(model); isOther {
		return c.Estimate(text), nil
	}
	return s.countText(ctx, model, text)
}

func (s *site) render(ctx context.Context, r Request) (string, error) {
	if r.Media() > 0 {
		r.Messages = withoutMedia(r.Messages)
	}
	var answer struct{ Prompt string }
	err := s.call(ctx, s.upstream(r.Model)+"/apply-template", r.Body(), &answer)
	return answer.Prompt, err
}

func withoutMedia(messages []chat.Message) []chat.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		m.Text = strings.Replace(m.Text, chat.MediaMark, "", len(m.Media))
		m.Media = nil
	}
	return messages
}

func (s *site) countPrompt(ctx context.Context, model, prompt string) (int, error) {
	return s.tokenize(ctx, model, Options{"content": prompt, "add_special": true})
}

func (s *site) countText(ctx context.Context, model, text string) (int, error) {
	return s.tokenize(ctx, model, Options{"content": text})
}

func (s *site) tokenize(ctx context.Context, model string, body Options) (int, error) {
	body["model"] = model
	var answer struct{ Tokens json.RawMessage } // counting commas is cheaper than decoding every number
	if err := s.call(ctx, s.upstream(model)+"/tokenize", encode(body), &answer); err != nil {
		return 0, err
	}
	if !bytes.ContainsAny(answer.Tokens, "0123456789") {
		return 0, nil
	}
	return bytes.Count(answer.Tokens, []byte(",")) + 1, nil
}
