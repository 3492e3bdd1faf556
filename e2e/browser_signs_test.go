package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/chat"
	"precis/internal/lab"
)

// doubleClick clicks an element, and the same spot again, whatever is there by then.
func (b *tab) doubleClick(selector string) *tab {
	const between = 250 * time.Millisecond
	b.await(`$(a[0]) && !$(a[0]).disabled`, selector).click(selector)
	time.Sleep(between)
	lab.OK(b.t, b.Mouse.Click(proto.InputMouseButtonLeft, 1))
	return b
}

func TestAProxiedRunsPageIsLiveAndHasItsSettings(t *testing.T) {
	s := scripted(t, 4096).working(5)
	o := s.outsider("Be brief.", "Go.")
	o.work(3, 100)
	b := s.visit("/c/" + o.id()).ready().accessible("proxied")
	b.openSettings().set("[name=masking]", "eager").set("[name=keep]", 1).applySettings()
	o.work(1, 100)
	b.sees("#thread", "lib/file_4.py").sees("#thread", "Left out")
}

func TestOneClickNeverApprovesASecondCommand(t *testing.T) {
	dir := t.TempDir()
	both := lab.Reply{Calls: []chat.Call{
		{ID: "a", Name: "bash", Arguments: `{"command":"touch first"}`},
		{ID: "b", Name: "bash", Arguments: `{"command":"touch other"}`},
	}}
	s := scripted(t, 4096, "--workspace", dir).replies(both, lab.Reply{Text: "Done."})
	b := s.visit("/").ready().write("Go.").press(input.Enter).sees(".approval", "touch first")
	b.doubleClick(".approval .primary").sees(".approval", "touch other")
	b.await(`!$(".approval [value=false]").disabled`).click(".approval [value=false]").sees("#thread", "Done.")
	lab.OK(t, os.Remove(filepath.Join(dir, "first")))
	lab.Equal(t, "other files", len(lab.Must(os.ReadDir(dir))(t)), 0)
	lab.Equal(t, "the denied call's tag", b.js(`$$(".observation .tag").map(e => e.textContent)`), "denied")
}

func TestStoppingACompactionIsToldAndStartsNoOther(t *testing.T) {
	s := scripted(t, 4096, "--compact-from", "20").talk(250)
	c := s.open("")
	c.turns(5)
	defer s.slowSummaries()()
	b := s.visit("/c/"+c.id).ready().click("#compact").sees("#typing", "compacting")
	lab.Eventually(t, "a summary is asked for", func() bool { return s.summaries() == 1 })
	b.doubleClick("#stop").sees("body", "stopped").idle().answered()
	lab.Equal(t, "summaries", s.summaries(), 1)
}

func TestTheGaugeHasTheReplyWhileRoomIsMadeAfterIt(t *testing.T) {
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.turns(6)
	b := s.visit("/c/" + c.id).ready().settled()
	before := b.number(`$("#gauge").ariaValueNow`)
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() {
			return lab.Reply{Text: "They talked.", Wait: lab.Never}
		}
		return lab.Reply{Text: lab.Seed(0).Prose(1000)}
	})
	b.write("Go on.").press(input.Enter).sees("#typing", "compacting")
	b.await(`$("#gauge").ariaValueNow > a[0] + 1000`, before)
}

func TestOnlyWhatCanBeDoneNowIsOffered(t *testing.T) {
	release := make(chan struct{})
	s := scripted(t, 4096).replies(
		lab.Reply{Text: "Cut short", Finish: "length"},
		lab.Reply{Text: "```\nls\n```\n\nAnd", Wait: release},
	)
	c := s.open("")
	c.say("One.")
	b := s.visit("/c/" + c.id).ready().await(`$("[value=continue]")`)
	b.click("#e1 [value=pin]").sees("#confirm", "The prompt")
	c.post("Two.")
	b.sees("#confirm", "once the reply has ended").await(`$("#confirm-yes").disabled`)
	b.await(`$("#partial .copy")`).click("#partial .copy").sees("#toasts", "op") // copied, or copying was not allowed
	close(release)
	b.idle().sees("#confirm", "The prompt").await(`!$("[value=continue]")`)
	b.click("#confirm-yes").sees("#e1", "pinned")
}

func TestTheLegendAndTheModelsViewAgreeOnTheTools(t *testing.T) {
	s := scripted(t, 4096, "--workspace", t.TempDir()).echo()
	b := s.visit("/").ready().write("Hello.").enter().click("#switch-view")
	b.sees("#view", b.js(`$("[data-figure=tools]").textContent`)+" tokens")
	b.reload().sees("#view", "Hello.")
}

func TestAnEngineThatIsGoneIsCalledSo(t *testing.T) {
	engine := lab.StartTiny(t, lab.Pruned, 2048)
	b := newServer(t, "--engine", engine.URL).start().visit("/").ready()
	engine.Kill()
	b.sees("#trouble", "does not answer")
}

func TestAFrameThatIsTooLargeIsRefusedWithItsKey(t *testing.T) {
	t.Parallel()
	c := scripted(t, 2048).echo().open("")
	frames := c.send(object{"type": "send", "key": "large", "text": strings.Repeat("x", 33<<20)}).until("idle")
	refusal := frames.only("error").last()
	lab.Equal(t, "the key", refusal.Key, "large")
	lab.Contains(t, refusal.Text, fmt.Sprint(32, " MB"))
	c.say("And this fits.")
}

func TestAnOpenWithAKeyIsAcknowledged(t *testing.T) {
	t.Parallel()
	answer := withoutEngine(t).dial().send(object{"type": "open", "key": "k"}).until("done")
	lab.Equal(t, "the frames", answer[0].Type+" "+answer.last().Key, "opened k")
}
