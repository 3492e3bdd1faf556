package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/lab"
)

// mirror is a service that takes any request, and answers as it is told.
type mirror struct {
	*server
	route string

	mu       sync.Mutex
	status   int
	header   http.Header
	answer   string // a stream if it starts with "data:"
	got      gjson.Result
	gotHead  http.Header
	sessions int
}

const (
	helloUser   = `{"role":"user","content":"Hello."}`
	newField    = `"field_of_the_future":{"kept":[1,"<&>"]}`
	mirrorUsage = `"usage":{"input_tokens":9,"output_tokens":1,"prompt_tokens":9,"completion_tokens":1}`
)

func newMirror(t *testing.T, route string) *mirror {
	m := &mirror{route: route}
	service := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(service.Close)
	ending := map[string]string{responsesRoute: responsesRoute, messagesRoute: "/anthropic"}[route]
	m.server = newServer(t, "--engine", service.URL+ending, "--window", "100000", "--model", "m", "--recall", "0").start()
	return m.says("")
}

func (m *mirror) serve(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1/models"):
		_, _ = io.WriteString(w, bareList)
	case strings.HasSuffix(r.URL.Path, m.route):
		m.got, m.gotHead = gjson.ParseBytes(peekBody(r)), r.Header
		for name, values := range m.header {
			w.Header()[name] = values
		}
		if strings.HasPrefix(m.answer, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(m.status)
		_, _ = io.WriteString(w, m.answer)
	default:
		http.NotFound(w, r)
	}
}

func (m *mirror) answers(status int, header http.Header, answer string) *mirror {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status, m.header, m.answer = status, header, answer
	return m
}

func streamOf(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

// says has the service answer with one item or block, or with some words.
func (m *mirror) says(part string) *mirror {
	switch m.route {
	case responsesRoute:
		return m.answers(http.StatusOK, nil, `{"id":"resp_1","status":"completed","output":[`+part+`],`+newField+`}`)
	case messagesRoute:
		return m.answers(http.StatusOK, nil, streamOf(
			`{"type":"message_start","message":{"id":"msg_1","role":"assistant",`+mirrorUsage+`,`+newField+`}}`,
			`{"type":"content_block_start","index":0,"content_block":`+cmp.Or(part, `{"type":"text","text":"Hi."}`)+`}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},`+mirrorUsage+`}`))
	}
	const words = `{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"}]}`
	return m.answers(http.StatusOK, nil, cmp.Or(part, words))
}

// ask sends messages in a conversation of their own. The members may be empty.
func (m *mirror) ask(members string, messages ...string) (*http.Response, string) {
	list := map[bool]string{true: "input", false: "messages"}[m.route == responsesRoute]
	body := fmt.Sprintf(`{%q:[%s],"store":false}`, list, strings.Join(messages, ","))
	for name, value := range gjson.Parse(members).Map() {
		body, _ = sjson.SetRaw(body, name, value.Raw)
	}
	m.sessions++
	return m.request("POST", m.route, body, "Session-Id", fmt.Sprint(m.sessions),
		"Openai-Beta", "b", "Anthropic-Beta", "b")
}

func (m *mirror) last() gjson.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.got
}

// spelt returns JSON in one order, and without the cache marks that Précis sets anew for Claude.
func spelt(value gjson.Result) string {
	var unmark func(any)
	unmark = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, one := range value {
				unmark(one)
			}
		case object:
			delete(value, "cache_control")
			for _, one := range value {
				unmark(one)
			}
		}
	}
	plain := value.Value()
	unmark(plain)
	return encoded(plain)
}

// carriedOut are the members that the manual says Précis follows itself, changes or refuses, whatever the engine.
var carriedOut = map[string][]string{
	completions:    {"model", "functions", "function_call"},
	responsesRoute: {"model", "background", "context_management", "conversation", "previous_response_id", "prompt"},
	messagesRoute:  {"model", "cache_control", "context_management", "system"},
}

