package lab

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// What the stand-in for OpenAI's API takes and has.
const (
	OpenAIKey   = "sk-proj-stand-in"
	OpenAIModel = "gpt-stand-in"
)

// OpenAI stands in for OpenAI's two APIs, with a model that reasons as GPT-5.6 does. It refuses what the service is
// documented to refuse, caches by its rules, and takes four bytes for a token. Like the service, it lists no window.
type OpenAI struct {
	URL string // with the ending by which Précis knows that it has Responses
	// BareURL is its address without that.
	BareURL string
	Host    string // its address without a path
	Models  []string

	mu       sync.Mutex
	answer   func(OpenAIRequest) OpenAIReply
	cached   map[string]bool
	requests []OpenAIRequest
}

// OpenAIRequest is a request for a reply.
type OpenAIRequest struct {
	Route   chat.Route
	Header  http.Header
	Body    gjson.Result
	Refusal string // why it was not taken, if so
	Usage   ServiceUsage
}

// OpenAIReply is what the model says.
type OpenAIReply struct {
	Thinks  int    // tokens, which count against the limit
	Thought string // their summary
	Text    string
	Refusal string
	Calls   []Call
	Items   []object // of Responses, after the text
	Fails   string   // the code of an error that ends a response which has begun
}

// NewOpenAI starts a stand-in whose model says "Done." until it is told otherwise.
func NewOpenAI(owner Owner) *OpenAI {
	o := &OpenAI{Models: []string{OpenAIModel}, cached: map[string]bool{}}
	o.Answer(func(OpenAIRequest) OpenAIReply { return OpenAIReply{Text: "Done."} })
	server := httptest.NewServer(http.HandlerFunc(o.serve))
	owner.Cleanup(server.Close)
	o.Host = server.URL
	o.BareURL = server.URL + "/v1"
	o.URL = o.BareURL + "/responses"
	return o
}

// Answer chooses the replies from now on.
func (o *OpenAI) Answer(answer func(OpenAIRequest) OpenAIReply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answer = answer
}

// Requests returns those so far, refused or not.
func (o *OpenAI) Requests() []OpenAIRequest {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.requests
}

// Last returns the newest request.
func (o *OpenAI) Last() OpenAIRequest { return o.Requests()[len(o.Requests())-1] }

// Refusals returns why requests were not taken.
func (o *OpenAI) Refusals() (all []string) {
	for _, r := range o.Requests() {
		if r.Refusal != "" {
			all = append(all, r.Refusal)
		}
	}
	return all
}

// Bill returns what the requests so far cost, at the prices of Claude's stand-in.
func (o *OpenAI) Bill() (bill float64) {
	for _, r := range o.Requests() {
		bill += r.Usage.cost()
	}
	return bill
}

func (o *OpenAI) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what broke off is no JSON
	request := OpenAIRequest{Route: chat.Route(r.URL.Path), Header: r.Header, Body: gjson.ParseBytes(body)}
	w.Header().Set("X-Ratelimit-Remaining-Tokens", "149984")
	switch model := request.Body.Get("model").Str; {
	case r.URL.Path != "/v1/models" && request.Route != chat.Completions && request.Route != chat.Responses:
		refuseAsOpenAI(w, http.StatusNotFound, "", "Invalid URL")
	case r.Header.Get("Authorization") != "Bearer "+OpenAIKey:
		refuseAsOpenAI(w, http.StatusUnauthorized, "invalid_api_key", "Incorrect API key: "+r.Header.Get("Authorization"))
	case r.URL.Path == "/v1/models":
		var models []object
		for _, name := range o.Models {
			models = append(models, object{"id": name, "object": "model", "created": 1, "owned_by": "system"})
		}
		writeJSON(w, object{"object": "list", "data": models})
	case !slices.Contains(o.Models, model):
		refuseAsOpenAI(w, http.StatusNotFound, "model_not_found", "The model `"+model+"` does not exist.")
	default:
		o.serveReply(w, request)
	}
}

