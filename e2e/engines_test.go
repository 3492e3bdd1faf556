package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

// inFront returns the address of a server that handles each request, and may forward it to a script.
func inFront(t *testing.T, script *lab.Script, handle func(w http.ResponseWriter, r *http.Request) (done bool)) string {
	forward := httputil.NewSingleHostReverseProxy(lab.Must(url.Parse(script.URL))(t))
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if done := handle(w, r); !done {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

// peekBody reads a request's body, and leaves it to be read again.
func peekBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// standIn returns a server, not yet started, in front of an engine that has only OpenAI's API, refuses fields that it
// does not know, and answers the given pages. A real llama-server behind that does the counting.
func standIn(t *testing.T, pages map[string]string, args ...string) *server {
	script := lab.NewScript(t, lab.StartTiny(t, "qwen3", 8192)) // estimates are made for whole vocabularies
	address := inFront(t, script, func(w http.ResponseWriter, r *http.Request) bool {
		unknown := gjson.GetBytes(peekBody(r), "[return_progress,repeat_penalty,n_cache_reuse]").Array()
		switch {
		case r.Header.Get("Authorization") != "Bearer key":
			http.Error(w, `{"error":{"message":"Incorrect API key","code":"invalid_api_key"}}`, http.StatusUnauthorized)
		case r.URL.Path == completions && len(unknown) > 0:
			http.Error(w, `{"error":{"message":"Unrecognized request argument"}}`, http.StatusBadRequest)
		case r.URL.Path == completions:
			return false
		case pages[r.URL.Path] != "":
			_, _ = io.WriteString(w, pages[r.URL.Path])
		default:
			http.NotFound(w, r)
		}
		return true
	})
	s := newServer(t, append(args, "--engine", address+"/v1", "--engine-key", "key")...)
	s.Script = script
	return s
}

// bareList is a list of models that tells no window.
const bareList = `{"data":[{"id":"m"}]}`

func TestAServiceThatTellsNoWindowAsksForIt(t *testing.T) {
	t.Parallel()
	s := standIn(t, map[string]string{"/v1/models": bareList}).start()
	lab.Contains(t, s.get("/"), "Give it with --window")
}

func TestOtherEnginesAreKeptWithinTheirWindow(t *testing.T) {
	t.Parallel()
	const window = 3000
	for maker, c := range map[string]struct {
		pages map[string]string
		args  []string
	}{
		"vLLM": {pages: map[string]string{
			"/v1/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":3000}]}`,
		}},
		"LM Studio": {pages: map[string]string{
			"/v1/models":     bareList,
			"/props":         `{"error":"Unexpected endpoint"}`,
			"/api/v0/models": `{"data":[{"id":"m","max_context_length":99999,"loaded_context_length":3000}]}`,
		}},
		"hosted": {pages: map[string]string{"/v1/models": bareList}, args: []string{"--window", "3000"}},
	} {
		t.Run(maker, func(t *testing.T) {
			s := standIn(t, c.pages, c.args...).start()
			all := s.talk(200).open("").turns(14)
			lab.Equal(t, "the window", all.only("gauge").last().Window, window)
			lab.Equal(t, "exact", all.only("gauge").last().Exact, false)
			lab.Equal(t, "the summary", all.only("compaction").last().Summary, "They talked about the village.")
			past := s.Requests(func(r lab.Request) bool { return r.Prompt > window })
			lab.Equal(t, "prompts past the window", len(past), 0)
			gaugesAreNear(t, all, len(all)/2, func(counted int) int { return counted / 10 })
		})
	}
}

// gaugesAreNear checks the gauge before each reply, from the given frame on, against the engine's count.
func gaugesAreNear(t *testing.T, all frames, from int, allowed func(counted int) int) {
	t.Helper()
	lab.True(t, len(all[from:].only("assistant")) > 0, "there is no reply to check")
	for i := from; i < len(all); i++ {
		if all[i].is("assistant") {
			shown := all[:i].only("gauge").last().Used
			counted := all[i].Usage.Prompt
			lab.True(t, abs(shown-counted) < allowed(counted), "the gauge said %d of %d", shown, counted)
		}
	}
}

func abs(n int) int { return max(n, -n) }

func TestAServicesRefusalsAreHeeded(t *testing.T) {
	t.Parallel()
	s := standIn(t, map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":8000}]}`}).start()
	c := s.talk(250).open("")
	c.turns(6)

	limited := lab.Reply{Status: http.StatusTooManyRequests, Error: `{"message":"Slow down"}`, RetryAfter: "1"}
	s.replies(limited, lab.Reply{Text: "Late."})
	lab.Equal(t, "the reply after a rate limit", c.say("Wait.").only("assistant").texts(), "Late.")

	const overflow = `{"message":"This model's maximum context length is 2048 tokens.","code":"context_length_exceeded"}`
	s.replies(lab.Reply{Status: http.StatusBadRequest, Error: overflow}, lab.Reply{Text: "Fits."})
	lab.Equal(t, "the window after an overflow", c.say("Shrink.").only("gauge").last().Window, 2048)
	lab.True(t, s.lastStep().Prompt < 2048, "the second try had %d tokens", s.lastStep().Prompt)
}

