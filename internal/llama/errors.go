package llama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"precis/internal/chat"
)

// ErrYielded ends background work that gave way to a request that someone is waiting for.
var ErrYielded = errors.New("gave way to a real request")

var errStalled = errors.New("the engine sent nothing for too long")

// Refusal is an error answer from the engine.
type Refusal struct {
	Status  int    `json:"code"`
	Type    string `json:"type"`
	Message string `json:"message"`
	Prompt  int    `json:"n_prompt_tokens"` // with an overflow, the engine's count; 0 if it did not say
	Window  int    `json:"n_ctx"`
}

func (r *Refusal) Error() string { return r.Message }

// Overflow returns the refusal in err if it says that the prompt is larger than the window.
func Overflow(err error) *Refusal {
	r := new(Refusal)
	if errors.As(err, &r) && (r.Type == "exceed_context_size_error" || strings.Contains(r.Message, "exceeds the available context size")) {
		return r // older builds said so with a plain 500
	}
	return nil
}

// crowded reports whether err says that requests running together filled the buffer that their slots share.
// The prompt itself may well fit.
func crowded(err error) bool {
	r := new(Refusal)
	return errors.As(err, &r) && strings.HasPrefix(r.Message, "Context size has been exceeded")
}

// Rejected reports whether the engine is up, and would not take what it was sent.
func Rejected(err error) bool {
	known := new(chat.Error)
	return errors.As(err, new(*Refusal)) && errors.As(err, &known) && known.Code == chat.CodeEngine
}

func refusal(status int, answer []byte) error {
	var body struct{ Error Refusal }
	_ = json.Unmarshal(answer, &body) // any other answer is described by its status
	r := &body.Error
	r.Status = cmp.Or(status, r.Status, http.StatusInternalServerError)
	r.Message = cmp.Or(r.Message, http.StatusText(r.Status))
	switch r.Status {
	case http.StatusServiceUnavailable:
		return &chat.Error{Code: chat.CodeNotReady, Cause: r, Text: "The engine is starting or loading a model, try again: it says that the model is still loading."}
	case http.StatusUnauthorized:
		return &chat.Error{Code: chat.CodeNotReady, Cause: r, Text: "The engine wants an API key, and did not accept ours. Give its key with --engine-key or PRECIS_ENGINE_KEY."}
	}
	return &chat.Error{Code: chat.CodeEngine, Cause: r, Text: "The engine refused the request: " + chat.Line(r.Message, 400)}
}

// unreachable explains a refused connection, a timeout or an early end, unless the caller gave up first.
func (c *Client) unreachable(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errStalled) {
		return cause
	}
	text := ""
	if c.Trouble != nil {
		text = c.Trouble()
	}
	text = cmp.Or(text, "The engine is starting or loading a model, try again. If this lasts, check that llama-server is running.")
	return &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: text}
}

func notLlama(cause error) error {
	return &chat.Error{Code: chat.CodeEngine, Cause: cause, Text: "What answers at the engine's address does not speak as llama-server does. Check --engine."}
}
