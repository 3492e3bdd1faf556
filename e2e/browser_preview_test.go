package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/chat"
	"precis/internal/lab"
)

// deeds is what a preview shows, or what sending then did.
type deeds struct {
	masked  string // the rows' ids
	cut     string // the id of the row that the line is above
	clipped bool   // a file
	inParts bool
}

func (b *tab) foreseen() deeds {
	words := b.settled().js(`$("#preview").textContent`)
	return deeds{
		masked:  b.js(`$$(".will-mask").map(e => e.id).join(" ")`),
		cut:     b.js(`$(".will-cut")?.id ?? ""`),
		clipped: strings.Contains(words, "does not fit"),
		inParts: strings.Contains(words, "conversation read in parts"),
	}
}

// done returns the edits of a turn's entries before its first reply, and the prompt's size before them, if there are
// any. draftsRow is the row in whose place the turn began.
func done(turn []chat.Entry, draftsRow string) (did deeds, before int) {
	var masked []int
	for _, e := range turn[:slices.IndexFunc(turn, func(e chat.Entry) bool { return e.IsReply() })] {
		if e.Origin != 0 {
			continue // it held already, on the branch that was edited
		}
		mask, size := e.Mask, 0
		if c := e.Compaction; c != nil {
			did.cut, size = fmt.Sprint("e", c.Cut), c.Before
			if c.Cut >= turn[0].Seq {
				did.cut = draftsRow
			}
		} else if mask != nil {
			size = mask.Before
		}
		for _, m := range orZero(mask).Masked {
			masked = append(masked, m.Seq)
		}
		if before == 0 {
			before = size
		}
	}
	slices.Sort(masked)
	did.masked = strings.ReplaceAll(strings.Trim(fmt.Sprint(masked), "[]"), " ", " e")
	if did.masked != "" {
		did.masked = "e" + did.masked
	}
	return did, before
}

// compose makes a draft of one of four kinds, and returns the row in whose place it goes.
func (b *tab) compose(r lab.Random, kind int) (row string) {
	row = "typing"
	switch kind {
	case 1:
		row = b.js(`(all => all[a[0] % all.length].closest("article").id)($$("[data-edit]"))`, 100+r.IntN(100))
		b.js(`$("#" + a[0] + " [data-edit]").click()`, row)
	case 2:
		b.paste(r.Prose(1000 + r.IntN(3000)))
	case 3:
		b.write("/audit ")
	}
	b.write(r.Sample() + "x" + r.Prose(r.IntN(700)) + r.Sample()).answered()
	return row
}

func TestTheGaugeAndPreviewEqualWhatThenHappens(t *testing.T) {
	kinds := []int{0, 0, 0, 2, 0, 0, 3, 0, 1, 0}
	families := []string{"qwen3", "gemma3", "mistral-nemo", "llama3.2"}
	for seed := range lab.Seeds(2) {
		family := families[seed%len(families)]
		r, model := lab.Seed(seed), lab.Seed(100+seed)
		s := scriptedOn(t, lab.StartTiny(t, family, 4096), "--workspace", files(t, 9, 200), "--keep", "1")
		s.Answer(func(request lab.Request) lab.Reply {
			if request.IsSummary() || request.Body["tools"] == nil || family == "gemma3" || model.IntN(3) == 0 {
				return lab.Reply{Text: model.Prose(20), Reasoning: model.Prose(30)}
			}
			return calling("read_file", `{"path":"%d.txt"}`, model.IntN(9))
		})
		b := s.visit("/").ready()
		plans := 0
		for turn, kind := range kinds {
			if b.checkPreview(s, fmt.Sprint(family, " turn ", turn), b.compose(r, kind)) != (deeds{}) {
				plans++
			}
		}
		lab.True(t, plans > 1, "%s: too few drafts needed room", family)
	}
}

// checkPreview sends the draft, and returns what was done for it, which must be what was shown.
func (b *tab) checkPreview(s *server, name, draftsRow string) deeds {
	shown := b.foreseen()
	gauge := int(b.number(`$("#gauge").ariaValueNow`))
	exact := b.js(`$("#gauge").dataset.exact`) == "true"
	plain := b.js(`!$(".chip") && !$("#composer").value.startsWith("/")`) == "true"
	hasDocument := b.js(`!!$(".coverage")`) == "true" // our model always wants its passages, as the preview supposes
	lab.True(b.t, exact || !plain || hasDocument, "%s: the gauge of a plain message is an estimate", name)
	steps := len(s.Requests(lab.IsStep))
	seq := len(s.entries(b.conversation()))
	b.press(input.Enter)
	lab.Eventually(b.t, name+" is answered", func() bool {
		log := s.entries(b.conversation())
		return len(log) > seq && !chat.Unfinished(chat.Path(log, len(log)))
	})
	b.await(`!$("#pending > *")`).idle().answered()

	first := s.Requests(lab.IsStep)[steps]
	turn := s.entries(b.conversation())[seq:]
	did, counted := done(turn, draftsRow)
	did.clipped = strings.Contains(first.Last(), "CLIPPED here")
	did.inParts = slices.ContainsFunc(turn, func(e chat.Entry) bool { return e.Kind == chat.KindPart })
	if did.inParts { // the room that the notes need cannot be foreseen
		shown.masked, shown.cut = did.masked, did.cut
	}
	lab.Equal(b.t, name+": the plan", shown, did)
	if counted == 0 {
		counted = first.Prompt
	}
	if (exact || plain) && !did.inParts {
		lab.Equal(b.t, name+": the gauge", gauge, counted)
	}
	return did
}

func TestMovingASettingPreviewsItsEffect(t *testing.T) {
	s := scripted(t, 8192, "--workspace", files(t, 8, 300)).replies(reading(8)...)
	b := s.visit("/").ready().write("Read them.").enter().click("#open-settings")
	dimmed := func() string { return b.settled().js(`$$(".will-mask").map(e => e.id)`) }
	lab.Equal(t, "at first", dimmed(), "")
	b.set("[name=masking]", "eager")
	lab.Equal(t, "eager", dimmed(), "e3,e5,e7")
	b.set("[name=keep]", 2).sees("#preview", "would leave out 6 dimmed messages, freeing about 2,")
	b.sees("#preview", "second").shoot("preview")
	b.set("[name=audit]", true)
	lab.Equal(t, "in audit mode", dimmed(), "")
	b.set("[name=audit]", false).set("[value=read_file]", false)
	lab.Equal(t, "unmaskable", dimmed(), "")
	b.set("[name=threshold]", 30).await(`$(".will-cut")`)
	b.sees("#preview", "compact everything above the line").shoot("cut")
	lab.Equal(t, "entries that a preview makes", b.js(`$$("[data-marker]").length`), "0")

	b.set("[name=threshold]", 75).set("[value=read_file]", true).click("#settings .primary")
	b.await(`$("#settings").hidden`)
	b.write("Go on.").enter()
	lab.Equal(t, "masked by the server", b.js(`$$("[data-marker=mask]").map(e => e.id)`), "e3,e5,e7,e9,e11,e13")
}
