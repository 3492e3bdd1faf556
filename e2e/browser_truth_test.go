package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestAnOutageIsToldOnceAndGoesWithItsCause(t *testing.T) {
	s := scripted(t, 4096).replies(lab.Reply{Text: "Half", Wait: lab.Never}, lab.Reply{Text: "Back."})
	b := s.visit("/").ready().write("First.").press(input.Enter).sees("#partial", "Half")
	s.Away(true)
	b.sees("#trouble", "does not answer").sees("#retry", "unfinished")
	b.write("Unwanted.").press(input.Enter).sees("#pending", "when the engine is ready")
	b.click("#pending button").holds("Unwanted.").set("#composer", "Second.").press(input.Enter)
	b.sees("#pending", "when the engine is ready").await(`!$(".refusal")`).accessible("outage")
	lab.Contains(t, s.get("/engines"), "The engine does not answer")
	s.Away(false)
	b.sees("#thread", "Back.").await(`!$("#trouble").textContent && !$(".refusal, #pending > *")`)
	lab.Equal(t, "requests", b.requests(), "First.,Second.")
}

func TestTheEnginesReturnIsToldDuringATurnToo(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(lab.Reply{Text: "Slow", Wait: lab.Never})
	c := s.open("")
	s.Away(true)
	c.until("engine")
	s.Away(false)
	lab.Equal(t, "what is wrong with it", c.post("Hello.").until("engine").last().Text, "")
}

func TestCompactAskedTwiceCompactsOnce(t *testing.T) {
	s := scripted(t, 4096, "--compact-from", "20").talk(250)
	c := s.open("")
	c.turns(5)
	finish := s.slowSummaries()
	b := s.visit("/c/" + c.id).ready().doubleClick("#compact")
	lab.Eventually(t, "a summary is asked for", func() bool { return s.summaries() == 1 })
	c.send(object{"type": "compact", "key": "again"}).until("done")
	finish()
	lab.Equal(t, "notices", c.until("idle").only("notice").texts(), "")
	b.sees("#thread", "Context compacted").idle().await(`!$(".toast")`)
}

func TestAContinuedReplyArrivesAsPartOfItself(t *testing.T) {
	release := make(chan struct{})
	s := scripted(t, 4096).replies(
		lab.Reply{Text: "Here:\n\n```\nfirst()\n", Finish: "length"},
		lab.Reply{Text: "# second()\n", Wait: release},
	)
	b := s.visit("/").ready().write("Code.").enter().click("[value=continue]")
	for range 2 {
		b.sees("#partial pre", "first()\n# second()").sees("#typing", "writing…")
		lab.Equal(t, "the old reply or an old label is shown", b.has("#thread .reply, #activity"), false)
		b.reload()
	}
	close(release)
	b.sees("#thread pre", "first()\n# second()")
}

func TestEditsThatChangeFilesAreVersionsOfOneMessage(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	c := s.open("")
	request := c.send(withFile("One.", "a.txt", "A.")).until("idle").only("user").last()
	for _, drop := range [][]int{nil, {1}, nil} {
		edit := withFile("Again.", "b.txt", "B.")
		edit["type"], edit["seq"], edit["drop"] = "edit", request.Seq, drop
		request = c.send(edit).until("idle").only("user").last()
	}
	counters := regexp.MustCompile(`>\d / \d<`).FindAllString(s.get("/c/"+c.id), -1)
	lab.Equal(t, "the counters", strings.Join(counters, ""), ">4 / 4<")
}

func TestBackFromAnImportedChatShowsTheReport(t *testing.T) {
	s := withoutEngine(t)
	b := s.visit("/import").choose("[name=file]", write(t, "a.json", `[{"role":"user","content":"Ferry times"}]`))
	b.follow("#import button").follow(".history .item").sees("#thread", "Ferry times")
	id := b.conversation()
	b.back().arrives("/import").sees(".history", "Imported 1 conversation")
	s.dial().ask(object{"type": "delete", "conversation": id})
	lab.Lacks(t, b.reload().js(`document.body.textContent`), "Ferry times")
}

