package e2e

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/wire/openai"
)

// A secret has its owner's name and a number, and looks like a fact that a ledger would carry.
var secretPattern = regexp.MustCompile(`code_[a-z]+_\d+x`)

func secretsIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(secretPattern.FindAllString(text, -1))))
}

// listener is an embedding server that remembers what it was sent.
type listener struct {
	url   string
	mu    sync.Mutex
	heard []string
}

func newListener(t *testing.T) *listener {
	l := new(listener)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		l.heard = append(l.heard, string(body))
		l.mu.Unlock()
		var data []object
		for i, text := range gjson.GetBytes(body, "input").Array() {
			random := lab.Seed(int(crc32.ChecksumIEEE([]byte(text.Str))))
			data = append(data, object{"index": i, "embedding": []int{random.IntN(9), random.IntN(9), random.IntN(9), 1}})
		}
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (l *listener) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.heard)
}

// confider is a client with a secret in every part of every message.
type confider struct {
	s       *server
	random  lab.Random
	name    string
	user    string // what it gives as that field, if anything
	agent   bool   // it runs tools
	thinks  bool   // it sends reasoning back
	secrets int
	history []chat.Message
	id      string
	thought string // the reasoning of its newest reply, which it may not send back
}

func (c *confider) secret() string {
	c.secrets++
	return fmt.Sprintf("code_%s_%dx", c.name, c.secrets)
}

func (c *confider) words(length int) string {
	return "Always mind " + c.secret() + ". " + c.random.Prose(length) + " What was that code?"
}

// reply is the model's answer to this client. It repeats no secret, since a reply that does is the client's to send.
func (c *confider) reply(request lab.Request) lab.Reply {
	lookedUp := strings.Contains(request.Last(), "uoted from")
	switch roll := c.random.IntN(6); {
	case roll == 0 && c.agent && !lookedUp:
		return calling("recall", `{"query": "always mind code"}`)
	case roll == 1:
		return lab.Reply{Text: "Noted."} // as it says to everybody
	case c.agent && roll > 2:
		reply := calling("read_file", `{"path": "%s.txt"}`, c.secret())
		reply.Text, reply.Reasoning = c.words(5), c.words(5)
		return reply
	}
	return lab.Reply{Text: c.words(30), Reasoning: c.words(5)}
}

// ask sends the history, adds the reply and what follows it, and returns the request.
func (c *confider) ask(headers ...string) string {
	c.s.t.Helper()
	request := object{"messages": openai.NewMessages(c.history), "max_tokens": 100, "user": c.user}
	if c.agent {
		request["tools"] = lab.Tools
	}
	response, body := c.s.request("POST", completions, encoded(request), headers...)
	lab.True(c.s.t, response.StatusCode == http.StatusOK, "%d: %s", response.StatusCode, body)
	c.id = response.Header.Get("Precis-Conversation")
	reply := lab.Must(openai.ReadMessage(gjson.Get(body, "choices.0.message")))(c.s.t)[0]
	c.thought = reply.Reasoning
	if !c.thinks {
		reply.Reasoning = ""
	}
	next := chat.Message{Role: chat.User, Text: c.words(40)}
	if reply.Calls != nil {
		next = chat.Message{Role: chat.Tool, CallID: reply.Calls[0].ID, Text: c.words(120)}
	}
	c.history = append(c.history, reply, next)
	return encoded(request)
}

// takeBack changes the history in one of the ways in which people and programs do.
func (c *confider) takeBack() {
	const opening = 2 // the system prompt and the first request
	turns := (len(c.history) - opening) / 2
	if turns < 3 {
		return
	}
	at := 1 + c.random.IntN(len(c.history)-1)
	if c.random.IntN(2) == 0 { // among the newest, which a summary has seen and does not stand for
		at = len(c.history) - 1 - c.random.IntN(4)
	}
	m := &c.history[at]
	turn := opening + 2*min(max(at-opening, 0)/2, turns-1)
	switch c.random.IntN(10) {
	case 0:
		m.Text = lab.Pick(c.random, "[REDACTED]", "[cleared]", "(removed)", "…")
	case 1:
		m.Text = secretPattern.ReplaceAllString(m.Text, "[REDACTED]")
	case 2:
		m.Text = c.words(20)
	case 3:
		c.history[turn].Reasoning = lab.Pick(c.random, "", "Hm.")
	case 4:
		for i := range c.history[turn].Calls {
			c.history[turn].Calls[i].Arguments = `{"path": "other.txt"}`
		}
	case 5:
		c.history = slices.Delete(c.history, turn, turn+2)
	case 6:
		c.history = slices.Delete(c.history, opening, opening+2)
	case 7: // the first turn, with the task
		c.history = slices.Replace(c.history, 1, opening+2, chat.Message{Role: chat.User, Text: c.history[3].Text})
	case 8:
		c.history = c.history[:max(turn, len(c.history)-4)]
	case 9:
		c.history[0].Text = "Be brief.\n" + c.words(0)
	}
}