func TestARealOllama(t *testing.T) {
	t.Parallel()
	address := lab.StartOllama(t, lab.Trained(t), 1024)
	s := newServer(t, "--engine", address, "--summary-words", "20", "--summary-tokens", "64").start()
	c := s.open("")
	c.send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 4}}})
	var all frames
	for i := range 5 {
		all = append(all, c.say(lab.Seed(i).Prose(150))...)
	}
	lab.Equal(t, "the window", all.only("gauge").last().Window, 1024)
	lab.True(t, len(all.only("compaction")) > 0, "nothing was compacted")
	for _, reply := range all.only("assistant") {
		lab.True(t, reply.Text != "", "a reply is empty")
	}
	// A prompt that Ollama had cut would count far less.
	gaugesAreNear(t, all, 0, func(counted int) int { return counted/4 + 25 })
}

func TestWithPricesTheBillIsKeptLow(t *testing.T) {
	t.Parallel()
	// work returns an agent's bill, in prices of a cached token, and the page of its conversation.
	work := func(flag string) (bill int, page string) {
		const freshPrice = 4
		s := scripted(t, 16384, flag).working(5)
		o := s.outsider("Be brief.", "Go.")
		o.work(36, 200)
		for _, r := range s.Requests(nil) {
			cached := r.Prompt - r.Computed
			bill += freshPrice*r.Computed + cached
		}
		return bill, s.get("/c/" + o.id())
	}
	usual, _ := work("--masking=batched")
	priced, page := work("--prices=3,0.75,15")
	lab.True(t, priced < usual*9/10, "the bill is %d, against %d", priced, usual)

	saved := regexp.MustCompile(`a saving of ([\d.]+) `).FindStringSubmatch(page)
	lab.True(t, saved != nil, "the page shows no saving")
	lab.True(t, lab.Must(strconv.ParseFloat(saved[1], 64))(t) > 0, "the saving is %s", saved[1])
}

func TestAConversationStaysWithItsEngineAndMovesWhenThatFails(t *testing.T) {
	t.Parallel()
	const turns = 3
	failing := lab.StartTiny(t, "llama2", 2048)
	second := lab.NewScript(t, failing)
	var pulses atomic.Int32
	address := inFront(t, second, func(_ http.ResponseWriter, r *http.Request) bool {
		peekBody(r) // whole, or a quick answer would close it under the transport
		if r.URL.Path == "/props" {
			pulses.Add(1)
		}
		return false
	})
	s := scriptedOn(t, lab.StartTiny(t, "llama2", 2048), "--engine", address)

	var moved *client
	for i := 0; moved == nil || len(s.Requests(nil)) == 0; i++ {
		lab.True(t, i < 40, "one engine gets no conversation")
		before := len(second.Requests(nil))
		c := s.open("")
		c.turns(turns)
		got := len(second.Requests(nil)) - before
		lab.True(t, got%turns == 0, "the second engine got %d requests of %d turns", got, turns)
		if got > 0 {
			moved = c
		}
	}

	failing.Kill()
	moved.say("Moved.")
	failing.Restart(lab.Model(t, "llama2"), 2048)
	pulses.Store(0)
	lab.Eventually(t, "a pulse has found the engine again, and the next has begun", func() bool {
		return pulses.Load() >= 2
	})
	moved.say("Stayed.")
	lab.Contains(t, s.lastStep().Text(), "Moved.", "Stayed.")
}
