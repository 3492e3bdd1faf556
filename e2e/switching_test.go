package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

// choose changes the model, and returns the gauge for it.
func (c *client) choose(model string) frame {
	all := c.send(object{"type": "setup", "setup": object{"model": model}}).until("setup")
	return append(all, c.until("gauge")...).last()
}

func (c *client) allow(service string) frame {
	c.send(object{"type": "allow", "text": service}).until("setup")
	return c.until("gauge").last()
}

// goTo changes to a hosted model, and allows that.
func (c *client) goTo(model string) frame { return c.allow(c.choose(model).AwaitsConsent) }

func TestAChatLeavesTheMachineOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 4096, "--titles=true")
	c := s.talk(5).open("")
	c.say("My locker's code is 4711.")
	asked := c.choose(lab.OpenAIModel).AwaitsConsent
	lab.Contains(t, s.openAI.URL, "//"+asked+"/")

	entries := len(s.entries(c.id))
	for _, kind := range []string{"send", "regenerate", "continue", "compact"} {
		refusal := c.send(object{"type": kind, "text": "And now?"}).until("error").last()
		lab.Equal(t, kind, refusal.Code, chat.CodeNotAllowed)
	}
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
	c.refused(object{"type": "allow", "text": "another.example"})
	lab.Contains(t, s.get("/c/"+c.id), "Send this chat to "+asked+"?")
	lab.Equal(t, "requests at the service", len(s.openAI.Requests()), 0)

	s.submit("/c/"+c.id, url.Values{"type": {"allow"}, "text": {asked}})
	c = s.stop().start().open(c.id)
	lab.Equal(t, "the question, after a restart", c.opened.last().AwaitsConsent, "")
	lab.Equal(t, "the reply", c.say("And now?").only("assistant").last().Text, "Done.")
	lab.Contains(t, s.openAI.Last().Body.Raw, "4711")

	lab.Contains(t, s.claude.URL, "//"+c.choose(lab.ClaudeModel).AwaitsConsent)
	c.refused(object{"type": "send", "text": "And you?"})
	lab.Equal(t, "requests at another service", len(s.claude.Requests()), 0)
	lab.Equal(t, "the question, back at the first", c.choose(lab.OpenAIModel).AwaitsConsent, "")
	lab.Contains(t, c.refused(object{"type": "setup", "setup": object{"model": "gpt-typo"}}), lab.OpenAIModel)
}

func TestWhatWasWrittenForALocalModelNeverStartsAHostedChat(t *testing.T) {
	t.Parallel()
	service := lab.NewOpenAI(t)
	s := scripted(t, 4096, "--embeddings", "off")
	s.replies(lab.Reply{Status: http.StatusBadRequest, Error: `{"message":"No."}`})
	unanswered := s.open("")
	unanswered.post("My locker's code is 4711.").until("idle")

	const layout = "[engine openai]\naddress = %s\nkey = %s\nwindow = 9000\n[engine local]\naddress = %s\n"
	settings := write(t, "precis.conf", fmt.Sprintf(layout, service.URL, lab.OpenAIKey, s.URL))
	copy(s.stop().args[len(s.args)-2:], []string{"--config", settings}) // in place of --engine
	c := s.start().open(unanswered.id)
	lab.Equal(t, "a retry", c.send(object{"type": "retry"}).until("error").last().Code, chat.CodeNotAllowed)

	c = s.open("")
	c.choose("@local")
	lab.Differs(t, "the question, after a local model", c.choose(lab.OpenAIModel).AwaitsConsent, "")
	lab.Equal(t, "requests at the service", len(service.Requests()), 0)
	lab.Equal(t, "a new chat", s.open("").say("Hello.").only("assistant").texts(), "Done.")
}

func TestConsentIsNotImportedAndWithheldRulesAreNamed(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 4096)
	c := s.talk(5).dial()
	c.ask(object{"type": "save_project", "project": "Home", "rules": []string{"No peanuts."}})
	c.id = c.send(object{"type": "open", "project": "Home"}).until("opened").last().Conversation
	c.say("Hello.")
	lab.Lacks(t, s.get("/c/"+c.id), `id="withheld"`)
	c.choose(lab.ClaudeModel)
	s.submit("/c/"+c.id, url.Values{"type": {"setup"}, "model": {lab.OpenAIModel}})
	lab.Contains(t, s.get("/c/"+c.id), `id="withheld"`, `name="model" value=""`) // which leads back to the local one

	c = s.open(c.id)
	c.allow(c.opened.last().AwaitsConsent)
	exported := write(t, "chat.json", s.get("/c/"+c.id+"/export"))
	other := newServer(t, s.args[4:]...)
	id := gjson.Get(outputOf(t, "import", "--json", "--data", other.data, exported), "imported.0.id").Str
	lab.Differs(t, "the question, after an import", other.start().open(id).opened.last().AwaitsConsent, "")
}