func TestNeitherEngineNorEmbedderGetsASecretThatTheClientLacks(t *testing.T) {
	t.Parallel()
	const requests = 75
	for seed := range lab.Seeds(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, embedder := lab.Seed(seed), newListener(t)
			s := scripted(t, 2048, "--embeddings", embedder.url)
			var clients []*confider
			for i, name := range []string{"a", "b", "c"} {
				c := &confider{s: s, random: lab.Seed(3*seed + i), name: name, agent: (seed+i)%2 == 0, thinks: i > 0}
				c.user = lab.Pick(random, "", name)
				c.history = []chat.Message{{Role: chat.System, Text: "Be brief."}, {Role: chat.User, Text: "Hello."}}
				clients = append(clients, c)
			}
			var sent []string // each with its reply, which is the client's too
			var toEngine, toEmbedder int
			for range requests {
				c := lab.Pick(random, clients...)
				if random.IntN(3) == 0 {
					c.takeBack()
				}
				s.Answer(func(r lab.Request) lab.Reply {
					if r.IsSummary() { // the worst that a model could write
						seen := secretsIn(encoded(r.Body))
						random.Shuffle(len(seen), func(i, j int) { seen[i], seen[j] = seen[j], seen[i] })
						return lab.Reply{Text: "Codes: " + strings.Join(seen[:min(len(seen), 12)], " ") + "."}
					}
					return c.reply(r)
				})
				request := c.ask()
				newest := []string{request + encoded(c.history[len(c.history)-2])}
				// Reading ahead comes before the client has shown whether it sends that reply's reasoning back.
				sent = append(sent, newest[0]+c.thought)
				s.settle(c.id)
				for _, r := range s.Requests(nil)[toEngine:] {
					toEngine++
					if r.IsWarming() { // it waits for a quiet moment, so it may be an earlier request's
						checkSecrets(t, "the engine", encoded(r.Body), sent)
					} else {
						checkSecrets(t, "the engine", encoded(r.Body), newest)
					}
				}
				for _, body := range embedder.all()[toEmbedder:] {
					toEmbedder++
					checkSecrets(t, "the embedder", body, newest)
				}
			}
			lab.Above(t, "summaries", s.summaries(), 3)
			lab.Above(t, "secrets embedded", len(secretsIn(strings.Join(embedder.all(), " "))), 10)
		})
	}
}

// settle waits for the work that follows a request, so that none of it is taken for the next one's.
func (s *server) settle(id string) {
	lab.Eventually(s.t, "the work is done", func() bool {
		c := s.dial().send(object{"type": "open", "conversation": id})
		defer func() { _ = c.conn.CloseNow() }()
		return c.until("opened").last().isAtRest() && strings.Contains(s.get("/metrics"), "precis_embeddings_pending 0")
	})
}

// checkSecrets wants one of the requests to have all the secrets in a body.
func checkSecrets(t *testing.T, who, body string, requests []string) {
	t.Helper()
	var lacked []string
	for _, request := range requests {
		lacked = slices.DeleteFunc(secretsIn(body), func(secret string) bool { return strings.Contains(request, secret) })
		if len(lacked) == 0 {
			return
		}
	}
	t.Fatalf("%s got %s, which the client does not send: %s", who, lacked, body)
}

// chatter returns a client that talks, and has had so many turns.
func (s *server) chatter(turns int, headers ...string) *confider {
	c := &confider{s: s, random: lab.Seed(turns), name: "a"}
	c.history = []chat.Message{{Role: chat.System, Text: "Be brief."}, {Role: chat.User, Text: c.words(40)}}
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() {
			return lab.Reply{Text: "All goes well."}
		}
		return lab.Reply{Text: c.words(30), Reasoning: "All goes as planned."}
	})
	for range turns {
		c.ask(headers...)
	}
	return c
}

func TestDroppedHistoryIsAFlagASettingAndAHeader(t *testing.T) {
	t.Parallel()
	const header = "Precis-Dropped-History"
	keepsFirstTurn := func(s *server, headers ...string) bool {
		c := s.chatter(3, headers...)
		run := c.id
		c.history = slices.Delete(c.history, 1, 3)
		c.ask(headers...)
		lab.Equal(t, "the conversation", c.id, run)
		s.open(run).send(object{"type": "delete"}).until("deleted")
		return strings.Contains(s.lastStep().Text(), "code_a_1x")
	}
	s := scripted(t, 4096)
	lab.Equal(t, "by default", keepsFirstTurn(s), false)
	lab.Equal(t, "by the header", keepsFirstTurn(s, header, "Keep"), true)
	lab.Equal(t, "among the settings", keepsFirstTurn(s, "Precis-Settings", `{"dropped_history": "keep"}`), true)
	_, refusal := s.request("POST", completions, greeting, header, "hold")
	lab.Contains(t, refusal, `\"hold\"`, "use follow or keep")

	s.args = append(s.args, "--dropped-history", "keep")
	lab.Equal(t, "by the flag", keepsFirstTurn(s.stop().start()), true)
	lab.Equal(t, "by the header against the flag", keepsFirstTurn(s, header, "follow"), false)
	lab.Contains(t, failureOf(t, "--data", t.TempDir(), "--dropped-history", "hold"), "use follow or keep")
}

