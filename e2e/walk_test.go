package e2e

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
)

//go:embed testdata/differences.js
var differences string

// TestARandomWalkInTheBrowser does what a restless person might, in two tabs. After each step nothing typed is lost or
// sent twice, each tab equals a fresh load, its gauge is the server's, its labels are true of the model's view,
// and no notice has outlasted its cause.
func TestARandomWalkInTheBrowser(t *testing.T) {
	seed, _ := strconv.Atoi(os.Getenv("PRECIS_SEED"))
	steps, _ := strconv.Atoi(os.Getenv("PRECIS_STEPS"))
	const stepsInOneChat = 80
	w := newWalk(t, seed)
	for step := range cmp.Or(steps, 50) {
		if step%stepsInOneChat == 0 {
			w.beginChat()
		}
		w.step()
		w.check()
	}
	t.Logf("seed %d: %v", seed, w.tally)
}

// walk is what the person knows to be so.
type walk struct {
	t       *testing.T
	r       lab.Random
	s       *server
	network *relay
	client  *client // on the same conversation, to ask for the server's gauge

	here, other *walker
	sent        []typed // all that has left a message box in this conversation
	words       int     // how many have been typed, so that each is new

	release chan struct{} // lets a reply end whose end is held back
	trail   []string
	tally   map[string]int
}

// walker is one tab.
type walker struct {
	*tab
	message typed
	edit    *typed            // lies over the message
	moved   map[string]string // by the field's selector
}

type typed struct {
	text  string
	files []string
	seq   int   // of the request that it edits
	kept  []int // the numbers of that one's files, which come first in files
	drop  []int
	place int // an entry of the branch on which that edit began
}

func (b *walker) draft() *typed { return cmp.Or(b.edit, &b.message) }

func newWalk(t *testing.T, seed int) *walk {
	s := scripted(t, 4096, "--workspace", files(t, 6, 150), "--keep", "1", "--compact-from", "25")
	w := &walk{t: t, r: lab.Seed(seed), s: s, release: make(chan struct{}), tally: map[string]int{}}
	w.network = s.behindRelay()
	model := lab.Seed(-seed - 1)
	s.Answer(func(request lab.Request) lab.Reply { return w.reply(model, request) })
	w.here = &walker{tab: w.network.visit("/history")}
	w.other = &walker{tab: w.network.visit("/history")}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d, after %d steps: … %s", seed, len(w.trail), w.trail[max(len(w.trail)-15, 0):])
		}
	})
	return w
}

func (w *walk) reply(r lab.Random, request lab.Request) lab.Reply {
	reply := lab.Reply{Text: r.Prose(20 + r.IntN(150))}
	switch roll := r.IntN(20); {
	case request.IsSummary():
		reply.Text = r.Prose(20)
	case roll < 7:
		return calling("read_file", `{"path":"%d.txt"}`, r.IntN(6))
	case roll == 7:
		return lab.Reply{Status: 500, Error: `{"message":"out of luck"}`}
	case roll == 8:
		reply.Finish = "length"
	}
	if r.IntN(7) == 0 {
		reply.Wait = w.release
	}
	return reply
}

// eventually fails the test unless look comes to find no fault.
func (w *walk) eventually(look func() (fault string)) {
	w.t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		fault := look()
		if fault == "" {
			return
		}
		lab.True(w.t, time.Now().Before(deadline), "%s", fault)
		time.Sleep(pause)
	}
}

func (w *walk) check() {
	w.t.Helper()
	w.eventually(func() string {
		log := w.s.entries(w.client.id)
		return cmp.Or(w.sentFault(log), w.tabFault(w.here), w.tabFault(w.other))
	})
}

// copies returns the entries in which a message was stored, one for each time that it was sent.
func copies(log []chat.Entry, text string) map[string]chat.Entry {
	byKey := map[string]chat.Entry{}
	for _, e := range log {
		if e.Kind == chat.KindUndo && chat.IsQueued(log, e.Target) { // it is withdrawn
			delete(byKey, log[e.Target-1].Key+string(chat.KindQueued))
		}
		if e.Key != "" && e.Message.Text == text {
			byKey[e.Key+string(e.Kind)] = e
		}
		if e.Kind == chat.KindMessage {
			delete(byKey, e.Key+string(chat.KindQueued))
		}
	}
	return byKey
}

func (w *walk) sentFault(log []chat.Entry) string {
	for _, message := range w.sent {
		stored := copies(log, message.text)
		if len(stored) != 1 {
			return fmt.Sprintf("%q is stored %d times", message.text, len(stored))
		}
		for _, e := range stored {
			if names := fileNames(log, e); e.Kind == chat.KindMessage && !slices.Equal(names, message.files) {
				return fmt.Sprintf("#%d has the files %q, and was sent with %q", e.Seq, names, message.files)
			}
		}
	}
	return ""
}

func fileNames(log []chat.Entry, request chat.Entry) (names []string) {
	for _, file := range chat.Attachments(chat.Path(log, request.Seq), request.Seq) {
		name, _ := file.Message.FileName()
		names = append(names, name)
	}
	return names
}

// staleNotice finds one whose cause has passed: between the steps of a walk, the server and the engine are there.
const staleNotice = `[$("#trouble"), ...$$(".refusal")].map(e => e.textContent).find(text =>
	/does not answer|starting or loading|is lost\. Trying|cannot be reached|needs the engine/.test(text) ||
	text.includes("still running") && $("#chat").dataset.state == "idle") ?? ""`

func (w *walk) tabFault(b *walker) string {
	draft := b.draft()
	const inBox = `JSON.stringify([
		$("#composer").value, $$(".chip:not(#editing)").map(e => e.textContent.trim()).join(),
		Boolean($("#editing"))])`
	if got, want := b.js(inBox), encoded([]any{draft.text, strings.Join(draft.files, ","), b.edit != nil}); got != want {
		return fmt.Sprintf("the message box holds %s, and not %s", got, want)
	}
	if fault := b.js(staleNotice); fault != "" {
		return fault
	}
	if fault := b.js("("+differences+")(a[0])", b.moved); fault != "" {
		return fault
	}
	if b.js(`Boolean($("#later"))`) == "false" { // the view is the active branch's
		if fault := b.labelFault(); fault != "" {
			return fault
		}
	}
	return w.gaugeFault(b)
}

func (w *walk) gaugeFault(b *walker) string {
	draft := b.draft()
	place := object{"type": "place", "key": "place", "branch": cmp.Or(draft.place, b.at()), "seq": draft.seq}
	place["drop"] = draft.drop
	gauge := w.client.send(place).until("done").only("gauge").last()
	want := map[string]int{"threshold": gauge.Threshold}
	for _, part := range []string{"tools", "summary", "pinned", "masked"} {
		want[part] = gauge.Parts[part]
	}
	if draft.text == "" && len(draft.files) == 0 {
		want["used"] = gauge.Used
	}
	if len(b.moved) > 0 && b.has("#settings") {
		return "" // it shows what they would do
	}
	return b.js(`Object.entries(a[0]).map(([name, want]) => {
		const got = name == "used" ? $("#gauge").ariaValueNow : $("[data-figure=" + name + "]").textContent
		return got.replaceAll(",", "") == want ? "" : "the gauge has " + got + " " + name + ", and the server " + want
	}).find(Boolean) ?? ""`, want)
}

// at returns the entry that the tab's address names, or 0.
func (b *tab) at() int {
	return int(b.number(`Number(new URLSearchParams(location.search).get("at"))`))
}

func (b *tab) has(selector string) bool {
	return b.js(`$$(a[0]).some(e => e.checkVisibility())`, selector) == "true"
}
