package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

const (
	frenchRule = "Always answer in French."
	backRule   = "Go back to English."
	listRule   = "Never suggest:\n- olives\n- mushrooms\n\nExcept porcini, which I like."
	allergy    = "My daughter Ines is allergic to cashews."
	slugs      = "The slugs always get the hostas."
)

// ruled returns a chat that has had two rules, a fact and small talk, and has been compacted since.
func ruled(t *testing.T) (*server, *client) {
	s := scripted(t, 4096).talk(200)
	s.Sort(lab.Sorts{
		"in French": "rule: language", "to English": "rule: language reverses", "olives": "rule: food",
		"cashews": "fact",
	})
	c := s.open("")
	for _, text := range []string{allergy, frenchRule, slugs, listRule} {
		c.say(text)
	}
	s.summarise(c, 1)
	return s, c
}

// summarise talks on until there have been so many more summaries.
func (s *server) summarise(c *client, times int) {
	for wanted := s.summaries() + times; s.summaries() < wanted; {
		c.turns(1)
	}
}

// lastTurns returns the text of a prompt from the request before the latest.
func lastTurns(r lab.Request) string {
	r.Messages = r.Messages[len(r.Messages)-3:]
	return r.Text()
}

// rules returns the texts of those that are in force.
func (c *client) rules() string {
	var texts []string
	for _, text := range c.ask(object{"type": "rules"}).Get(`#(sort=="rule")#.text`).Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "|")
}

func (c *client) ruleID(text string) string {
	return c.ask(object{"type": "rules"}).Get(`#(text=="` + text + `").id`).Str
}

func (c *client) amend(id, text string) frame {
	c.t.Helper()
	all := c.send(object{"type": "rule", "id": id, "text": text}).until("idle")
	lab.Equal(c.t, "errors", all.only("error").texts(), "")
	return all.only("rule").last()
}

func TestRulesAndFactsOutlastSummariesUntilTheyAreTakenBack(t *testing.T) {
	t.Parallel()
	s, c := ruled(t)
	lab.Equal(t, "the rules", c.rules(), frenchRule+"|"+listRule)
	s.summarise(c, 3)
	checkGauges(t, c.say("Suggest a snack."))
	first := s.lastStep()
	lab.Contains(t, lastTurns(first), frenchRule, "- mushrooms", "Except porcini")
	lab.Contains(t, first.Messages[1].Text(), allergy)
	lab.Lacks(t, first.Text(), slugs)

	c.say(backRule)
	lab.True(t, strings.HasPrefix(s.lastStep().Text(), first.Text()), "the rules have moved, which voids the cache")
	s.summarise(c, 1)
	c.say("And a drink?")
	lab.Equal(t, "the rules", c.rules(), listRule+"|"+backRule)
	lab.Lacks(t, s.lastStep().Text(), frenchRule)
	c.say("Did I ask you to always answer in French, or about the slugs and hostas?")
	lab.Contains(t, s.lastStep().Last(), slugs)
	lab.Lacks(t, s.lastStep().Text(), frenchRule)
}

func TestTheUserAddsChangesAndRemovesRules(t *testing.T) {
	t.Parallel()
	s, c := ruled(t)
	c.amend("", "Be terse.")
	c.amend(c.ruleID(frenchRule), "Always answer in Dutch.")
	removal := c.amend(c.ruleID("Be terse."), "")
	for range 2 {
		c.say("Go on.")
		lab.Contains(t, lastTurns(s.lastStep()), "in Dutch")
		lab.Lacks(t, s.lastStep().Text(), frenchRule, "Be terse.")
		s.summarise(c, 1)
	}
	c.revise("undo", removal.Seq, "")
	lab.Equal(t, "the rules", c.rules(), listRule+"|Be terse.|Always answer in Dutch.")

	entries := len(s.entries(c.id))
	for reason, f := range map[string]object{
		"Give the text":    {"type": "rule", "text": " "},
		"only invisible":   {"type": "rule", "text": "\u200b\u2060"},
		"a rule already":   {"type": "rule", "text": "Be terse."},
		"has no such rule": {"type": "rule", "id": "nothing"},
		"within 4,000":     {"type": "rule", "text": strings.Repeat("Be kind. ", 500)},
		"may take 1,024":   {"type": "rule", "text": strings.Repeat("1 2 3 ", 300)},
	} {
		lab.Contains(t, c.refused(f), reason)
	}
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
}