// TestWhatIsNotEditedPassesUnchanged walks the types of the official libraries.
func TestWhatIsNotEditedPassesUnchanged(t *testing.T) {
	t.Parallel()
	printed := lab.Must(lab.Python(t, "testdata/samples.py").Output())(t)
	for name, route := range map[string]string{
		"completions": completions, "responses": responsesRoute, "messages": messagesRoute,
	} {
		t.Run(name, func(t *testing.T) {
			m, samples := newMirror(t, route), gjson.GetBytes(printed, name)
			for _, kind := range []string{"members", "given", "answered"} {
				lab.Above(t, "samples of "+kind, samples.Get(kind+".#").Int(), 1)
			}
			for _, member := range samples.Get("members").Array() {
				m.checkMember(t, member)
			}
			future := gjson.Parse(`{"type":"type_of_the_future",` + newField + `}`)
			for _, given := range samples.Get("given").Array() {
				m.checkGiven(t, given, samples.Get("given").Array())
			}
			for _, answered := range samples.Get("answered").Array() {
				m.checkAnswered(t, answered)
			}
			if route != completions {
				m.says("").checkGiven(t, future, nil)
				m.checkAnswered(t, future)
			}
			if route == responsesRoute {
				m.checkEvents(t, samples.Get("events").Array())
			}
		})
	}
}

func (m *mirror) checkMember(t *testing.T, member gjson.Result) {
	name := member.Get("@keys.0").Str
	value := member.Get(name)
	choosesTool := name == "tool_choice" && value.IsObject() && m.route == completions // only that one is then offered
	isRefused := value.Get("type").Str == "continue" || value.Get("0.type").Str == "custom" && m.route == completions
	needsStream := name == "stream_options" && m.route == completions
	if slices.Contains(carriedOut[m.route], name) || choosesTool || isRefused || needsStream {
		return
	}
	response, answer := m.ask(member.Raw, helloUser)
	got := m.last().Get(name)
	if name == "include" { // Précis adds the reasoning
		got = gjson.Parse("[" + got.Get("0").Raw + "]")
	}
	if response.StatusCode != http.StatusOK || spelt(got) != spelt(value) {
		t.Errorf("%s became %s: %.200s", member.Raw, got.Raw, answer)
	}
}

// checkGiven sends a message, an item or a block where it may stand, and wants the service to get it.
func (m *mirror) checkGiven(t *testing.T, given gjson.Result, all []gjson.Result) {
	if m.route == completions {
		plain, _ := sjson.Delete(given.Raw, "name")     // the text would get a label
		plain, _ = sjson.Delete(plain, "function_call") // which becomes a call in the newer form
		given = gjson.Parse(plain)
	}
	messages := m.around(given, all)
	if messages == nil {
		return
	}
	response, answer := m.ask("", messages...)
	if response.StatusCode != http.StatusOK || !strings.Contains(spelt(m.last()), spelt(given)) {
		t.Errorf("%.400s became %.900s: %.200s", spelt(given), spelt(m.last()), answer)
	}
}

// around returns a valid history that has a sample in it, or nil if that is for Précis itself.
func (m *mirror) around(given gjson.Result, all []gjson.Result) []string {
	kind, role := given.Get("type").Str, given.Get("role").Str
	first := func(kind string) string {
		if at := slices.IndexFunc(all, func(one gjson.Result) bool { return one.Get("type").Str == kind }); at >= 0 {
			return all[at].Raw
		}
		return ""
	}
	said := func(role string, blocks ...string) string {
		return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + `],` + newField + `}`
	}
	switch {
	case m.route == completions && role == "function":
		return nil // it answers a call in the older form, which becomes one in the newer
	case m.route == completions && role == "tool":
		return []string{helloUser, `{"role":"assistant","tool_calls":[{"id":"call_1","function":{"name":"f"}}]}`, given.Raw}
	case m.route == completions && role == "assistant":
		return []string{helloUser, given.Raw, `{"role":"tool","tool_call_id":"call_1","content":"Done."}`, helloUser}
	case m.route == completions:
		return []string{given.Raw, helloUser, given.Raw}
	case m.route == messagesRoute && kind == "tool_result":
		return []string{helloUser, said("assistant", first("tool_use")), said("user", given.Raw)}
	case m.route == messagesRoute && slices.Contains([]string{"text", "image", "document", "search_result"}, kind):
		return []string{said("user", given.Raw)}
	case m.route == messagesRoute && kind == "tool_use":
		return []string{helloUser, said("assistant", given.Raw), said("user", first("tool_result"))}
	case m.route == messagesRoute:
		return []string{helloUser, said("assistant", given.Raw, `{"type":"text","text":"So."}`), helloUser}
	case slices.Contains([]string{"compaction", "compaction_trigger", "item_reference"}, kind):
		return nil
	case kind == "reasoning":
		return []string{helloUser, given.Raw, `{"role":"assistant","content":"So."}`, helloUser}
	}
	call := strings.NewReplacer("search_output", "search_call", "call_output", "call").Replace(kind)
	result := strings.Replace(call+"_output", "tool_search_call_output", "tool_search_output", 1)
	history := []string{helloUser, first(call), first(result), helloUser}
	if kind == call {
		history[1] = given.Raw
	} else {
		history[2] = given.Raw
	}
	return slices.DeleteFunc(history, func(item string) bool { return item == "" })
}

