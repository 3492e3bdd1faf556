package engine

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// This file has what is particular to services that bill for each request.

// ErrMayBeBilled is in the error of a request that a service may have taken on. Only its sender may repeat it.
var ErrMayBeBilled = errors.New("the request may have been billed")

// paid reports whether requests to this engine cost money.
func (s *site) paid() bool { return s.knownMaker().paid() }

func (m Maker) paid() bool { return m == Hosted || m == Anthropic }

// brokeOff explains a service's answer that did not come, or not whole, after the request had gone out.
func (s *site) brokeOff(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errStalled) {
		return cause
	}
	const text = "The service's answer broke off. The request may have been billed, so it was not sent again. Try again."
	return &chat.Error{Code: chat.CodeEngine, Cause: errors.Join(ErrMayBeBilled, err), Text: text}
}

// openPaid is open for a request that must reach the service at most once.
func (s *site) openPaid(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	request, err := s.newRequest(ctx, path, body, header)
	if err != nil {
		return nil, err
	}
	response, sent, err := s.send(request)
	switch {
	case err != nil && sent.whole:
		return nil, s.brokeOff(ctx, err)
	case err != nil && sent.reused && ctx.Err() == nil:
		return s.openPaid(ctx, path, body, header)
	case err != nil:
		return nil, s.unreachable(ctx, err)
	}
	return s.accept(request, response)
}

// versioned is the end of a base address that has its version already, as Gemini's and Z.ai's have.
var versioned = regexp.MustCompile(`/v\d+[a-z0-9]*(/openai)?$`)

// address returns where a route is.
func (s *site) address(path string) string {
	base := strings.TrimSuffix(s.URL, "/")
	_, afterScheme, _ := strings.Cut(base, "://")
	if route, has := strings.CutPrefix(path, "/v1/"); has && versioned.MatchString(afterScheme) {
		return base + "/" + route
	}
	return base + path
}

// isClaude reports whether a service such as OpenRouter passes a model's requests on to Anthropic.
func isClaude(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

// otherMessages returns r's messages for an engine other than llama-server, with what it needs back of its replies.
func (s *site) otherMessages(d description, r Request) []openai.Message {
	if s.knownMaker() == Hosted {
		return hostedMessages(d, r, s.refusedBy(r.Model))
	}
	messages := openai.NewMessages(r.Messages)
	isLive := s.knownMaker() == Ollama // which takes the reasoning since the last request
	for i, m := range slices.Backward(r.Messages) {
		messages[i].Reasoning = nil
		if isLive = isLive && m.Role != chat.User; isLive {
			messages[i].Thinking = m.Reasoning
		}
	}
	return messages
}

func hostedMessages(d description, r Request, refused fields) []openai.Message {
	messages := openai.NewMessages(r.Messages)
	for i, m := range r.Messages {
		messages[i].Sign(m)
		switch {
		case m.Details != nil, refused.has(oldReasoning):
			messages[i].Reasoning = nil
		case m.Role == chat.Assistant && refused.has(noReasoning):
			messages[i].Reasoning = &m.Reasoning // even if it is empty
		}
	}
	if (d.structured || r.Caching.Life > 0) && !refused.has(cacheMarks) {
		for _, index := range r.marks() {
			messages[index].Mark(r.Caching.mark())
		}
	}
	return messages
}