func TestTwoServersOnOneHostKeepTheirLogins(t *testing.T) {
	one, other := withoutEngine(t, "--token", testToken), withoutEngine(t, "--token", testToken+"-2")
	b := one.visit("/history").logIn(testToken).goTo(other.url + "/history").logIn(testToken + "-2")
	b.goTo(one.url+"/history").sees("#title", "History").follow("#logout")
	b.goTo(other.url+"/history").sees("#title", "History")
}

func TestThePageHasOneWordForEachIdeaAndNoInternalNumbers(t *testing.T) {
	s := scripted(t, 8192, "--workspace", files(t, 24, 250), "--masking", "eager", "--keep", "1").replies(reading(24)...)
	c := s.open("")
	c.say("Read every file.")
	s.talk(50)
	c.send(withFile("Sum it up.", "large.txt", strings.Repeat(lab.Seed(1).Prose(20)+"\n", 900))).until("idle")
	c.compact(1)
	b := s.visit("/c/" + c.id).ready()
	const ownWords = `(page => {
		for (const said of page.querySelectorAll("pre, .plain, .prose")) said.remove()
		return page.textContent + $$("[title], [data-question]").map(e => e.title + e.dataset.question)
	})($("main").cloneNode(true))`
	jargon := regexp.MustCompile(`(?i).{0,30}(\b(mask|fold(s|ed)?\b|clip|shorten|summaris|journal)|#\d).{0,30}`)
	lab.Equal(t, "in the thread", jargon.FindString(b.js(ownWords)), "")
	lab.Equal(t, "in the view", jargon.FindString(b.click("#switch-view").answered().js(ownWords)), "")
}

func TestAFileThatIsMostlyLeftOutSaysSoAsAWarning(t *testing.T) {
	s := scripted(t, 4096).talk(30)
	c := s.open("")
	c.send(withFile("Who came?", "large.txt", strings.Repeat(lab.Seed(1).Prose(20)+"\n", 900))).until("idle")
	b := s.visit("/c/"+c.id).sees(".file .tag.failed", "% left out").accessible("left-out")
	lab.Above(t, "the percentage", figureIn(t, b.js(`$(".file .tag").textContent`), `(\d+)%`), 85)
}

func TestPaperHasAllOfALongFormulaAndBreaksNoNumber(t *testing.T) {
	sum := strings.Repeat(`\alpha_i x^2 + `, 40)
	table := strings.Repeat("| Year ", 12) + "|\n" + strings.Repeat("|---", 12) + "|\n" +
		strings.Repeat("| 1,234,567.89 ", 12)
	s := withoutEngine(t)
	id := s.imported(chat.Message{Role: chat.User, Text: "Sums?"},
		chat.Message{Role: chat.Assistant, Text: "$$" + sum + "1$$\n\n$$\\frac{" + sum[:300] + "1}{2}$$\n\n" + table + "|\n"})
	b := s.visit("/c/" + id).await(`$$(".katex").length == 2`)
	b.js(`dispatchEvent(new Event("beforeprint"))`)
	b.size(700, 900, "light")
	lab.OK(t, proto.EmulationSetEmulatedMedia{Media: "print"}.Call(b))
	const cut = `$$("#printout :is(.katex-html *, td)").filter(e => e.getBoundingClientRect().right > innerWidth).length`
	lab.Equal(t, "formulas", b.snap("paper").number(`$$("#printout .katex").length`), 2)
	lab.Equal(t, "parts beyond the edge", b.number(cut), 0)
	const lines = `(r => (r.selectNodeContents($("#printout td")), r.getClientRects().length))(new Range())`
	lab.Equal(t, "lines of a number", b.number(lines), 1)
}

func TestARunsPageLeadsWithItsSavingAndItsSubAgents(t *testing.T) {
	s := scripted(t, 4096).working(60)
	run := s.errand("one", "marimba")
	b := s.visit("/c/"+run.run).sees("#saving", "Nothing compacted").sees(".sub-agents", "Name this")
	b.onScreen("#saving", 100, 10).accessible("run").phone(phoneHeight).fitsAThumb("run")
	b.follow(`.sub-agents [href$="`+run.helper+`"]`).sees("#thread", "Find the marimba")
}