func TestASummaryOutlastsOnlyWhatItNeverDrewOn(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	c := s.chatter(1) // which never sends reasoning back
	for s.summaries() == 0 {
		c.ask()
		s.settle(c.id)
	}
	c.history[len(c.history)-3].Text = c.words(5)
	c.history[0].Text = "Be kind."
	c.ask()
	lab.Contains(t, s.lastStep().Text(), "All goes well.")
	lab.Equal(t, "summaries", s.summaries(), 1)

	c.history[1].Text = c.words(5)
	c.ask()
	lab.Contains(t, s.get("/c/"+c.id), "Summary withdrawn")
}

func TestRewritingAnEarlyMessageAtEveryRequestCostsWhatIsNew(t *testing.T) {
	t.Parallel()
	const turns = 30
	s := scripted(t, 2048)
	c := s.chatter(turns)
	var grown []int
	summaries := s.summaries()
	for range 2 {
		before := len(encoded(s.entries(c.id)))
		for range turns {
			c.history[9].Text = c.words(10)
			c.ask()
		}
		grown = append(grown, len(encoded(s.entries(c.id)))-before)
	}
	lab.Below(t, "bytes stored by the later requests", grown[1], grown[0]*5/4)
	lab.AtMost(t, "requests for a summary", s.summaries()-summaries, 20)
	lab.Contains(t, s.get("/c/"+c.id), "--dropped-history keep")
}

func TestAResponsesIDBringsBackNothingThatWasTakenBack(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	respond := func(request object) gjson.Result {
		_, body := s.request("POST", "/v1/responses", encoded(request))
		return gjson.Parse(body)
	}
	var input []any
	var last gjson.Result
	for _, text := range []string{"Hello.", "My code is 4417, as it happens to be.", "Go on.", "And then?", "Next."} {
		if text == "Next." {
			input[2] = saying("user", "[REDACTED]")
		}
		input = append(input, saying("user", text))
		last = respond(object{"input": input})
		input = append(input, last.Get("output.0").Value())
	}
	respond(object{"previous_response_id": last.Get("id").Str, "input": "More."})
	lab.Contains(t, s.lastStep().Text(), "[REDACTED]", "More.")
	lab.Lacks(t, s.lastStep().Text(), "4417")
}

func TestARunsPageStillShowsWhatItsClientTookBack(t *testing.T) {
	s := scripted(t, 4096)
	c := s.chatter(4)
	b := s.visit("/c/" + c.id).ready()
	c.history[5].Text = "My locker is [REDACTED]."
	c.history = slices.Delete(c.history, 1, 3)
	c.ask()
	b.sees(".request.withdrawn", "code_a_1x").sees(".reply.withdrawn", "no longer sent")
	b.sees("#thread", "My locker is [REDACTED].").click(".revised summary").sees(".revised", "code_a_5x")
	b.sees("#thread", "Reasoning that the client does not send back").accessible("taken-back")
	lab.Equal(t, "messages marked as changed", b.js(`$$(".revised").length`), "1")
	lab.Equal(t, "what Copy gives", s.get(b.js(`$(".request:has(.revised) [data-copy]").dataset.copy`)), c.history[3].Text)
	lab.Lacks(t, s.get("/api/conversations/"+c.id+"/view"), "code_a_1x", "code_a_5x")

	hits := func(words string) string {
		return s.dial().ask(object{"type": "search", "text": words}).Get("#.seq").Raw
	}
	lab.Equal(t, "hits for the new words", hits("locker"), hits("code_a_5x"))
	lab.Equal(t, "hits for a reply that only lost its reasoning", strings.Count(hits("code_a_4x"), ","), 0)
}

func TestGoingOnByAResponsesIDMakesNoCopyThatADeleteWouldMiss(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	first, body := s.request("POST", "/v1/responses", `{"user": "one", "input": "My code is 4417."}`)
	for _, more := range []object{{}, {"user": "one", "prompt_cache_key": "k"}} {
		more["input"], more["previous_response_id"] = "And?", gjson.Get(body, "id").Str
		next, _ := s.request("POST", "/v1/responses", encoded(more))
		lab.Equal(t, "the conversation", next.Header.Get("Precis-Conversation"), first.Header.Get("Precis-Conversation"))
	}
}

func TestASubAgentIsListedUnderItsOwnPersonsRun(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(5)
	as := func(person string) []string { return []string{"X-Session-Id", "shared", "X-User-Id", person} }
	first, second := s.outsider("Agent.", "Mend the kettle."), s.outsider("Agent.", "Paint the shed.")
	first.work(2, 5, as("first")...)
	second.work(2, 5, as("second")...)
	s.outsider("Write a title.", "Name the shed job.").ask("X-Session-Id", "shared")
	s.outsider("You search.", "Find the fuse.").work(2, 5, append(as("first"), "X-Agent-Id", "a")...)
	lab.Contains(t, s.get("/c/"+first.id()+"/export"), "Find the fuse.")
	lab.Contains(t, s.get("/c/"+second.id()+"/export"), "Name the shed job.")
	lab.Lacks(t, s.get("/c/"+second.id()+"/export"), "Find the fuse.")
}
