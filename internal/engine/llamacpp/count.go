package llamacpp

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// post sends a JSON object to one of llama-server's own routes, and decodes the response into out.
func (s *Server) post(ctx context.Context, model, route string, body backend.Options, out any) error {
	body["model"] = model
	return s.conn.FetchJSON(ctx, s.conn.ModelPath(model, route), body.Encode(), out)
}

// Count implements backend.Backend. It gives what the engine will report as prompt_tokens, less the media.
func (s *Server) Count(ctx context.Context, _ backend.Description, r backend.Request) (int, error) {
	prompt, err := s.Render(ctx, r)
	if err != nil {
		return 0, err
	}
	return s.CountPrompt(ctx, r.Model, prompt)
}

// CountText implements backend.Backend.
func (s *Server) CountText(ctx context.Context, model backend.Description, text string) (int, error) {
	return s.countTokens(ctx, model.Name, backend.Options{"content": text})
}

// CountPrompt implements backend.Renderer.
func (s *Server) CountPrompt(ctx context.Context, model, prompt string) (int, error) {
	return s.countTokens(ctx, model, backend.Options{"content": prompt, "add_special": true})
}

func (s *Server) countTokens(ctx context.Context, model string, body backend.Options) (int, error) {
	var answer struct{ Tokens json.RawMessage } // counting commas is cheaper than decoding every number
	if err := s.post(ctx, model, "/tokenize", body, &answer); err != nil {
		return 0, err
	}
	if !bytes.ContainsAny(answer.Tokens, "0123456789") {
		return 0, nil
	}
	return bytes.Count(answer.Tokens, []byte(",")) + 1, nil
}

// Render implements backend.Renderer.
func (s *Server) Render(ctx context.Context, r backend.Request) (string, error) {
	if r.Media() > 0 {
		r.Messages = withoutMedia(r.Messages)
	}
	var answer struct{ Prompt string }
	err := s.conn.FetchJSON(ctx, s.conn.ModelPath(r.Model, "/apply-template"), r.Body(), &answer)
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

// tokenize returns the tokens of a request's prompt. The request must have no media.
func (s *Server) tokenize(ctx context.Context, r backend.Request) ([]int32, error) {
	prompt, err := s.Render(ctx, r)
	if err != nil {
		return nil, err
	}
	var answer struct{ Tokens []int32 }
	err = s.post(ctx, r.Model, "/tokenize", backend.Options{"content": prompt, "add_special": true}, &answer)
	return answer.Tokens, err
}

// CommonPrefix implements backend.SlotSaver.
func (s *Server) CommonPrefix(ctx context.Context, r backend.Request, other []chat.Message) ([]int32, error) {
	prompt, err := s.tokenize(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.commonPrefix(ctx, prompt, r, other)
}

// commonPrefix is CommonPrefix for a request whose prompt is tokenized already.
func (s *Server) commonPrefix(
	ctx context.Context, prompt []int32, r backend.Request, other []chat.Message,
) ([]int32, error) {
	r.Messages = other
	fork, err := s.tokenize(ctx, r)
	n := 0
	for n < min(len(prompt), len(fork)) && prompt[n] == fork[n] {
		n++
	}
	return prompt[:n], err
}
