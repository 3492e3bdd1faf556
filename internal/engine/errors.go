package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

const (
	// starting opens each message about an engine that does not answer.
	starting = "The engine is starting or loading a model, try again"
	// longestQuote is how many characters of an engine's own words fit in a notice.
	longestQuote = 400
)

// ErrYielded ends background work that gave way to a request that someone is waiting for.
var ErrYielded = errors.New("gave way to a real request")

var anthropicHeaders = regexp.MustCompile(`(?i)anthropic-version|x-api-key|bearer token`)

var errStalled = errors.New("the engine sent nothing for too long")

// Refusal is an error answer from the engine.
type Refusal struct {
	Status  int
	Type    string
	Message string
	Prompt  int           // with an overflow, the engine's count; 0 if it did not say
	Window  int           // and its window
	Wait    time.Duration // what Retry-After asked for
	Paid    bool          // it is a hosted service's, whose clients know its statuses and should get them

	wantsAnthropic bool  // it asks for a header of Anthropic's API
	maker          Maker // the engine that refuses in just this way, if any
}

func (r *Refusal) Error() string { return r.Message }

// Rejected reports whether the engine is up, and would not take what it was sent.
func Rejected(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused && chat.Explain(err).Code == chat.CodeEngine
}

// Unsupported reports whether the engine says that it cannot do such a thing at all.
func Unsupported(err error) bool { return refusedWith(err, http.StatusNotImplemented) }

// refusedWith reports whether err is a refusal with the given HTTP status.
func refusedWith(err error, status int) bool {
	r, refused := errors.AsType[*Refusal](err)
	return refused && r.Status == status
}

func (s *site) refusal(status int, answer []byte, header http.Header) error {
	err := refusal(status, answer, header, s.paid())
	if status == http.StatusUnauthorized && s.client.ClientKeys {
		err.Text = "The service did not accept the client's key or login, or the client sent none. Check it, or log in again."
	}
	return err
}

// refusal reads an error answer, and explains it. An error within a stream has no status or header.
func refusal(status int, answer []byte, header http.Header, paid bool) *chat.Error {
	body := gjson.ParseBytes(answer)
	if body.IsArray() { // Gemini's
		body = body.Get("0")
	}
	if inner := body.Get("error"); inner.Exists() {
		body = inner
	}
	midStream := status == 0
	told := cmp.Or(int(body.Get("code").Int()), anthropic.StatusOf(body.Get("type").Str))
	status = cmp.Or(status, told, http.StatusInternalServerError)
	r := &Refusal{
		Status:  status,
		Type:    body.Get("type").Str + " " + body.Get("code").Str,
		Message: cmp.Or(body.Get("message").Str, body.Str, http.StatusText(status)),
		Wait:    retryAfter(header.Get("Retry-After")),
		maker:   refuser(header, answer),
	}
	r.wantsAnthropic = r.maker == Anthropic && anthropicHeaders.MatchString(r.Message)
	r.Paid = paid || r.maker == Anthropic
	r.Prompt = cmp.Or(int(body.Get("n_prompt_tokens").Int()), figure(toldPrompt, r.Message))
	r.Window = cmp.Or(int(body.Get("n_ctx").Int()), figure(toldWindow, r.Message))
	if status == http.StatusUnauthorized {
		r.Message = "unauthorised" // a service may quote the key
	}
	explained := r.explain()
	if r.Paid && midStream {
		explained.Code = chat.CodeEngine
		explained.Cause = errors.Join(r, ErrMayBeBilled)
	}
	return explained
}

func (r *Refusal) explain() *chat.Error {
	quote := chat.Line(r.Message, longestQuote)
	explained := &chat.Error{Code: chat.CodeNotReady, Cause: r}
	switch r.Status {
	case anthropic.StatusOverloaded:
		explained.Text = "The service is overloaded, try again later: " + quote
	case http.StatusServiceUnavailable:
		if r.Paid {
			explained.Text = "The service is not available, try again later: " + quote
			break
		}
		explained.Text = starting + ": it says that the model is still loading."
	case http.StatusTooManyRequests:
		explained.Text = "The engine's rate limit is reached, try again later: " + quote
	case http.StatusUnauthorized:
		explained.Text = "The engine wants an API key, and did not accept ours. " +
			"Give its key with --engine-key or PRECIS_ENGINE_KEY."
	default:
		explained.Code = chat.CodeEngine
		explained.Text = "The engine refused the request: " + quote
	}
	return explained
}

// retryAfter reads that header, which holds seconds or a date.
func retryAfter(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), time.Millisecond) // a date that has passed still asks for another try
	}
	wait, _ := time.ParseDuration(value + "s") // what is no number asks for nothing
	return wait
}

// crowded reports whether requests running together filled the buffer that their slots share.
// The prompt itself may well fit.
func (r *Refusal) crowded() bool {
	return strings.HasPrefix(r.Message, "Context size has been exceeded")
}

// unreachable explains a refused connection, a timeout or an early end, unless the caller gave up first.
func (s *site) unreachable(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	stalled := errors.Is(cause, errStalled)
	if cause != nil && !stalled {
		return cause
	}
	s.noteFailure()
	if _, gone := s.client.locate(); gone != nil {
		return gone // whoever runs the engine knows better what became of it
	}
	advice := ". If this lasts, check that llama-server is running."
	if s.paid() && !stalled {
		const text = "The service cannot be reached. Check the network and --engine, and try again."
		return &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: text}
	}
	if stalled {
		advice = fmt.Sprintf(": it sent nothing for %s. ", s.client.stall()) +
			"If this lasts, restart it; if it is only slow, raise --engine-timeout."
	}
	return &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: starting + advice}
}

// noEngine explains an answer that cannot be read.
func noEngine(cause error) error {
	const text = "What answers at the engine's address speaks neither as llama-server does, nor OpenAI's API. " +
		"Check --engine."
	return &chat.Error{Code: chat.CodeEngine, Cause: cause, Text: text}
}