func TestAddedRulesShareAHeadingAndAreUndoneInOrder(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	c := s.open("")
	first := c.amend("", "Be terse.")
	c.amend("", "Be kind.")
	lab.Equal(t, "headings", strings.Count(s.view(c), "Standing instructions"), 1)
	c.amend(c.ruleID("Be terse."), "Be brief.")
	lab.Equal(t, "headings after a change", strings.Count(s.view(c), "Standing instructions"), 1)
	lab.Contains(t, c.refused(object{"type": "undo", "seq": first.Seq}), "rule has been changed since")
}

func TestARuleIsAddedWithoutJavaScriptAndHoldsOnEveryBranch(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	c := s.open("")
	request := c.say("Hello.").only("user").last()
	response, _ := s.submit("/c/"+c.id, url.Values{"type": {"rule"}, "text": {"No <b>bold</b>."}})
	lab.True(t, response.StatusCode < http.StatusBadRequest, "the form got %d", response.StatusCode)
	lab.Contains(t, s.get("/c/"+c.id), "No &lt;b&gt;bold&lt;/b&gt;.")
	c.until("idle")
	tooLong := strings.Repeat("Be kind. ", 500)
	_, page := s.submit("/c/"+c.id, url.Values{"type": {"rule"}, "text": {tooLong}})
	lab.Contains(t, page, "within 4,000", tooLong+"</textarea>")
	c.send(object{"type": "edit", "seq": request.Seq, "text": "Good day."}).until("assistant")
	lab.Contains(t, s.lastStep().Last(), "Good day.", "No <b>bold</b>.")
}

func TestAReplyIsContinuedAfterItsRulesWereSorted(t *testing.T) {
	t.Parallel()
	s, c := ruled(t)
	c.send(object{"type": "continue"}).until("idle")
	messages := s.lastStep().Messages
	lab.Equal(t, "the last role", messages[len(messages)-1].Role, "assistant")
	lab.Contains(t, s.lastStep().Text(), frenchRule)
}

func TestWhatAClientTakesBackLeavesTheRules(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	s.Sort(lab.Sorts{"Zanzibar": "rule"})
	c := s.chatter(1)
	c.history[len(c.history)-1].Text = "Call me Zanzibar."
	for s.summaries() == 0 {
		c.ask()
	}
	s.settle(c.id)
	page := s.open(c.id)
	page.amend(page.ruleID("Call me Zanzibar."), "Call me Lord Zanzibar.")
	c.ask()
	lab.Contains(t, s.lastStep().Text(), "Lord Zanzibar")
	at := slices.IndexFunc(c.history, func(m chat.Message) bool { return m.Text == "Call me Zanzibar." })
	c.history[at].Text = "Call me nothing."
	c.ask()
	lab.Lacks(t, s.lastStep().Text(), "Zanzibar")
}

func TestThePageListsAndChangesTheRules(t *testing.T) {
	s, c := ruled(t)
	b := s.visit("/c/"+c.id).ready().sees("#open-rules", "2").shoot("rules-button")
	c.say(backRule)
	s.summarise(c, 1)
	b.click("#open-rules").sees("#rules-withdrawn", frenchRule).sees("#rules-in-force", "Except porcini")
	b.set("#rules > form textarea", "Be terse.").click("#rules > form button").sees("#rules-in-force", "Be terse.")
	b.await(`$("#rules > form textarea").value == ""`).sees("#open-rules", "3")
	b.click("#rules-in-force li:last-child summary").shoot("rules").accessible("the rules")
	b.set("#rules-in-force li:last-child textarea", backRule).click("#rules-in-force li:last-child .fold button")
	b.sees("#rules .refusal", "a rule already")
	b.set("#rules-in-force li:last-child textarea", "Be kind.").click("#rules-in-force li:last-child .fold button")
	b.sees("#rules-in-force .plain:is(li:last-child *)", "Be kind.")
	b.click("#rules-in-force li:first-child .actions button").sees("#open-rules", "2")
	b.sees("#rules-removed", "Except porcini").shoot("rules-removed")
	b.click("#rules-removed button").sees("#open-rules", "3")
	b.click("#rules-in-force li:first-child .actions button").sees("#open-rules", "2")
	b.click("#rules-withdrawn button").sees("#rules-in-force", frenchRule)
	lab.Equal(t, "the rules", c.rules(), backRule+"|Be kind.|"+frenchRule)
}
