package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

// standIn stands in for an engine that has only OpenAI's API, refuses fields that it does not know,
// and answers the given pages. A real llama-server behind it does the counting.
func standIn(t *testing.T, pages map[string]string) (*lab.Script, string) {
	script := lab.NewScript(t, lab.StartTiny(t, "qwen3", 8192))
	forward := httputil.NewSingleHostReverseProxy(lab.Must(url.Parse(script.URL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch unknown := gjson.GetBytes(body, "[return_progress,repeat_penalty,n_cache_reuse]").Raw; {
		case r.Header.Get("Authorization") != "Bearer key":
			http.Error(w, `{"error":{"message":"Incorrect API key","code":"invalid_api_key"}}`, http.StatusUnauthorized)
		case r.URL.Path == completions && unknown != "[]":
			http.Error(w, `{"error":{"message":"Unrecognized request argument"}}`, http.StatusBadRequest)
		case r.URL.Path == completions:
			forward.ServeHTTP(w, r)
		case pages[r.URL.Path] != "":
			_, _ = io.WriteString(w, pages[r.URL.Path])
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return script, front.URL + "/v1"
}

func TestOtherEnginesTellTheirWindowOrAskForIt(t *testing.T) {
	t.Parallel()
	const bare = `{"data":[{"id":"m"}]}`
	for maker, pages := range map[string]map[string]string{
		"vLLM":      {"/v1/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":3000}]}`},
		"LM Studio": {"/v1/models": bare, "/props": `{"error":"Unexpected endpoint"}`, "/api/v0/models": `{"data":[{"id":"m","max_context_length":99999,"loaded_context_length":3000}]}`},
		"hosted":    {"/v1/models": bare},
	} {
		script, address := standIn(t, pages)
		s := newServer(t, "--engine", address, "--engine-key", "key")
		if s.Script = script; maker == "hosted" {
			lab.Contains(t, s.start().get("/"), "Give it with --window")
			s.stop()
			s.args = append(s.args, "--window", "3000")
		}
		all, gauge := s.start().talk(200).open("").turns(14), frame{}
		for _, f := range all[len(all)/2:] {
			if f.is("gauge") {
				gauge = f
			} else if f.is("assistant") && gauge.Used > 0 {
				lab.True(t, !gauge.Exact && gauge.Window == 3000 && 10*abs(gauge.Used-f.Usage.Prompt) < f.Usage.Prompt, "%s: the gauge said %d of %d", maker, gauge.Used, f.Usage.Prompt)
			}
		}
		lab.True(t, all.only("compaction").last().Summary == "They talked about the village." && len(s.Requests(func(r lab.Request) bool { return r.Prompt > 3000 })) == 0, "%s overflowed", maker)
	}
}

func abs(n int) int { return max(n, -n) }

func TestAServicesRefusalsAreHeeded(t *testing.T) {
	t.Parallel()
	script, address := standIn(t, map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":8000}]}`})
	s := newServer(t, "--engine", address, "--engine-key", "key").start()
	s.Script = script
	c := s.talk(250).open("")
	c.turns(6)
	s.replies(lab.Reply{Status: 429, Error: `{"message":"Slow down"}`, RetryAfter: "1"}, lab.Reply{Text: "Late."})
	started := time.Now()
	lab.True(t, c.say("Wait.").only("assistant").texts() == "Late." && time.Since(started) >= time.Second, "Retry-After was not honoured")

	s.replies(lab.Reply{Status: 400, Error: `{"message":"This model's maximum context length is 2048 tokens.","code":"context_length_exceeded"}`}, lab.Reply{Text: "Fits."})
	lab.True(t, c.say("Shrink.").only("gauge").last().Window == 2048 && s.lastStep().Prompt < 2048, "the window was not learned")
}

func TestARealOllama(t *testing.T) {
	t.Parallel()
	address := lab.StartOllama(t, lab.Must(lab.Real())(t), 1024)
	s := newServer(t, "--engine", address, "--summary-words", "20", "--summary-tokens", "64").start()
	c := s.open("")
	c.send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 4}}})
	var all frames
	for i := range 5 {
		all = append(all, c.say(lab.Seed(i).Prose(150))...)
	}
	lab.True(t, all.only("gauge").last().Window == 1024 && len(all.only("compaction")) > 0, "the gauge is %+v", all.only("gauge").last())
	for i, f := range all {
		if gauge := all[:i].only("gauge").last(); f.is("assistant") { // a prompt that Ollama had cut would count far less
			lab.True(t, f.Text != "" && 4*abs(gauge.Used-f.Usage.Prompt) < f.Usage.Prompt+100, "the gauge said %d of %d", gauge.Used, f.Usage.Prompt)
		}
	}
}

func TestWithPricesTheBillIsKeptLow(t *testing.T) {
	t.Parallel()
	sent := map[string]int{}
	for _, flag := range []string{"--masking=batched", "--prices=3,0.75,15"} {
		s := scripted(t, 16384, flag).working(5)
		o := s.outsider("Be brief.", "Go.")
		o.work(36, 200)
		for _, r := range s.Requests(nil) {
			sent[flag] += 4*r.Computed + r.Prompt - r.Computed
		}
		if saved := regexp.MustCompile(`which saved ([\d.]+)\.`).FindStringSubmatch(s.get("/c/" + o.id())); strings.Contains(flag, "prices") {
			lab.True(t, saved != nil && lab.Must(strconv.ParseFloat(saved[1], 64))(t) > 0, "the page shows no saving")
		}
	}
	lab.True(t, sent["--prices=3,0.75,15"] < sent["--masking=batched"]*9/10, "bills: %v", sent)
}

func TestAConversationStaysWithItsEngineAndMovesWhenThatFails(t *testing.T) {
	t.Parallel()
	engine := lab.StartTiny(t, "llama2", 2048)
	second := lab.NewScript(t, engine)
	s := scriptedOn(t, lab.StartTiny(t, "llama2", 2048), "--engine", second.URL)
	var moved *client
	for i := 0; moved == nil || len(s.Requests(nil)) == 0; i++ {
		before, c := len(second.Requests(nil)), s.open("")
		c.turns(3)
		lab.True(t, i < 40 && (len(second.Requests(nil))-before)%3 == 0, "a conversation changed engines, or one has none")
		if len(second.Requests(nil)) > before {
			moved = c
		}
	}
	engine.Kill()
	moved.say("Moved.")
	engine.Restart(lab.Must(lab.Tiny("llama2"))(t), 2048)
	time.Sleep(1500 * time.Millisecond) // a pulse finds it again
	moved.say("Stayed.")
	lab.Contains(t, s.lastStep().Text(), "Moved.", "Stayed.")
}
