package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

// trio is a Précis with a real local engine as its main one, and the stand-ins of two services beside it.
type trio struct {
	*server
	openAI *lab.OpenAI
	claude *lab.Claude
}

func newTrio(t testing.TB, window int, args ...string) trio {
	all := trio{openAI: lab.NewOpenAI(t), claude: lab.NewClaude(t)}
	settings := write(t, "precis.conf", fmt.Sprintf(`
embeddings = off

[engine openai]
address = %s
key = %s
window = 1000
window %s = 200,000
prices = 1, 0.1, 8

[engine claude]
address = %s/v1
key = %s
prices %s = %s
`, all.openAI.URL, lab.OpenAIKey, lab.OpenAIModel, all.claude.URL, lab.ClaudeKey, lab.ClaudeModel, claudePrices))
	all.server = scripted(t, window, append(args, "--config", settings)...)
	return all
}

func (s *server) complete(model string, headers ...string) (*http.Response, string) {
	body := fmt.Sprintf(`{"model":%q,"messages":[%s]}`, model, helloUser)
	return s.request("POST", completions, body, headers...)
}

func (s *server) modelIDs() string { return gjson.Get(s.get("/v1/models"), "data.#.id").Raw }

func TestARequestGoesToTheEngineThatHasItsModel(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 4096)
	s.replies(lab.Reply{Text: "From here."})
	lab.Eventually(t, "all have listed their models", func() bool { return strings.Count(s.modelIDs(), ",") >= 2 })
	local := gjson.Get(s.modelIDs(), "0").Str
	lab.Contains(t, s.modelIDs(), lab.OpenAIModel, lab.ClaudeModel)

	for model, want := range map[string][3]int{
		local: {1, 0, 0}, "": {1, 0, 0}, lab.OpenAIModel: {0, 1, 0}, lab.ClaudeModel + "@Claude": {0, 0, 1},
	} {
		before := s.counts()
		response, answer := s.complete(model, "Authorization", "Bearer the-clients-own", "Session-Id", "of"+model)
		lab.True(t, response.StatusCode == http.StatusOK, "%s: %s", model, answer)
		for i, count := range s.counts() {
			lab.Equal(t, fmt.Sprintf("requests for %q at engine %d", model, i), count-before[i], want[i])
		}
	}
	lab.Lacks(t, fmt.Sprint(s.openAI.Last().Header), lab.ClaudeKey, "the-clients-own")
	lab.Lacks(t, fmt.Sprint(lastOf(s.claude).Header), lab.OpenAIKey, "the-clients-own")

	response, answer := s.complete("gpt-typo")
	lab.Equal(t, "an unknown model", response.StatusCode, http.StatusNotFound)
	lab.Contains(t, answer, "gpt-typo", "main has "+local, "openai has "+lab.OpenAIModel, "claude has "+lab.ClaudeModel)
}

func (s trio) counts() [3]int {
	return [3]int{len(s.Requests(lab.IsStep)), len(s.openAI.Requests()), len(s.claude.Requests())}
}

// listOnly is a vLLM that lists one model, and notes the keys that it is sent. While it is down it never answers.
type listOnly struct {
	url    string
	isDown atomic.Bool
	keys   output
}

