package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

const (
	// starting opens each message about an engine that does not answer.
	starting = "The engine is starting or loading a model, try again"
	// maxQuote is how many characters of an engine's or a client's words go into a message.
	maxQuote = 400
)

// ErrMayBeBilled is wrapped by the error of a request that a paid service may have accepted. Précis never retries one.
var ErrMayBeBilled = errors.New("the request may have been billed")

// APIError is an error response from the engine. Callers get it wrapped in a chat.Error, which explains it to the user.
type APIError struct {
	Status     int
	Type       string
	Message    string
	RetryAfter time.Duration
	Paid       bool // it is from a paid service, whose status should reach a proxy client unchanged

	// With a context overflow, the engine's count of the prompt and its window; 0 if it did not say.
	Prompt, Window int

	// The response as it came, with keys redacted. An error within a stream has no header.
	Header http.Header
	Body   gjson.Result
	Path   string // of the request
	// OfLogin says that the request had a proxy client's own key or login, and not ours.
	OfLogin bool
}

func (e *APIError) Error() string { return e.Message }

// InAnthropicFormat reports whether the body is an error of Anthropic's API. Some gateways use that format too.
func (e *APIError) InAnthropicFormat() bool {
	return e.Body.Get("type").Str == "error" && anthropic.StatusOf(e.Body.Get("error.type").Str) != 0
}

// KVCacheFull reports whether requests that ran together filled the KV cache that their slots share.
// Each prompt may well fit by itself.
func (e *APIError) KVCacheFull() bool {
	return strings.HasPrefix(e.Message, "Context size has been exceeded")
}

// IsRejection reports whether the engine is up and rejected the request itself, as opposed to being unavailable,
// rate limited or short of a key.
func IsRejection(err error) bool {
	_, isAPI := errors.AsType[*APIError](err)
	return isAPI && chat.Explain(err).Code == chat.CodeEngine
}

// StatusOf returns the HTTP status of the APIError in err, or 0.
func StatusOf(err error) int {
	if apiErr, isAPI := errors.AsType[*APIError](err); isAPI {
		return apiErr.Status
	}
	return 0
}

// StreamError returns the error for an error event within a stream. By then a paid service has accepted the request.
func StreamError(route chat.Route, event []byte, paid bool) error {
	apiErr := parseAPIError(0, event, nil, paid)
	apiErr.Path = string(route)
	err := apiErr.explain()
	if apiErr.Paid {
		err.Code = chat.CodeEngine
		err.Cause = errors.Join(apiErr, ErrMayBeBilled)
	}
	return err
}

// apiError returns the error for a response whose status is not 200.
func (c *Conn) apiError(ctx context.Context, path string, status int, body []byte, header http.Header) error {
	apiErr := parseAPIError(status, body, header, c.Paid)
	apiErr.Path, apiErr.OfLogin = path, c.Login(ctx) != nil
	err := apiErr.explain()
	if status == http.StatusUnauthorized && c.ClientKeys {
		err.Text = "The service did not accept the client's key or login, or the client sent none. Check it, or log in again."
	}
	return err
}

// parseAPIError reads an error in any API's format, since an engine may fail before its kind is known.
// Without a status, it takes the one that the body implies.
func parseAPIError(status int, body []byte, header http.Header, paid bool) *APIError {
	e := &APIError{Header: header, Body: gjson.ParseBytes(body), RetryAfter: parseRetryAfter(header.Get("Retry-After"))}
	e.Paid = paid || e.InAnthropicFormat()
	detail := e.Body
	if detail.IsArray() { // Gemini's
		detail = detail.Get("0")
	}
	if inner := detail.Get("error"); inner.Exists() {
		detail = inner
	}
	code := detail.Get("code")
	implied := cmp.Or(int(code.Int()), statusOfCode[code.Str], anthropic.StatusOf(detail.Get("type").Str))
	e.Status = cmp.Or(status, implied, http.StatusInternalServerError)
	e.Type = detail.Get("type").Str + " " + detail.Get("code").Str
	e.Message = cmp.Or(detail.Get("message").Str, detail.Str, http.StatusText(e.Status))
	e.Prompt = cmp.Or(int(detail.Get("n_prompt_tokens").Int()), findNumber(promptInMessage, e.Message))
	e.Window = cmp.Or(int(detail.Get("n_ctx").Int()), findNumber(windowInMessage, e.Message))
	if e.Status == http.StatusUnauthorized {
		e.Message = "unauthorised" // a service may quote the key
	}
	return e
}

