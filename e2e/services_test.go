package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

// canned is a service of Chat Completions that has some pages, and gives its answers in order. The last is repeated.
type canned struct {
	*server
	mu  sync.Mutex
	got []gjson.Result
}

// newCanned starts one, with Précis before it. An answer with an error in it has the status 400.
func newCanned(t *testing.T, pages map[string]string, answers []string, args ...string) *canned {
	c := &canned{}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		answer := pages[r.URL.Path]
		if r.URL.Path == completions {
			answer = answers[min(len(c.got), len(answers)-1)]
			c.got = append(c.got, gjson.ParseBytes(peekBody(r)))
		}
		switch {
		case answer == "":
			w.WriteHeader(http.StatusNotFound)
		case strings.HasPrefix(answer, "data:"):
			w.Header().Set("Content-Type", "text/event-stream")
		case strings.Contains(answer, `"error"`):
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(service.Close)
	c.server = newServer(t, append(args, "--engine", service.URL, "--embeddings", "off")...).start()
	return c
}

func (c *canned) last() gjson.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.got[len(c.got)-1]
}

func chunk(delta, finish string, more ...string) string {
	choice := fmt.Sprintf(`{"choices":[{"delta":%s,"finish_reason":%q}]`, delta, finish)
	return streamOf(strings.Join(append([]string{choice}, more...), ",")+"}", "[DONE]")
}

var (
	saysHi    = chunk(`{"content":"Hi."}`, "stop")
	roomyList = map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":90000}]}`}
)

const readsAFile = `"tool_calls":[{"index":0,"id":"c1",` +
	`"function":{"name":"read_file","arguments":"{\"path\":\"0.txt\"}"}}]`

func TestEachServicesWordsForAnOverflowMakeRoom(t *testing.T) {
	t.Parallel()
	for _, words := range []string{
		"The input token count (5000) exceeds the maximum number of tokens allowed (2048).",
		"This model's maximum prompt length is 2048 but the request contains 5000 tokens.",
		"You passed 5000 input tokens. However, the model's context length is only 2048 tokens.",
	} {
		s := newCanned(t, roomyList, []string{fmt.Sprintf(`{"error":{"message":%q}}`, words), saysHi})
		turn := s.open("").say("Hello.")
		lab.Equal(t, words, turn.only("gauge").last().Window, 2048)
		lab.Equal(t, "the reply", turn.only("assistant").texts(), "Hi.")
	}
}

func TestVLLMGetsTheReasoningOfAStepBack(t *testing.T) {
	t.Parallel()
	pages := map[string]string{"/v1/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":9000}]}`}
	answers := []string{chunk(`{"reasoning":"I will look.",`+readsAFile+`}`, "tool_calls"), saysHi}
	s := newCanned(t, pages, answers, "--workspace", files(t, 1, 20))
	s.open("").say("Read 0.txt.")
	lab.Contains(t, s.last().Get("messages").Raw, "I will look.")
}

func TestThinkingThatOnlyTheTotalCountsIsPaidFor(t *testing.T) {
	t.Parallel()
	const usage = `"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":112}`
	s := newCanned(t, roomyList, []string{chunk(`{"content":"Hi."}`, "stop", usage)})
	lab.Equal(t, "tokens of the reply", s.open("").say("Hello.").only("assistant").last().Usage.Reply, 102)
}

func TestAnOllamaCloudModelHasAWindowAndCountsAsHosted(t *testing.T) {
	t.Parallel()
	s := newCanned(t, map[string]string{
		"/v1/models":   `{"data":[{"id":"big:cloud","owned_by":"library"}]}`,
		"/api/version": `{"version":"0.14.0"}`,
		"/api/ps":      `{"models":[]}`,
		"/api/tags":    `{"models":[{"name":"big:cloud","model":"big:cloud","remote_host":"https://ollama.com:443"}]}`,
		"/api/show": `{"remote_host":"https://ollama.com:443",` +
			`"model_info":{"general.architecture":"x","x.context_length":131072}}`,
	}, []string{saysHi})
	gauge := s.open("").opened.last()
	lab.Equal(t, "the window", gauge.Window, 131072)
	lab.Contains(t, gauge.Basis.Rules.Model.Service, "ollama.com")
}

func TestThinkingBetweenToolsSpoilsNoOtherRun(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	claude.Answer(readingOn(1))
	s := onClaude(t, claude, "--window", "8000")
	for _, kind := range []string{"between_tools", "adaptive"} {
		agent := newClaudeAgent(s)
		agent.members["thinking"] = object{"type": kind}
		agent.members["system"] = "You work " + kind + "."
		agent.work(12)
	}
	lab.Contains(t, lastOf(claude).Body.Get("messages").Raw, `"signature"`)
	lab.Contains(t, lastOf(claude).Body.Get("thinking").Raw, "drop_block")
}

func TestClaudeCodesAttributionReachesClaude(t *testing.T) {
	t.Parallel()
	const attribution = "x-anthropic-billing-header: cc_version=2.1.358; cc_entrypoint=cli;"
	claude := lab.NewClaude(t)
	agent := newClaudeAgent(onClaude(t, claude))
	agent.members["system"] = []object{{"type": "text", "text": attribution}, {"type": "text", "text": "Be brief."}}
	agent.step(object{"type": "text", "text": "Hello."})
	sent := lastOf(claude).Body.Get("system.#.text").Raw
	lab.Equal(t, "the system prompt", sent, encoded([]string{attribution, "Be brief."}))
}

func TestAPictureThatIsRefusedDoesNotBlockAChat(t *testing.T) {
	t.Parallel()
	const refusal = `{"error":{"message":"At least one of the image dimensions exceeds the allowed size."}}`
	s := newCanned(t, roomyList, []string{refusal, saysHi})
	c := s.open("")
	turn := c.send(attaching("Look.", picture(50))).until("idle")
	lab.Equal(t, "the reply", turn.only("assistant").texts(), "Hi.")
	lab.Contains(t, turn.only("notice").texts(), "without some of the pictures", "image dimensions")
	lab.Lacks(t, s.last().Raw, "image_url")
}
