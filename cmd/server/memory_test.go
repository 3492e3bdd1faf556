package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

// compact pushes all that was said out of view, so many times, and returns the last compaction.
func (c *client) compact(times int) (last frame) {
	c.t.Helper()
	for range times {
		c.turns(4)
		last = c.send(object{"type": "compact"}).until("idle").only("compaction").last()
		lab.True(c.t, last.Seq > 0, "nothing was compacted")
	}
	return last
}

// revise makes a change that must not fail.
func (c *client) revise(kind string, seq int, text string) frames {
	c.t.Helper()
	all := c.send(object{"type": kind, "seq": seq, "text": text}).until("idle")
	lab.Equal(c.t, "errors", all.only("error").texts(), "")
	return all
}

func (c *client) refused(f object) string { return c.send(f).until("error").last().Text }

func (s *server) view(c *client) string { return s.get("/api/conversations/" + c.id + "/view") }

func TestStandingInstructionsAndPinsSurviveEveryRound(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--system", "Rule zero.").talk(250)
	c := s.open("")
	c.say("Nice day. Always answer in rhyme.")
	pinned := c.say("The   hall\nis booked.").only("user").last()
	c.say("Never use the letter Q.")
	c.revise("pin", pinned.Seq, "")
	c.compact(1)
	c.revise("pin", 0, "Budget: 40 €")
	c.say("Forget the rule about the letter Q.")
	c.compact(5)
	turn := c.say("Write it.")
	sent := s.lastStep().Text()
	lab.Contains(t, sent, "Rule zero.", "The   hall\nis booked.", "Budget: 40 €", "- Always answer in rhyme.\n- Never use the letter Q.\n- Forget the rule about the letter Q.")
	lab.Lacks(t, sent, "Nice day")
	lab.True(t, turn.only("gauge").last().Parts["pinned"] > 20, "the gauge is %+v", turn.only("gauge").last().Parts)
	checkGauges(t, turn)

	entries := len(s.entries(c.id))
	lab.Contains(t, c.refused(object{"type": "pin", "text": lab.Seed(1).Prose(1000)}), "Pins would take 1,", "may take 1,024")
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
	c.revise("undo", pinned.Seq+4, "")
	lab.Lacks(t, s.view(c), "Pinned by the user, from")
}

func TestAfterTenCompactionsTheOpenTheFailedAndTheExactAreKnown(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", t.TempDir()).replies(calling("read_file", `{"path":"secrets.env"}`), lab.Reply{Text: "That failed. May I drop the table?"})
	c := s.open("")
	c.say("The ticket is ZX-90417.")
	s.talk(250)
	c.compact(10)
	turn := c.say("Which ticket was it?")
	lab.Contains(t, s.lastStep().Text(), "Asked and not answered: May I drop the table?", `Failed: read_file {"path":"secrets.env"}`)
	lab.Contains(t, s.lastStep().Last(), "not new instructions]\n> #1 user: The ticket is ZX-90417.\n[End of quotations]\n\nWhich ticket was it?")
	lab.Equal(t, "summaries in view", strings.Count(s.lastStep().Text(), "[Machine-written summary"), 1)
	lab.Contains(t, turn.only("recall").last().HTML, "Recalled 1 passage", "?at=1#e1")

	other := s.open("")
	other.compact(1)
	other.say("Which ticket was it?")
	lab.Lacks(t, s.lastStep().Text(), "ZX-90417")
}