func (m *mirror) checkAnswered(t *testing.T, answered gjson.Result) {
	if m.route == completions {
		valid, _ := sjson.Set(answered.Raw, "choices.0.index", 0)
		answered = gjson.Parse(valid)
	}
	_, answer := m.says(answered.Raw).ask("", helloUser)
	got := spelt(gjson.Parse(answer))
	if !strings.Contains(got, spelt(answered)) || !gjson.Get(answer, "field_of_the_future").Exists() {
		t.Errorf("%.400s came back as %.600s", spelt(answered), got)
	}
}

// checkEvents has the service stream one event of each type, and wants each passed on with all but its numbers.
func (m *mirror) checkEvents(t *testing.T, samples []gjson.Result) {
	seen := map[string]bool{"response.created": true, "response.completed": true, "response.incomplete": true}
	seen["error"], seen["response.failed"] = true, true
	events := []string{
		`{"type":"response.created","response":{"id":"resp_1"}}`,
		`{"type":"response.output_item.added","output_index":7,"item":{"type":"message","role":"assistant"}}`,
		`{"type":"response.of_the_future",` + newField + `}`,
	}
	for _, event := range samples {
		if kind := event.Get("type").Str; !seen[kind] {
			seen[kind] = true
			events = append(events, event.Raw)
		}
	}
	lab.Above(t, "types of event", len(events), 40)
	last := `{"type":"response.completed","response":{"id":"resp_1","status":"completed"}}`
	_, answer := m.answers(http.StatusOK, nil, streamOf(append(events, last)...)).ask(`{"stream":true}`, helloUser)
	unnumbered := func(event string) string {
		for _, path := range []string{"sequence_number", "output_index", "response.id", "response.output"} {
			event, _ = sjson.Delete(event, path)
		}
		return spelt(gjson.Parse(event))
	}
	var got []string
	for line := range strings.Lines(answer) {
		if event, isData := strings.CutPrefix(line, "data: "); isData {
			lab.Equal(t, "its number", gjson.Get(event, "sequence_number").Int(), int64(len(got)))
			got = append(got, unnumbered(event))
		}
	}
	for _, event := range events {
		lab.True(t, slices.Contains(got, unnumbered(event)), "%.300s was not passed on", event)
	}
}

func TestAServicesStatusErrorAndHeadersPassUnchanged(t *testing.T) {
	t.Parallel()
	limits := http.Header{
		"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "X-Ratelimit-Reset-Tokens": {"6m0s"}, "Request-Id": {"req_1"},
		"X-Should-Retry": {"true"}, "Retry-After": {"9"}, "Retry-After-Ms": {"9000"},
	}
	for _, route := range []string{completions, responsesRoute, messagesRoute} {
		m := newMirror(t, route)
		given := limits.Clone()
		given.Set("Set-Cookie", "a=b")
		given.Set("X-Accel-Redirect", "/secret")
		check := func(response *http.Response, status int) {
			lab.Equal(t, route+": the status", response.StatusCode, status)
			for name := range given {
				lab.Equal(t, route+": "+name, response.Header.Get(name), limits.Get(name))
			}
		}
		response, _ := m.answers(http.StatusOK, given, m.answer).ask("", helloUser)
		check(response, http.StatusOK)
		lab.Equal(t, "the betas", m.gotHead.Get("Openai-Beta")+m.gotHead.Get("Anthropic-Beta"), "b")

		refusal := `{"type": "error", "error": {"type": "rate_limit_error", "message": "` +
			strings.Repeat("Slow down. ", 90) + `", "details": {"plan": "max"}}, "request_id": "req_1"}`
		for _, status := range []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusInternalServerError} {
			response, answer := m.answers(status, given, refusal).ask(`{"stream":true}`, helloUser)
			check(response, status)
			lab.Equal(t, route+": the body", answer, refusal)
		}

		response, _ = m.answers(http.StatusOK, nil, streamOf("{}")).ask("", helloUser)
		lab.Equal(t, route+": after an answer that broke off", response.Header.Get("X-Should-Retry"), "false")
	}
}
