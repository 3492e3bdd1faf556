package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// What the stand-in for Anthropic's API takes and has.
const (
	ClaudeKey   = "sk-ant-api03-stand-in"
	ClaudeLogin = "sk-ant-oat01-stand-in"
	ClaudeModel = "claude-stand-in"
)

// Claude stands in for Anthropic's Messages API. It refuses what the service is documented to refuse, caches by its
// rules, and takes four bytes for a token. It serves every model whose name starts with "claude-".
type Claude struct {
	URL    string
	Window int

	mu       sync.Mutex
	answer   func(ClaudeRequest) ClaudeReply
	cached   map[string]bool
	requests []ClaudeRequest
}

// ClaudeRequest is a request for a message or a count.
type ClaudeRequest struct {
	Path    string
	Header  http.Header
	Body    gjson.Result
	Refusal string // why it was not taken, if so
	Usage   ServiceUsage
}

// ClaudeReply is what the model says, or how the service fails.
type ClaudeReply struct {
	Thought string // it is signed, and bound to the prompt
	Text    string
	Blocks  []object // after those
	Calls   []Call
	Refuses bool

	Status     int // with Error, the type of a refusal
	Error      string
	RetryAfter string
	BreaksWith string // the type of an error that ends the stream after the words; "nothing" just hangs up
}

// Call is a call to a tool, with its arguments as JSON.
type Call struct {
	Name, Arguments string
	ID              string // empty means a new one
}

// NewClaude starts a stand-in whose model says "Done." until it is told otherwise.
func NewClaude(owner Owner) *Claude {
	c := &Claude{Window: 200_000, cached: map[string]bool{}}
	c.Answer(func(ClaudeRequest) ClaudeReply { return ClaudeReply{Text: "Done."} })
	server := httptest.NewServer(http.HandlerFunc(c.serve))
	owner.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// Answer chooses the replies from now on.
func (c *Claude) Answer(answer func(ClaudeRequest) ClaudeReply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answer = answer
}

// Requests returns those so far, refused or not.
func (c *Claude) Requests() []ClaudeRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests
}

// Bill returns what the requests so far cost, at 3, 0.3, 15 and 3.75 for a million tokens.
func (c *Claude) Bill() (bill float64) {
	for _, r := range c.Requests() {
		bill += r.Usage.cost()
	}
	return bill
}

func (u ServiceUsage) cost() float64 {
	return (3*float64(u.Fresh) + 0.3*float64(u.Cached) + 15*float64(u.Output) + 3.75*float64(u.Stored)) / 1e6
}

func (c *Claude) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what broke off is no JSON
	key, login := r.Header.Get("X-Api-Key"), r.Header.Get("Authorization")
	switch name, isModel := strings.CutPrefix(r.URL.Path, "/v1/models/"); {
	case !strings.HasPrefix(r.URL.Path, "/v1/m"):
		refuseAsClaude(w, http.StatusNotFound, "not_found_error", "Not found")
	case key+login == "":
		refuseAsClaude(w, http.StatusUnauthorized, "authentication_error", "x-api-key header is required")
	case key != ClaudeKey && login != "Bearer "+ClaudeLogin:
		refuseAsClaude(w, http.StatusUnauthorized, "authentication_error", "invalid x-api-key")
	case r.Header.Get("Anthropic-Version") == "":
		refuseAsClaude(w, http.StatusBadRequest, "invalid_request_error", "anthropic-version: header is required")
	case r.URL.Path == "/v1/models":
		writeJSON(w, object{"data": []object{c.describe(ClaudeModel)}, "has_more": false})
	case !strings.HasPrefix(cmp.Or(gjson.GetBytes(body, "model").Str, name), "claude-"):
		refuseAsClaude(w, http.StatusNotFound, "not_found_error", "model: "+gjson.GetBytes(body, "model").Str+name)
	case isModel:
		writeJSON(w, c.describe(name))
	default:
		c.serveMessage(w, ClaudeRequest{Path: r.URL.Path, Header: r.Header, Body: gjson.ParseBytes(body)})
	}
}

func (c *Claude) describe(name string) object {
	return object{
		"type": "model", "id": name, "display_name": "Stand-in", "created_at": "2026-01-01T00:00:00Z",
		"max_input_tokens": c.Window, "max_tokens": longestClaudeReply,
	}
}

func (c *Claude) serveMessage(w http.ResponseWriter, r ClaudeRequest) {
	reply, content := c.take(&r)
	switch {
	case r.Refusal != "":
		refuseAsClaude(w, http.StatusBadRequest, "invalid_request_error", r.Refusal)
	case strings.HasSuffix(r.Path, "/count_tokens"):
		writeJSON(w, object{"input_tokens": promptOf(r.Body).tokens()})
	case reply.Status != 0:
		w.Header().Set("Retry-After", reply.RetryAfter)
		refuseAsClaude(w, reply.Status, reply.Error, "as the test asked")
	default:
		writeAsClaude(w, r, content, reply)
	}
}

// take checks, answers and bills a request.
func (c *Claude) take(r *ClaudeRequest) (reply ClaudeReply, content []object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() { c.requests = append(c.requests, *r) }()
	prompt := promptOf(r.Body)
	if r.Refusal = c.check(*r, prompt); r.Refusal != "" || strings.HasSuffix(r.Path, "/count_tokens") {
		return reply, nil
	}
	if reply = c.answer(*r); reply.Status != 0 {
		return reply, nil
	}
	if reply.Thought != "" {
		signature := prompt.sign(reply.Thought)
		content = append(content, object{"type": "thinking", "thinking": reply.Thought, "signature": signature})
	}
	if reply.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Text})
	}
	content = append(content, reply.Blocks...)
	for i, call := range reply.Calls {
		id := cmp.Or(call.ID, fmt.Sprintf("toolu_%d_%d", len(c.requests), i))
		input := json.RawMessage(call.Arguments)
		content = append(content, object{"type": "tool_use", "id": id, "name": call.Name, "input": input})
	}
	r.Usage = c.cache(prompt)
	r.Usage.Output = len(fmt.Sprint(reply.Thought, reply.Text, reply.Calls))/claudeBytesPerToken + 1
	return reply, content
}

func refuseAsClaude(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeJSON(w, claudeError(kind, message))
}

func claudeError(kind, message string) object {
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func writeJSON(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client went away
}