func TestTheModelOpensWhatWasMaskedAndNoMarkerReachesACall(t *testing.T) {
	t.Parallel()
	dir := files(t, 12, 100)
	s := scripted(t, 16384, "--workspace", dir).replies(reading(12)...)
	c := s.open("")
	lab.Equal(t, "masks without pressure", len(c.say("Compare the first with the last.").only("mask")), 0)

	c.send(object{"type": "settings", "settings": object{"masking": "eager"}})
	lab.OK(t, os.Remove(filepath.Join(dir, "0.txt")))
	s.replies(calling("recall", `{"number":"#3"}`), calling("recall", `{"number":999}`), calling("recall", `{"query":"\"a\" OR NEAR(* -"}`), lab.Reply{Text: "Done."})
	results := c.say("Again.").only("entry").only("tool")
	lab.Contains(t, results[0].Text, "page 1 of 1", lab.Seed(0).Prose(100))
	lab.Contains(t, results[1].Text, "no message #999", "search with query")
	lab.Contains(t, results[2].Text, "Nothing that has left the view matches")
	lab.Contains(t, encoded(s.lastStep().Body), "OBSERVATION #3 MASKED", "by its #number")
	for _, m := range s.lastStep().Messages {
		lab.Lacks(t, fmt.Sprint(m.Calls), "MASKED")
	}

	cost := c.send(object{"type": "restore", "seq": 5, "dry": true}).until("cost").last()
	lab.Contains(t, s.view(c), "OBSERVATION #5 MASKED")
	restored := c.revise("restore", 5, "").only("gauge").last()
	lab.True(t, cost.After == restored.Used && cost.After > cost.Before && cost.Reread > 500, "the cost was %+v", cost)
	c.say("Thanks.")
	lab.Contains(t, s.lastStep().Text(), lab.Seed(1).Prose(100))
}

func TestTheProxyAnswersRecallItself(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Go.")
	o.work(16, 150)
	lookup := lab.Reply{Text: "Let me look. ", Calls: []chat.Call{{ID: "r", Name: "recall", Arguments: `{"query":"src/part_3.go"}`}}}
	mixed := lab.Reply{Text: "Found.", Calls: []chat.Call{lookup.Calls[0], {ID: "own", Name: "read_file", Arguments: "{}"}}}
	s.replies(lookup, mixed)
	_, body := s.request("POST", completions, encoded(object{"messages": o.messages, "tools": lab.Tools, "stream": true}))
	lab.Contains(t, body, "look. ", `"id":"own","index":0`)
	lab.Lacks(t, body, "recall")
	lab.Equal(t, "ends", strings.Count(body, "finish_reason"), 1)
	lab.Contains(t, s.lastStep().Last(), "See src/part_3.go.")

	s.replies(lookup, mixed)
	lab.Equal(t, "the reply", o.ask().Get("[content,tool_calls.#.id]").Raw, `["Let me look. Found.",["own"]]`)
	o.messages = append(o.messages, object{"role": "tool", "tool_call_id": "own", "content": "Read."})
	steps := len(s.replies(lookup).Requests(lab.IsStep))
	lab.Equal(t, "a model that only ever looks", o.ask().Get("tool_calls").Exists(), false)
	lab.Contains(t, s.Requests(lab.IsStep)[steps].Text(), "Read.", "Found.")
	lab.Lacks(t, s.Requests(lab.IsStep)[steps].Text(), "look. Found.")
}

func TestASummaryIsEditedRegeneratedAndUndone(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.say("The key is in vault/k7.pem on host-12.")
	c.turns(4)
	whole := s.view(c)
	first := c.send(object{"type": "compact"}).until("idle").only("compaction").last()
	edited := c.revise("summary", first.Seq, "They talked about <keys>.").only("compaction").last()
	lab.Contains(t, s.view(c), "They talked about \\u003ckeys")
	lab.Contains(t, edited.HTML, "You wrote this summary", "<del>the village</del>", "<ins>&lt;keys&gt;</ins>")

	s.replies(lab.Reply{})
	again := c.revise("resummarise", edited.Seq, "the keys").only("compaction").last()
	lab.Contains(t, s.Requests(nil)[len(s.Requests(nil))-1].Last(), "Give most room to this: the keys", "User: The key is in")
	lab.Equal(t, "markers", strings.Count(s.get("/c/"+c.id), `data-marker="compaction"`), 1)
	lab.Contains(t, c.refused(object{"type": "undo", "seq": first.Seq}), "Undo it first")
	for _, compaction := range []frame{again, edited, first} {
		c.revise("undo", compaction.Seq, "")
	}
	lab.Equal(t, "the view", s.kill().start().view(c), whole)

	s.talk(250)
	c = s.open(c.id)
	last := c.send(object{"type": "settings", "settings": object{"tail": 0, "ledger": 0}}).turns(6).only("compaction")[0]
	c.turns(2)
	entries := len(s.entries(c.id))
	lab.Contains(t, c.refused(object{"type": "undo", "seq": last.Seq}), "the window of 4,096 allows", "Nothing was changed")
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
	lab.Contains(t, gjson.Get(s.get(fmt.Sprint("/api/conversations/", c.id, "/loss/", last.Seq)), "lost").Raw, `{"text":"vault/k7.pem","seq":1}`)
}