// statusOfCode has the statuses that go with OpenAI's codes, for an error within a stream.
var statusOfCode = map[string]int{
	"context_length_exceeded": http.StatusBadRequest,
	"invalid_prompt":          http.StatusBadRequest,
	"insufficient_quota":      http.StatusTooManyRequests,
	"rate_limit_exceeded":     http.StatusTooManyRequests,
}

// parseRetryAfter reads that header, which holds seconds or a date. It returns 0 for anything else.
func parseRetryAfter(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), time.Millisecond) // a date in the past still asks for a retry
	}
	wait, _ := time.ParseDuration(value + "s")
	return wait
}

// explain wraps e in a message for the user.
func (e *APIError) explain() *chat.Error {
	quote := chat.Line(e.Message, maxQuote)
	explained := &chat.Error{Code: chat.CodeNotReady, Cause: e}
	switch {
	case e.Status == anthropic.StatusOverloaded:
		explained.Text = "The service is overloaded, try again later: " + quote
	case e.Status == http.StatusServiceUnavailable && e.Paid:
		explained.Text = "The service is not available, try again later: " + quote
	case e.Status == http.StatusServiceUnavailable:
		explained.Text = starting + ": it says that the model is still loading."
	case e.Status == http.StatusTooManyRequests:
		explained.Text = "The engine's rate limit is reached, try again later: " + quote
	case e.Status == http.StatusUnauthorized:
		explained.Text = "The engine wants an API key, and did not accept ours. " +
			"Give its key with --engine-key or PRECIS_ENGINE_KEY."
	default:
		explained.Code = chat.CodeEngine
		explained.Text = "The engine refused the request: " + quote
	}
	return explained
}

// interrupted returns the error for a reply whose response began, and ended before the reply was complete.
func (c *Conn) interrupted(ctx context.Context, r Request, cause error) error {
	if c.Paid {
		return mayBeBilled(ctx, cause)
	}
	err := c.unreachable(ctx, cause)
	if r.Streams() || ctx.Err() != nil || c.Down() != nil {
		return err
	}
	// An engine sends such a response only once the reply is written, so it was not starting.
	return BrokeOff(cause)
}

// BrokeOff returns the error for a response that was cut short.
func BrokeOff(cause error) error {
	return &chat.Error{Code: chat.CodeNotReady, Cause: cause, Text: "The engine's answer broke off. Try again."}
}

// mayBeBilled returns the error for a request that was sent to a paid service and got no complete response.
func mayBeBilled(ctx context.Context, cause error) error {
	if cancelled := cancelledByCaller(ctx); cancelled != nil {
		return cancelled
	}
	const text = "The service's answer broke off. The request may have been billed, so it was not sent again. Try again."
	return &chat.Error{Code: chat.CodeEngine, Cause: errors.Join(ErrMayBeBilled, cause), Text: text}
}

// unreachable records a refused connection, a timeout or an early EOF as a failure, and returns the error for it.
func (c *Conn) unreachable(ctx context.Context, cause error) error {
	if cancelled := cancelledByCaller(ctx); cancelled != nil {
		return cancelled
	}
	c.Health.recordFailure()
	if err := c.Down(); err != nil {
		return err
	}
	text := starting + ". If this lasts, check that llama-server is running."
	if stall, stalled := errors.AsType[stallError](context.Cause(ctx)); stalled {
		text = fmt.Sprintf("%s: it sent nothing for %s. ", starting, time.Duration(stall)) +
			"If this lasts, restart it; if it is only slow, raise --engine-timeout."
	} else if c.Paid {
		text = "The service cannot be reached. Check the network and --engine, and try again."
	}
	return &chat.Error{Code: chat.CodeNotReady, Cause: cause, Text: text}
}

// cancelledByCaller returns why ctx has ended, or nil if it has not or the engine's silence ended it.
func cancelledByCaller(ctx context.Context) error {
	cause := context.Cause(ctx)
	if _, stalled := errors.AsType[stallError](cause); stalled {
		return nil
	}
	return cause
}

// NotAnEngine returns the error for a response that cannot be parsed.
func NotAnEngine(cause error) error {
	const text = "What answers at the engine's address speaks neither as llama-server does, nor OpenAI's API. " +
		"Check --engine."
	return &chat.Error{Code: chat.CodeEngine, Cause: cause, Text: text}
}
