package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// ErrYielded ends background work that gave way to a request that someone is waiting for.
var ErrYielded = errors.New("gave way to a real request")

var errStalled = errors.New("the engine sent nothing for too long")

// Refusal is an error answer from the engine.
type Refusal struct {
	Status  int
	Type    string
	Message string
	Prompt  int           // with an overflow, the engine's count; 0 if it did not say
	Window  int           // and its window
	Wait    time.Duration // what Retry-After asked for

	maker Maker // the engine that refuses in just this way, if any
}

func (r *Refusal) Error() string { return r.Message }

var (
	// overflowed is how llama-server, new and old, then OpenAI and vLLM, and LM Studio say so.
	overflowed = regexp.MustCompile(`exceed_context_size_error|exceeds the available context size|context_length_exceeded|maximum context length|context length of only`)
	toldWindow = regexp.MustCompile(`context length (?:is|of only) (\d+)`)
)

// Overflow returns the refusal in err if it says that the prompt is larger than the window.
func Overflow(err error) *Refusal {
	r := new(Refusal)
	if errors.As(err, &r) && overflowed.MatchString(r.Type+" "+r.Message) {
		return r
	}
	return nil
}

// retryAfter reads that header, which holds seconds or a date.
func retryAfter(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), time.Millisecond)
	}
	wait, _ := time.ParseDuration(value + "s") // what is no number asks for nothing
	return wait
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

func refusal(status int, answer []byte, header http.Header) error {
	body := gjson.ParseBytes(answer)
	if inner := body.Get("error"); inner.Exists() {
		body = inner
	}
	r := &Refusal{Type: body.Get("type").Str + " " + body.Get("code").Str, Prompt: int(body.Get("n_prompt_tokens").Int()), Window: int(body.Get("n_ctx").Int()), Wait: retryAfter(header.Get("Retry-After"))}
	r.maker = refuser(header, answer)
	r.Status = cmp.Or(status, int(body.Get("code").Int()), http.StatusInternalServerError)
	r.Message = cmp.Or(body.Get("message").Str, body.Str, http.StatusText(r.Status))
	if told := toldWindow.FindStringSubmatch(r.Message); told != nil {
		r.Window, _ = strconv.Atoi(told[1]) // one too large for a number says nothing
	}
	switch r.Status {
	case http.StatusServiceUnavailable:
		return &chat.Error{Code: chat.CodeNotReady, Cause: r, Text: "The engine is starting or loading a model, try again: it says that the model is still loading."}
	case http.StatusTooManyRequests:
		return &chat.Error{Code: chat.CodeNotReady, Cause: r, Text: "The engine's rate limit is reached, try again later: " + chat.Line(r.Message, 400)}
	case http.StatusUnauthorized:
		r.Message = "unauthorised" // a service may quote the key
		return &chat.Error{Code: chat.CodeNotReady, Cause: r, Text: "The engine wants an API key, and did not accept ours. Give its key with --engine-key or PRECIS_ENGINE_KEY."}
	}
	return &chat.Error{Code: chat.CodeEngine, Cause: r, Text: "The engine refused the request: " + chat.Line(r.Message, 400)}
}

// unreachable explains a refused connection, a timeout or an early end, unless the caller gave up first.
func (c *Client) unreachable(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errStalled) {
		return cause
	}
	c.failed.Store(time.Now().UnixMilli())
	if _, moved := c.locate(); moved != nil {
		return moved
	}
	advice := ". If this lasts, check that llama-server is running."
	if errors.Is(context.Cause(ctx), errStalled) {
		advice = fmt.Sprintf(": it sent nothing for %s. If this lasts, restart it; if it is only slow, raise --engine-timeout.", c.stall())
	}
	text := "The engine is starting or loading a model, try again" + advice
	return &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: text}
}

func notLlama(cause error) error {
	return &chat.Error{Code: chat.CodeEngine, Cause: cause, Text: "What answers at the engine's address speaks neither as llama-server does, nor OpenAI's API. Check --engine."}
}