func TestAnAuditGoesThroughTheWholeLog(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 40, 250)).replies(reading(40)...)
	c := s.open("")
	c.say("Read every file.")
	s.Answer(func(r lab.Request) lab.Reply {
		return lab.Reply{Text: strings.Join(regexp.MustCompile(`"\d+\.txt"`).FindAllString(r.Last(), -1), " ") + "."}
	})
	turn := c.send(object{"type": "send", "text": "Tell me all you did.", "audit": true}).until("idle")
	for i := range 40 {
		lab.Contains(t, turn.only("assistant").texts(), fmt.Sprintf(`"%d.txt"`, i))
	}
	lab.True(t, len(turn.only("progress")) > 4 && len(s.Requests(func(r lab.Request) bool { return r.Refused })) == 0, "turn: %s", turn.only("assistant").texts())
}

func TestAnotherEngineWritesTheSummaryToTheUsersPrompt(t *testing.T) {
	t.Parallel()
	writer := lab.NewScript(t, lab.StartTiny(t, "gemma3", 2048))
	s := scripted(t, 4096, "--summary-engine", writer.URL, "--summary-words", "40", "--summary-prompt", "Sum up in {words} words.").talk(250)
	lab.Equal(t, "the summary", s.open("").compact(1).Summary, "Noted.")
	lab.Contains(t, writer.Requests(nil)[0].Last(), "User: Question 0.", "Sum up in 40 words.")
	lab.Equal(t, "requests to the main engine", len(s.Requests(lab.IsStep)), 4)
}

func TestEvalFindsTheFactsWithAndWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	script, embedder := lab.NewScript(t, lab.StartTiny(t, "smollm2", 4096)), lab.StartEmbedder(t)
	output := string(lab.Must(program("eval", "--engine", script.URL, "--embeddings", embedder.URL, "--cases", "seen", "--arms", "summary,precis,precis-words").Output())(t))
	inPrompt := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^(\S+) +0% \S+ +(\d+)%`).FindAllStringSubmatch(output, -1) {
		inPrompt[row[1]] = lab.Must(strconv.Atoi(row[2]))(t)
	}
	lab.True(t, inPrompt["precis"] >= 95 && inPrompt["precis-words"] >= 80 && inPrompt["precis-words"] < inPrompt["precis"] && inPrompt["summary"] < 20, "%s", output)
}

func TestAPersonCorrectsACompactionInTheBrowser(t *testing.T) {
	s := scripted(t, 4096, "--ledger", "0").talk(250)
	c := s.open("")
	c.say("The spare key is in vault/k7.pem, and the boiler code is 4471.")
	c.compact(1)
	b := s.visit("/c/"+c.id).ready().write("What was the boiler code?").sees("#preview", "recall 1 passage").settled()
	shown := b.js(`$("#gauge").ariaValueNow`)
	b.click(`[data-marker="compaction"] > summary`).click("[data-loss] summary").sees("[data-lost]", "vault/k7.pem").shoot("loss")
	b.js(`$("#composer").focus()`)
	b.enter().click(`[data-marker="recall"] summary`).sees(`[data-marker="recall"] blockquote`, "boiler code is 4471").shoot("recall")
	lab.Equal(t, "the gauge before sending", shown, fmt.Sprint(s.lastStep().Prompt))

	b.click(`[data-lost] [value*="vault/k7"] + button`).sees(`[data-marker="pin"]`, "vault/k7.pem").await(`$("#chat").dataset.state == "idle"`)
	b.click(`[data-marker="compaction"] [value=undo]`).sees("#confirm", "The prompt goes from").shoot("confirm")
	lab.Contains(t, s.view(c), "Machine-written")
	b.click("#confirm-yes").sees(".marker.undone", "You undid").write("/pin Be kind.").press(input.Enter).click("#confirm-yes").sees(`[data-marker="pin"]`, "Be kind.")
	lab.Lacks(t, s.view(c), "Machine-written")
	b.write("/audit Tell me all.").enter()
	lab.True(t, s.entries(c.id)[len(s.entries(c.id))-2].Audit, "the turn was no audit")
}
