package e2e

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"precis/internal/lab"
)

//go:embed testdata/labels.js
var labels string

// labelFault says how the page differs from what the model gets, or returns "".
func (b *tab) labelFault() string { return b.js("(" + labels + ")()") }

// truthful wants the page to be true of the model's view, as it stands and after a reload.
func (b *tab) truthful(when string) *tab {
	b.t.Helper()
	lab.Equal(b.t, when, b.idle().answered().labelFault(), "")
	lab.Equal(b.t, when+", after a reload", b.reload().labelFault(), "")
	return b
}

func figureIn(t *testing.T, text, pattern string) int {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	lab.True(t, found != nil, "%q does not match %q", text, pattern)
	return lab.Must(strconv.Atoi(strings.ReplaceAll(found[1], ",", "")))(t)
}

func TestAmountsReachTheModelWholeAndTheLossReportNamesWhatDidNot(t *testing.T) {
	s := scripted(t, 4096).talk(150)
	s.Sort(lab.Sorts{"The rent": "fact"})
	const amounts = "The rent is $1,250.50, the deposit was $12,500.00 and the car cost 73,450 euros."
	c := s.open("")
	c.say(amounts)
	c.say("Ask Adeyemi for 830.")
	last := c.compact(2)
	lab.Contains(t, s.view(c), amounts)

	b := s.visit("/c/" + c.id).truthful("after two summaries")
	marker := fmt.Sprint("#e", last.Seq)
	b.click(marker + " > summary").click(marker + " [data-loss] summary")
	b.sees("[data-lost]", "Adeyemi").sees("[data-lost]", "830").sees(".loss", "cannot tell").shoot("losses")
}

func TestLabelsFollowAFoldAnEditAndAnUndo(t *testing.T) {
	s := scripted(t, 8192, "--workspace", files(t, 24, 250), "--masking", "eager", "--keep", "1").replies(reading(24)...)
	c := s.open("")
	c.say("Read every file.")
	b := s.visit("/c/" + c.id).ready()
	b.sees("#thread", "All read.").truthful("after masks").shoot("masks")

	c.send(object{"type": "settings", "settings": object{"threshold": 30, "ledger": 1}}).until("settings")
	b.ready().write(lab.Seed(1).Prose(300)).sees("#preview", "compact the steps").shoot("will-fold")
	lab.Contains(t, b.js(`getComputedStyle($(".will-cut"), "::before").content`), "The steps above")
	s.replies(reading(24)...)
	fold := c.say("Again.").only("compaction").last()
	b.sees(fmt.Sprint("#e", fold.Seq), " steps · ").truthful("after a fold")
	b.click("#e3 > summary").sees("#e3", "only what the summary has").shoot("folded")

	edit := c.revise("summary", fold.Seq, "They read.").only("compaction").last()
	b.sees(fmt.Sprint("#e", edit.Seq), "compacted").truthful("after an edit")
	size := figureIn(t, b.js(`$("#e" + a[0] + " > summary").textContent`, edit.Seq), `→ ([\d,]+)`)
	lab.Equal(t, "the size with the edited summary", size, fold.After+edit.After-edit.Before)

	c.revise("undo", edit.Seq, "")
	c.revise("undo", fold.Seq, "")
	b.sees(fmt.Sprint("#e", fold.Seq), "undone").truthful("after an undo")
}

func TestHistoryDoesNotClaimAnUndoneSaving(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(150)
	c := s.open("")
	compaction := c.compact(1)
	lab.Contains(t, s.get("/history"), "compacted once", "tokens saved")
	c.revise("undo", compaction.Seq, "")
	lab.Lacks(t, s.get("/history"), "compacted once", "tokens saved")
}

func TestARunsTotalsCountWhatWasClippedAndKeepUp(t *testing.T) {
	run := func(window int, args ...string) (*server, *outsider) {
		s := scripted(t, window, args...).working(10)
		o := s.outsider("Be brief.", "Mend the build.")
		o.work(1, 50)
		o.work(1, 7000)
		o.work(1, 50)
		return s, o
	}
	roomy, unclipped := run(32768, "--clip", "50")
	unclipped.ask()
	whole := roomy.lastStep().Prompt

	s, o := run(8192)
	b := s.visit("/c/"+o.id()).ready().sees("#account", "3 steps").answered()
	o.ask()
	b.sees("#account", "4 steps").sees("#saving", "Saved ").click("#account summary").sees(".plot", "8,192")
	history := figureIn(t, b.accessible("work").js(`$("[data-total=history]").textContent`), `([\d,]+)`)
	lab.True(t, whole*99/100 < history && history < whole*101/100, "a history of %d, and truly of %d", history, whole)
	b.truthful("a proxied run")
}

func TestARunsPageFollowsAClientThatTakesTextBack(t *testing.T) {
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Mend the build.")
	lab.Contains(t, o.work(12, 150), "compaction")
	b := s.visit("/c/" + o.id()).ready().answered()
	goOn := func(when string) {
		o.work(1, 10)
		b.sees("#account", fmt.Sprint(len(s.Requests(lab.IsStep)), " steps"))
		lab.Equal(t, when, b.answered().labelFault(), "")
		lab.Equal(t, when, b.js("("+differences+")({})"), "")
	}

	tail := b.js(`$$("[data-marker=compaction]").at(-1).nextElementSibling.querySelector(".gist").textContent`)
	first := slices.IndexFunc(o.messages, func(m any) bool { return strings.Contains(encoded(m), tail) })
	o.messages = slices.Delete(o.messages, first, first+2)
	goOn("after the first step of the tail is deleted")

	o.messages[3].(object)["content"] = "[REDACTED]"
	goOn("after a folded result is blanked")
	b.sees("#thread", "[REDACTED]")
}