func newListOnly(t testing.TB, model string) *listOnly {
	e := &listOnly{}
	over := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(&e.keys, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"))
		switch {
		case e.isDown.Load():
			<-over
		case r.URL.Path == "/v1/models":
			_, _ = fmt.Fprintf(w, `{"data":[{"id":%q,"owned_by":"vllm","max_model_len":9000}]}`, model)
		case r.URL.Path == completions:
			http.Error(w, "This key is wrong: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { close(over) })
	e.url = server.URL
	return e
}

func TestAnEngineThatHangsDelaysNoOther(t *testing.T) {
	t.Parallel()
	hung, service := newListOnly(t, "slow"), lab.NewOpenAI(t)
	hung.isDown.Store(true)
	settings := fmt.Sprintf("[engine hung]\naddress = %s\n[engine openai]\naddress = %s\nkey = %s\nwindow = 9000\n",
		hung.url, service.URL, lab.OpenAIKey)
	s := newServer(t, "--config", write(t, "precis.conf", settings), "--embeddings", "off").start()

	const halfItsTimeout = 5 * time.Second
	started := time.Now()
	lab.Eventually(t, "the other's model is listed", func() bool { return s.modelIDs() == `["`+lab.OpenAIModel+`"]` })
	_, answer := s.complete(lab.OpenAIModel)
	lab.Contains(t, answer, "Done.")
	lab.Contains(t, s.get("/engines"), "engine-hung", lab.OpenAIModel)
	lab.Contains(t, s.get("/"), lab.OpenAIModel)
	lab.Below(t, "the wait", time.Since(started), halfItsTimeout)
	lab.Equal(t, "keys at the engine that has none", hung.keys.String(), "")
}

func TestAServiceNeverStandsInForALocalEngine(t *testing.T) {
	t.Parallel()
	local, service := newListOnly(t, lab.OpenAIModel), lab.NewOpenAI(t)
	const layout = "[engine openai]\naddress = %s\nkey = %s\nwindow = 9000\n[engine mine]\naddress = %s\n"
	path := write(t, "precis.conf", fmt.Sprintf(layout, service.URL, lab.OpenAIKey, local.url))
	s := newServer(t, "--config", path, "--embeddings", "off").start()
	both := fmt.Sprintf(`["%s@openai","%[1]s"]`, lab.OpenAIModel)
	lab.Eventually(t, "the bare name is the local engine's", func() bool { return s.modelIDs() == both })

	s.stop()
	lab.OK(t, os.WriteFile(path, fmt.Appendf(nil, layout, service.URL, lab.OpenAIKey, "127.0.0.1:1"), 0o600))
	response, answer := s.start().complete(lab.OpenAIModel)
	lab.Above(t, "the status while it is off", response.StatusCode, 499)
	lab.Contains(t, answer, "mine: ")
	lab.Equal(t, "requests at the service", len(service.Requests()), 0)
}

func TestAMistakeInAnEnginesSettingsNamesItsLine(t *testing.T) {
	t.Parallel()
	const secret, start = "sk-secret", "recall = 0\n\n[engine one]\n"
	for mistake, want := range map[string]string{
		"location = x":                           "line 4: ",
		"key = " + secret:                        "line 3: the engine one has no address",
		"address = https://" + secret + "@x":     "line 4: ",
		"address = x\nwindow = big":              "line 5: ",
		"address = x\nprices m = 1":              "line 5: ",
		"address = x\nkey m = " + secret:         "line 5: ",
		"address = x\nkey = a " + secret:         "line 5: ",
		"address = x\n" + secret:                 "line 5",
		"address = x\nkey-variable = " + secret:  "line 5: ",
		"address = x\n[engine ONE]\naddress = y": "line 5: ",
		"address = x\n[engine a@b]":              "line 5: ",
		"address = x\n[model b]":                 "line 5: ",
		"key = " + strings.Repeat("k", 9000):     "limit of 8 kB",
	} {
		said := failureOf(t, "--data", t.TempDir(), "--config", write(t, "precis.conf", start+mistake))
		lab.Contains(t, said, "precis.conf", want)
		lab.Lacks(t, said, secret)
	}
	var many strings.Builder
	for i := range 33 {
		fmt.Fprintf(&many, "[engine e%d]\naddress = 127.0.0.1:1\n", i)
	}
	lab.Contains(t, failureOf(t, "--data", t.TempDir(), "--config", write(t, "precis.conf", many.String())), "32 engines")
}

func TestAnEngineIsAddedOnThePageAndItsKeyIsNeverShown(t *testing.T) {
	t.Parallel()
	const wrongKey = "sk-a-wrong-key-of-some-length"
	service, quoting := lab.NewOpenAI(t), newListOnly(t, "quoter")
	s := scripted(t, 4096, "--embeddings", "off")
	var shown strings.Builder
	submit := func(kind, name string, more ...string) string {
		form := url.Values{"type": {kind}, "name": {name}}
		for i := 0; i < len(more); i += 2 {
			form.Set(more[i], more[i+1])
		}
		_, page := s.submit("/engines", form)
		shown.WriteString(page)
		return page
	}
	lab.Contains(t, submit("add", "openai", "address", service.URL, "key", lab.OpenAIKey, "window", "lots"),
		"a window is a number", service.URL, "Paste it again")
	submit("add", "openai", "address", service.URL, "key", " "+lab.OpenAIKey+"\n", "window", "9,000")
	lab.Contains(t, submit("add", "OpenAI", "address", service.URL), "already")
	lab.Contains(t, submit("test", "openai", "model", lab.OpenAIModel), "It works.")
	submit("add", "quoting", "address", quoting.url, "key", wrongKey, "window", "9000")
	lab.Contains(t, submit("test", "quoting", "model", "quoter"), "key")
	_, refusal := s.complete("quoter")
	lab.Lacks(t, quoting.keys.String(), lab.OpenAIKey)

	_, answer := s.stop().start().complete(lab.OpenAIModel)
	lab.Contains(t, answer, "Done.")
	saved := filepath.Join(s.data, "engines.json")
	lab.Equal(t, "who may read the keys", lab.Must(os.Stat(saved))(t).Mode().Perm(), 0o600)
	backup := filepath.Join(t.TempDir(), "copy")
	outputOf(t, "backup", "--data", s.data, backup)
	for _, text := range []string{
		shown.String(), refusal, s.get("/engines"), s.get("/"), s.get("/v1/models"), s.get("/metrics"),
		s.log.String(), contentsOf(t, backup),
	} {
		lab.Lacks(t, text, lab.OpenAIKey, wrongKey)
	}

	submit("remove", "openai")
	lab.Lacks(t, string(lab.Must(os.ReadFile(saved))(t))+s.modelIDs(), lab.OpenAIKey, lab.OpenAIModel)
}

// BenchmarkASecondEngine times a whole request through the proxy, to an engine that answers at once.
func BenchmarkASecondEngine(b *testing.B) {
	service := lab.NewOpenAI(b)
	one := fmt.Sprintf("[engine openai]\naddress = %s\nkey = %s\nwindow = 9000\n", service.URL, lab.OpenAIKey)
	two := fmt.Sprintf("[engine mine]\naddress = %s\n", newListOnly(b, "mine").url) + one
	var servers []*server
	for _, settings := range []string{one, two} {
		s := newServer(b, "--config", write(b, "precis.conf", settings), "--embeddings", "off").start()
		s.complete(lab.OpenAIModel)
		servers = append(servers, s)
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, s := range servers { // in turns, so that both meet the same machine
			started := time.Now()
			response, answer := s.complete(lab.OpenAIModel)
			took[i] += time.Since(started)
			lab.True(b, response.StatusCode == http.StatusOK, "%s", answer)
		}
	}
	b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "ms/one")
	b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/two")
}

func TestACommandDoesNotInheritAnEnginesKey(t *testing.T) {
	t.Parallel()
	settings := write(t, "precis.conf", "[engine other]\naddress = "+lab.NewOpenAI(t).URL+"\nkey-variable = MY_OPENAI\n")
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
	s := newServer(t, "--engine", script.URL, "--config", settings, "--workspace", t.TempDir())
	s.Script, s.env = script, []string{"MY_OPENAI=" + lab.OpenAIKey, "MY_COLOUR=teal"}
	c := s.start().replies(calling("bash", `{"command":"env | grep ^MY_"}`), lab.Reply{Text: "Done."}).open("")
	asked := c.post("Go.").until("approval").last()
	c.send(object{"type": "approve", "id": asked.ID, "allow": true}).until("idle")
	lab.Contains(t, s.lastStep().Last(), "teal")
	lab.Lacks(t, s.lastStep().Last(), lab.OpenAIKey)
}