func TestALargerWindowGetsBackWhatASmallerOneHid(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 2048, "--recall", "0")
	c := s.talk(150).open("")
	local := c.opened.last().Basis.Rules.Model.Name
	for i := 0; s.summaries() < 2; i++ {
		c.say(fmt.Sprintf("Question %d: %s", i, lab.Seed(i).Prose(100)))
	}
	c.say("The last one here.")
	small, summaries := s.lastStep(), s.summaries()
	lab.Lacks(t, encoded(small.Body), "Question 1:")

	lab.Equal(t, "the window", c.goTo(lab.OpenAIModel).Window, 200_000)
	c.say("The first one there.")
	lab.Contains(t, s.openAI.Last().Body.Raw, "Question 0:", "Question 1:", "The last one here.")
	lab.Lacks(t, s.openAI.Last().Body.Raw, "They talked about the village.")
	lab.Contains(t, s.get("/c/"+c.id), `data-marker="window"`, "not needed now")
	c.say("The second one there.")
	lab.Above(t, "cached there", s.openAI.Last().Usage.Cached, 1024)

	lab.Equal(t, "the window", c.choose(local).Window, 2048)
	turn := c.say("Back again.")
	checkRequest(t, s.lastStep())
	lab.Contains(t, encoded(s.lastStep().Body), "They talked about the village.", "The second one there.")
	lab.Equal(t, "summaries that were written again", s.summaries(), summaries)
	used := turn.only("assistant").last().Usage
	lab.Above(t, "cached here", used.Cached, used.Prompt/2)
	lab.Equal(t, "refusals", s.refusals()+len(s.openAI.Refusals()), 0)
}

func TestReasoningStaysWithItsMakerAndTheBillWithEachModel(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 4096, "--workspace", files(t, 1, 20))
	s.replies(lab.Reply{Reasoning: "A local thought.", Text: "Here."})
	s.openAI.Answer(thinkingThenLooking)
	s.claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply {
		return lab.ClaudeReply{Thought: "A thought of Claude.", Text: "So."}
	})
	c := s.open("")
	local := c.opened.last().Basis.Rules.Model.Name
	c.say("Hello.")
	c.goTo(lab.OpenAIModel)
	c.say("Read 0.txt.")
	c.goTo(lab.ClaudeModel)
	c.say("And you?")
	lab.Lacks(t, lastOf(s.claude).Body.Raw, "A local thought.", "I will look.", "encrypted")
	lab.Contains(t, lastOf(s.claude).Body.Raw, "tool_result", "It is read.")
	c.choose(lab.OpenAIModel)
	c.say("You again.")
	lab.Lacks(t, s.openAI.Last().Body.Raw, "A local thought.", "A thought of Claude.")
	lab.Contains(t, s.openAI.Last().Body.Raw, `"encrypted_content"`)
	c.choose(local)
	c.say("And home.")
	checkRequest(t, s.lastStep())
	lab.Lacks(t, encoded(s.lastStep().Body), "I will look.", "A thought of Claude.", "encrypted")
	lab.Equal(t, "refusals", strings.Join(append(s.openAI.Refusals(), refusalsOf(s.claude)...), "; "), "")

	bill := s.claude.Bill()
	for _, r := range s.openAI.Requests() {
		bill += (float64(r.Usage.Fresh+r.Usage.Stored) + 0.1*float64(r.Usage.Cached) + 8*float64(r.Usage.Output)) / 1e6
	}
	lab.Contains(t, s.get("/c/"+c.id), fmt.Sprintf("Paid %.4f, each request", bill))
}

func TestTheTerminalAsksBeforeAChatLeaves(t *testing.T) {
	t.Parallel()
	s := newTrio(t, 4096)
	s.talk(5)
	run := func(lines ...string) string {
		terminal := program("chat", "--server", s.url)
		terminal.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
		printed, _ := terminal.CombinedOutput()
		return string(printed)
	}
	allow := "/allow " + lab.Must(url.Parse(s.openAI.URL))(t).Host
	lab.Contains(t, run("Hello.", "/model "+lab.OpenAIModel, "And now?"), allow)
	lab.Equal(t, "requests at the service", len(s.openAI.Requests()), 0)
	lab.Contains(t, run("Hello.", "/model "+lab.OpenAIModel, allow, "And now?"), "Done.")
}

func TestAPersonAddsAnEngineAndChangesToItInTheBrowser(t *testing.T) {
	service := lab.NewOpenAI(t)
	s := scripted(t, 4096, "--embeddings", "off").talk(20)
	b := s.visit("/engines")
	for name, value := range map[string]string{
		"name": "openai", "address": service.URL, "key": lab.OpenAIKey, "window": "128000", "prices": "1, 0.1, 8",
	} {
		b.set("#add-engine [name="+name+"]", value)
	}
	b.follow("#add-engine .primary").follow("#engine-openai [value=test]").sees("#engine-openai", "It works.")
	b.accessible("engines")
	tests := len(service.Requests())

	b.goTo(s.url + "/").ready().write("Hello.").enter()
	local := b.js(`$("#model-picker").value`)
	b.set("#model-picker", lab.OpenAIModel).sees("#consent", "Send this chat to").accessible("consent")
	b.click("#stay").await(`$("#consent").childElementCount == 0 && $("#model-picker").value == a[0]`, local)

	b.set("#model-picker", lab.OpenAIModel).sees("#consent", "Send this chat to")
	b.write("And now?").press(input.Enter).await(`$("#composer").value == "And now?"`)
	lab.Equal(t, "requests at the service", len(service.Requests()), tests)
	b.click("#allow").sees("#hosted-at", "hosted").use("#composer").sees("#thread", "Done.")
	b.sees("#gauge", "128").accessible("hosted")
}
