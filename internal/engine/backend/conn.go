package backend

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// Address says where an engine is, and which of its models to use.
type Address struct {
	URL, Key, Name string
	Folder         string // its --slot-save-path, if that is known and can be reached from here
}

// Config is what every backend is made from. The fields without a comment are explained on engine.Client.
type Config struct {
	Address
	SummaryModel string
	ClientKeys   bool
	Window       func(model string) int
	Timeout      time.Duration // for a request whose response is not a reply
	Estimate     func(string) int

	Transport http.RoundTripper // nil means one that all engines share
	Health    *Health           // shared by the backends of one address
	// Down returns why the engine is not running, if Précis manages it and knows.
	Down func() error
}

// Conn sends HTTP requests to an engine, and turns failures into errors that users can act on.
// A backend sets its fields once, before the first request.
type Conn struct {
	Config
	// Paid says that the engine bills for each reply.
	Paid bool
	// Sign adds the key, which may be empty, and any other header of the API. Nil means a bearer token.
	Sign func(header http.Header, key Credential)
	// ModelPrefix, if set, returns what goes before the routes that only llama-server has, such as /tokenize.
	ModelPrefix func(model string) string
}

// Host returns the name of the engine's host, without its port.
func (c *Conn) Host() string {
	address, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(address.Hostname())
}

// ModelPath returns the path of one of llama-server's own routes for a model.
func (c *Conn) ModelPath(model, route string) string {
	if c.ModelPrefix == nil {
		return route
	}
	return c.ModelPrefix(model) + route
}

// Fetch returns the whole response to a GET, or to a POST if there is a body. The header may be nil.
func (c *Conn) Fetch(ctx context.Context, path string, body []byte, header http.Header) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, stallError(c.Timeout))
	defer cancel()
	response, err := c.Open(ctx, path, body, header)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := readAtMost(response.Body, maxResponse)
	if limit, isTooLarge := errors.AsType[tooLargeError](err); isTooLarge {
		return nil, limit.explain()
	}
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return answer, nil
}

// FetchJSON is Fetch with the response decoded into out.
func (c *Conn) FetchJSON(ctx context.Context, path string, body []byte, out any) error {
	answer, err := c.Fetch(ctx, path, body, nil)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return NotAnEngine(err)
	}
	return nil
}

// TryFetch is Fetch for a route that the engine may not have. Any failure gives an empty result.
func (c *Conn) TryFetch(ctx context.Context, path string, body []byte) gjson.Result {
	answer, _ := c.Fetch(ctx, path, body, nil)
	return gjson.ParseBytes(answer)
}

// Open sends a request that is safe to repeat. It returns a response with status 200, which the caller must close.
func (c *Conn) Open(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	return c.open(ctx, outgoing{path: path, body: body, header: header})
}

// OpenReply is Open for a request for a reply, which must reach a paid service at most once.
func (c *Conn) OpenReply(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	return c.open(ctx, outgoing{path: path, body: body, header: header, atMostOnce: c.Paid})
}

// Forward sends a proxy client's request, and returns the response whatever its status. The exception is 401, which is
// an error: the key was ours, and the body may quote it.
func (c *Conn) Forward(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	request := outgoing{path: path, body: body, header: c.header(ctx, header), atMostOnce: c.Paid}
	response, _, err := c.roundTrip(ctx, request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		return nil, c.apiError(ctx, path, response.StatusCode, nil, response.Header)
	}
	return response, nil
}

// outgoing is an HTTP request that can be sent more than once.
type outgoing struct {
	path       string
	body       []byte // nil for a GET
	header     http.Header
	atMostOnce bool // it must not be sent again once it has been written in full
}

func (c *Conn) open(ctx context.Context, request outgoing) (*http.Response, error) {
	request.header = c.header(ctx, request.header)
	response, written, err := c.roundTrip(ctx, request)
	switch {
	case err != nil && written && request.atMostOnce:
		return nil, mayBeBilled(ctx, err)
	case err != nil:
		return nil, c.unreachable(ctx, err)
	case response.StatusCode == http.StatusOK:
		c.Health.recordSuccess()
		return response, nil
	case response.StatusCode == http.StatusServiceUnavailable:
		c.Health.recordFailure()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is reason enough
	return nil, c.apiError(ctx, request.path, response.StatusCode, redactKeys(answer, request.header), response.Header)
}

// header returns all the headers of a request, given its own.
func (c *Conn) header(ctx context.Context, own http.Header) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, own)
	if c.Login(ctx) == nil { // they name an account of the client's, which our key is not of
		header.Del("Openai-Organization")
		header.Del("Openai-Project")
	}
	if key := c.credential(ctx); c.Sign != nil {
		c.Sign(header, key)
	} else if key.Key != "" {
		header.Set("Authorization", "Bearer "+key.Key)
	}
	return header
}

// roundTrip sends a request, and with an error reports whether it had been written in full.
//
// llama-server closes a keep-alive connection after a stream without saying so. A request that fails on a reused
// connection therefore moves on to the next one. The loop ends because each failure discards a connection.
func (c *Conn) roundTrip(ctx context.Context, request outgoing) (*http.Response, bool, error) {
	client := http.Client{Transport: c.Transport, CheckRedirect: keepKeyAtHost}
	if client.Transport == nil {
		client.Transport = sharedTransport
	}
	method := http.MethodGet
	if request.body != nil {
		method = http.MethodPost
	}
	for {
		var reused, written atomic.Bool
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn:      func(got httptrace.GotConnInfo) { reused.Store(got.Reused) },
			WroteRequest: func(wrote httptrace.WroteRequestInfo) { written.Store(wrote.Err == nil) },
		})
		next, err := http.NewRequestWithContext(traced, method, c.url(request.path), bytes.NewReader(request.body))
		if err != nil {
			return nil, false, fmt.Errorf("ask the engine: %w", err)
		}
		next.Header = request.header
		response, err := client.Do(next)
		if err == nil || !reused.Load() || written.Load() && request.atMostOnce || ctx.Err() != nil {
			return response, written.Load(), err
		}
	}
}

// ResponsesEnding ends the address of a service that has OpenAI's Responses API. It is no part of the base URL.
const ResponsesEnding = "/responses"

// versionedBase matches a base URL that ends in its API's version, as Gemini's and Z.ai's do.
var versionedBase = regexp.MustCompile(`/v\d+[a-z0-9]*(/openai)?$`)

func (c *Conn) url(path string) string {
	base := strings.TrimSuffix(strings.TrimSuffix(c.URL, "/"), ResponsesEnding)
	_, afterScheme, _ := strings.Cut(base, "://")
	if route, has := strings.CutPrefix(path, "/v1/"); has && versionedBase.MatchString(afterScheme) {
		return base + "/" + route
	}
	return base + path
}

var sharedTransport = newTransport()

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16          // one for each slot, where the default keeps two
	transport.IdleConnTimeout = 4 * time.Second // llama-server hangs up after five
	return transport
}
