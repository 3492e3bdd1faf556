package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
	"precis/internal/wire/anthropic"
)

const (
	// maxAnswer bounds what is read of any one answer or event, in bytes.
	maxAnswer = 256 << 20
	// maxRefusal bounds what is read of an error's body, in bytes.
	maxRefusal = 1 << 20
)

var sharedTransport = newTransport()

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16          // one for each slot, where the default keeps two
	transport.IdleConnTimeout = 4 * time.Second // llama-server hangs up after five
	return transport
}

// open sends a GET, or a POST if there is a body. It returns a successful answer, which the caller must close.
func (s *site) open(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	request, err := s.newRequest(ctx, path, body, header)
	if err != nil {
		return nil, err
	}
	response, sent, err := s.send(request)
	if err != nil && sent.reused && ctx.Err() == nil {
		// llama-server closes a connection after a stream without saying so. Each try uses up one such connection.
		return s.open(ctx, path, body, header)
	}
	if err != nil {
		return nil, s.unreachable(ctx, err)
	}
	return s.accept(request, response)
}

// accept returns a successful answer, and turns any other into an error.
func (s *site) accept(request *http.Request, response *http.Response) (*http.Response, error) {
	if response.StatusCode == http.StatusOK {
		s.noteAnswer()
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusServiceUnavailable {
		s.noteFailure()
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status is reason enough
	return nil, s.refusal(response.StatusCode, withoutKeys(answer, request.Header), response.Header)
}

func (s *site) newRequest(ctx context.Context, path string, body []byte, header http.Header) (*http.Request, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, s.address(path), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("ask the engine: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, header)
	if s.knownMaker() == Anthropic {
		request.Header.Set("Anthropic-Version", anthropic.Version)
	}
	s.authorise(ctx, request.Header)
	return request, nil
}

// sending is how a request went out.
type sending struct {
	reused bool // over a connection that had been used before
	whole  bool // to its last byte
}

func (s *site) send(request *http.Request) (*http.Response, sending, error) {
	var reused, whole atomic.Bool
	trace := &httptrace.ClientTrace{
		GotConn:      func(got httptrace.GotConnInfo) { reused.Store(got.Reused) },
		WroteRequest: func(wrote httptrace.WroteRequestInfo) { whole.Store(wrote.Err == nil) },
	}
	client := http.Client{Transport: s.client.transport, CheckRedirect: stayAtHost}
	if client.Transport == nil {
		client.Transport = sharedTransport
	}
	response, err := client.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	return response, sending{reused: reused.Load(), whole: whole.Load()}, err
}

// get returns the whole answer to a GET, or to a POST if there is a body.
func (s *site) get(ctx context.Context, path string, body []byte) ([]byte, error) {
	return s.getWith(ctx, path, body, nil)
}

func (s *site) getWith(ctx context.Context, path string, body []byte, header http.Header) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.client.stall(), errStalled)
	defer cancel()
	response, err := s.open(ctx, path, body, header)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, s.unreachable(ctx, err)
	}
	return answer, nil
}

// call is get with the answer decoded into out.
func (s *site) call(ctx context.Context, path string, body []byte, out any) error {
	answer, err := s.get(ctx, path, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return noEngine(err)
	}
	return nil
}

// peek returns an answer that an engine may well not have. Any failure gives an empty one.
func (s *site) peek(ctx context.Context, path string, body []byte) gjson.Result {
	answer, _ := s.get(ctx, path, body)
	return gjson.ParseBytes(answer)
}

// member returns the first object in a list whose key has the given value.
func member(list gjson.Result, key, value string) gjson.Result {
	for _, one := range list.Array() {
		if one.Get(key).Str == value {
			return one
		}
	}
	return gjson.Result{}
}

// texts returns the strings in a list.
func texts(list gjson.Result) []string {
	var all []string
	for _, one := range list.Array() {
		all = append(all, one.Str)
	}
	return all
}

// encode is json.Marshal for values that always encode, without the escapes that only HTML needs.
func encode(v any) []byte { return wire.EncodePlain(v) }
