package lab

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"precis/internal/chat"
)

// Script stands before a real engine and chooses the model's words. The engine still reads every prompt,
// so its counts, cache figures and refusals are real.
type Script struct {
	URL string
	// Thorough has the engine read a prompt to its end though the client has hung up, so that no work goes uncounted.
	Thorough bool

	engine     string
	server     *httptest.Server
	perPicture int
	transport  *http.Transport
	away       atomic.Bool
	mu         sync.Mutex
	answer     func(Request) Reply
	sorts      Sorts
	kind       string
	requests   []Request
	ahead      int // tokens that the engine has read in raw completions since the last request
}

// Request is a chat request as the engine got it.
type Request struct {
	Body     map[string]any
	Messages []Message
	Prompt   int // tokens, by the engine's count
	Computed int // those of them that were not cached, or were read just ahead of it
	Refused  bool
}

// Message is a message in OpenAI's shape.
type Message struct {
	Role      string
	Content   any
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// Text returns the message's content.
func (m Message) Text() string {
	if m.Content == nil {
		return ""
	}
	return fmt.Sprint(m.Content)
}

// Last returns the text of the last message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Text() }

// Text returns the texts of all messages.
func (r Request) Text() string {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text() + "\n")
	}
	return all.String()
}

// IsSummary reports whether the request asks for a summary.
func (r Request) IsSummary() bool { return strings.Contains(r.Last(), "Reply with the summary only") }

// IsSorting reports whether the request asks about the user's rules and facts.
func (r Request) IsSorting() bool {
	last := len(r.Messages) - 1
	return last > 1 && isSorting(r.Messages[last-2].Text(), r.Last())
}

// IsJudging reports whether the request asks what a request needs of a document.
func (r Request) IsJudging() bool { return strings.Contains(r.Text(), "Name the kind of each request") }

// IsWarming reports whether the request only fills the engine's cache.
func (r Request) IsWarming() bool { return r.Body["max_tokens"] == 1.0 }

// Reply is what the model says, or how the engine fails.
type Reply struct {
	Text, Reasoning string
	Calls           []chat.Call
	Finish          string          // empty means as the content suggests
	Status          int             // an error's HTTP status
	Error           string          // and its JSON object
	RetryAfter      string          // and that header
	Wait            <-chan struct{} // the reply's words are sent, and its end is held back until this closes
	Uncounted       bool            // the engine gives no usage, as some do
	Break           bool            // the connection ends after the words
}

// Never is a Wait that does not end.
var Never = make(chan struct{})

// NewScript returns a script that says "Noted." until it is told otherwise.
func NewScript(owner Owner, engine *Engine) *Script {
	s := &Script{engine: engine.URL, transport: &http.Transport{DisableKeepAlives: true}, answer: func(Request) Reply {
		return Reply{Text: "Noted."}
	}}
	others := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(engine.URL, "http://")})
	others.Transport = s.transport
	others.ModifyResponse = s.claimVision
	others.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // whole, or a quick answer would close it under the transport
		r.Body = io.NopCloser(bytes.NewReader(body))
		others.ServeHTTP(w, r)
	})
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	mux.HandleFunc("POST /completion", s.readAhead)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.away.Load() {
			panic(http.ErrAbortHandler)
		}
		mux.ServeHTTP(w, r)
	}))
	owner.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	s.server = server
	return s
}

// Answer sets the function that chooses each reply. Calls to it do not overlap.
func (s *Script) Answer(answer func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// Away has the engine drop every connection, those that are open too, or brings it back.
func (s *Script) Away(away bool) {
	s.away.Store(away)
	if away {
		s.server.CloseClientConnections()
	}
}

// Sort sets how the model sorts the user's messages. That is not for Answer's function to choose.
func (s *Script) Sort(sorts Sorts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sorts = sorts
}

// Judge sets what kind the model takes a request about a document for, such as "summary". Until then it names none.
func (s *Script) Judge(kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kind = kind
}

// Requests returns those so far for which keep is true, or all if it is nil.
func (s *Script) Requests(keep func(Request) bool) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return keep != nil && !keep(r) })
}

// IsStep reports whether a request asks for a reply in the conversation itself.
func IsStep(r Request) bool {
	return !r.IsSummary() && !r.IsSorting() && !r.IsJudging() && !r.IsWarming()
}

type figures struct {
	Usage struct {
		Prompt int `json:"prompt_tokens"`
	}
	Timings map[string]float64
}