func (o *OpenAI) serveReply(w http.ResponseWriter, r OpenAIRequest) {
	reply, number := o.take(&r)
	switch {
	case r.Refusal != "":
		refuseAsOpenAI(w, http.StatusBadRequest, "", r.Refusal)
	case r.Route == chat.Responses:
		writeAsResponses(w, r, reply, number)
	default:
		writeAsCompletions(w, r, reply)
	}
}

// take checks, answers and bills a request, and returns its number too.
func (o *OpenAI) take(r *OpenAIRequest) (reply OpenAIReply, number int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() { o.requests = append(o.requests, *r) }()
	number = len(o.requests)
	if r.Refusal = r.check(); r.Refusal != "" {
		return reply, number
	}
	reply = o.answer(*r)
	if r.isCutInThought(reply) {
		reply = OpenAIReply{Thinks: r.limit()}
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, fmt.Sprintf("call_%d_%d", number, i))
	}
	r.Usage = o.cache(*r)
	r.Usage.Output = reply.Thinks + len(fmt.Sprint(reply.Text, reply.Calls))/claudeBytesPerToken
	return reply, number
}

func (r OpenAIRequest) limit() int {
	return int(cmp.Or(r.Body.Get("max_output_tokens").Int(), r.Body.Get("max_completion_tokens").Int()))
}

func (r OpenAIRequest) isCutInThought(reply OpenAIReply) bool {
	return r.limit() > 0 && reply.Thinks >= r.limit()
}

// Items returns the messages or items of the prompt.
func (r OpenAIRequest) Items() []gjson.Result {
	if r.Route == chat.Responses {
		return r.Body.Get("input").Array()
	}
	return r.Body.Get("messages").Array()
}

// The rules of the cache, from the library's description of prompt_cache_options.
const (
	openAILeastCached = 1024
	openAIExplicit    = 3 // breakpoints that a request writes, besides the one at its end
	openAILookback    = 80
)

// cache bills a prompt. It is cached only up to a breakpoint: its end, and the last few parts that are marked.
func (o *OpenAI) cache(r OpenAIRequest) (usage ServiceUsage) {
	head := r.Body.Get("[model,tools,instructions,reasoning.effort,reasoning_effort]").Raw
	key, tokens := hashed(head), len(head)/claudeBytesPerToken
	var keys []string
	var sizes, marked []int
	for i, item := range r.Items() {
		words := wordsOf(item)
		key, tokens = hashed(key+words), tokens+len(words)/claudeBytesPerToken
		keys, sizes = append(keys, key), append(sizes, tokens)
		if strings.Contains(item.Raw, `"prompt_cache_breakpoint"`) && tokens >= openAILeastCached {
			marked = append(marked, i)
		}
	}
	for i := max(len(keys)-openAILookback, 0); i < len(keys); i++ {
		if o.cached[keys[i]] {
			usage.Cached = sizes[i]
		}
	}
	for _, i := range marked {
		if o.cached[keys[i]] {
			usage.Cached = max(usage.Cached, sizes[i])
		}
	}
	if tokens < openAILeastCached {
		return ServiceUsage{Fresh: tokens}
	}
	for _, i := range append(marked[max(len(marked)-openAIExplicit, 0):], len(keys)-1) {
		o.cached[keys[i]] = true
	}
	usage.Stored = tokens - usage.Cached
	return usage
}

// wordsOf returns what the model reads of an item, which is the same however its text is wrapped or marked.
func wordsOf(item gjson.Result) string {
	words := item.Get("[role,call_id,tool_call_id,name,arguments,input,tool_calls,encrypted_content,tools]").Raw
	for _, part := range append(item.Get("content").Array(), item.Get("output").Array()...) {
		words += cmp.Or(part.Str, part.Get("text").Str)
	}
	return words
}

func refuseAsOpenAI(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeJSON(w, object{"error": object{"type": "invalid_request_error", "code": code, "message": message, "param": nil}})
}