func (s *Script) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken body is no JSON either
	var request Request
	if json.Unmarshal(body, &request) != nil || json.Unmarshal(body, &request.Body) != nil {
		http.Error(w, "no JSON", http.StatusBadRequest)
		return
	}
	body, pictures := s.blind(body)
	status, answer := s.read(r, body)
	var f figures
	_ = json.Unmarshal(answer, &f) // a refusal has no figures
	f.Usage.Prompt += pictures
	request.Prompt = f.Usage.Prompt
	request.Computed = int(f.Timings["prompt_n"])
	request.Refused = status != http.StatusOK

	s.mu.Lock()
	request.Computed += s.ahead
	s.ahead = 0
	s.requests = append(s.requests, request)
	reply := Reply{Text: "a"}
	switch {
	case request.Refused, request.IsWarming():
	case request.IsJudging():
		reply = Reply{Text: s.kind}
	case request.IsSorting():
		reply = Reply{Text: s.sorts.Reply(request.Messages[len(request.Messages)-2].Text(), request.Last())}
	default:
		reply = s.answer(request)
	}
	s.mu.Unlock()
	switch {
	case request.Refused:
		http.Error(w, string(answer), status)
	case reply.Status != 0:
		w.Header().Set("Retry-After", reply.RetryAfter)
		http.Error(w, `{"error":`+reply.Error+`}`, reply.Status)
	default:
		reply.write(w, r, f, request.Body["stream"] == true)
	}
}

// read has the engine read the prompt and write one token. That token is forced, since noise may be half a character.
func (s *Script) read(r *http.Request, body []byte) (int, []byte) {
	var probe map[string]json.RawMessage
	_ = json.Unmarshal(body, &probe)
	probe["stream"] = []byte("false")
	probe["max_tokens"] = []byte("1")
	probe["logit_bias"] = []byte(`[["a",1000]]`)
	delete(probe, "max_completion_tokens")
	body, _ = json.Marshal(probe)
	return s.pass(r, body)
}

var readAheadOf = regexp.MustCompile(`"prompt_n":(\d+)`)

// readAhead passes a raw completion on, and counts what the engine read for it.
func (s *Script) readAhead(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the engine refuses a broken one
	status, answer := s.pass(r, body)
	if found := readAheadOf.FindAllSubmatch(answer, -1); found != nil {
		read, _ := strconv.Atoi(string(found[len(found)-1][1])) // it is all digits
		s.mu.Lock()
		s.ahead += read
		s.mu.Unlock()
	}
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

// pass sends a body to the engine, on the route of r.
func (s *Script) pass(r *http.Request, body []byte) (int, []byte) {
	ctx := r.Context()
	if s.Thorough {
		ctx = context.WithoutCancel(ctx)
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.engine+r.URL.Path, bytes.NewReader(body))
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, answer
}

type object = map[string]any

func (reply Reply) write(w http.ResponseWriter, r *http.Request, f figures, stream bool) {
	finish := cmp.Or(reply.Finish, "stop")
	calls := []object(nil)
	for i, call := range reply.Calls {
		finish = cmp.Or(reply.Finish, "tool_calls")
		calls = append(calls, object{
			"index":    i,
			"id":       call.ID,
			"type":     "function",
			"function": object{"name": call.Name, "arguments": call.Arguments},
		})
	}
	words := len(strings.Fields(reply.Text))
	usage := object{"prompt_tokens": f.Usage.Prompt, "completion_tokens": words, "total_tokens": f.Usage.Prompt + words}
	if reply.Uncounted {
		usage = nil
	}
	timings := object{
		"cache_n":   f.Timings["cache_n"],
		"prompt_n":  f.Timings["prompt_n"],
		"prompt_ms": f.Timings["prompt_ms"],
	}
	if !stream {
		reply.hold(r)
		message := object{
			"role":              "assistant",
			"content":           reply.Text,
			"reasoning_content": reply.Reasoning,
			"tool_calls":        calls,
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{
			"id":      "chatcmpl-1",
			"object":  "chat.completion",
			"created": 1,
			"model":   "scripted",
			"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
			"usage":   usage,
			"timings": timings,
		})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		chunk["id"] = "chatcmpl-1"
		chunk["object"] = "chat.completion.chunk"
		chunk["created"] = 1
		chunk["model"] = "scripted"
		data, _ := json.Marshal(chunk)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(d object) { send(object{"choices": []object{{"index": 0, "delta": d}}}) }
	delta(object{"role": "assistant", "content": nil, "reasoning_content": reply.Reasoning})
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		delta(object{"content": word})
	}
	if calls != nil {
		delta(object{"tool_calls": calls})
	}
	reply.hold(r)
	send(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}})
	send(object{"choices": []object{}, "usage": usage, "timings": timings})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func (reply Reply) hold(r *http.Request) {
	if reply.Wait != nil {
		select {
		case <-reply.Wait:
		case <-r.Context().Done():
		}
	}
	if reply.Break || r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
}
