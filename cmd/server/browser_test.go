package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/chat"
	"precis/internal/lab"
)

const richReply = "Three files mention the **harbour**:\n\n" +
	"| File | Lines |\n|---|--:|\n| `0.txt` | 4 |\n| `7.txt` | 12 |\n\n" +
	"```go\n// count returns the matches.\n" +
	"func count(text string) int {\n\treturn strings.Count(text, \"harbour\") + 1\n}\n```\n"

func TestAPersonChatsInTheBrowser(t *testing.T) {
	s := scripted(t, 6144, "--workspace", files(t, 14, 220), "--compact-from", "30")
	release := make(chan struct{})
	s.replies(append(reading(13)[:13], calling("bash", `{"command":"grep -c harbour *.txt"}`), lab.Reply{
		Reasoning: "Let me count.",
		Text:      richReply,
		Wait:      release,
	})...)
	b := s.visit("/").sees(".welcome", "Talk for as long").ready().shoot("welcome")
	lab.Equal(t, "Compact is offered", b.js(`$("#compact").checkVisibility()`), "false")

	b.write("Which files mention the harbour?").press(input.Enter).sees(".approval", "grep -c harbour")
	b.shoot("approval")
	b.click(".approval .primary")
	b.sees("#partial strong", "harbour").sees("#typing", "thinking")
	close(release)
	b.idle().sees("#thread .hl-kd", "func").sees("#recent", "Which files").shoot("chat")
	b.click(`[data-marker="mask"] summary`)
	b.sees(`[data-marker="mask"] pre`, lab.Seed(0).Prose(220)[:30])

	release = make(chan struct{})
	s.Answer(func(lab.Request) lab.Reply {
		return lab.Reply{Text: "The user asked which files mention the harbour.", Wait: release}
	})
	b.write("A draft").click("#compact").sees("#typing", "compacting context…")
	lab.Equal(t, "the indicator's colour", b.js(`getComputedStyle($("#typing")).color`),
		b.js(`getComputedStyle($("#send")).backgroundColor`))
	close(release)
	b.sees(`[data-marker="compaction"]`, "→").idle()
	order := b.js(`$$("#thread > *").map(e => e.id)`)
	b.reload().click(`[data-marker="compaction"] summary`).sees(".marker .card", "The user asked which")
	b.click("#legend summary").shoot("marker")
	lab.Equal(t, "the thread after a refresh", b.js(`$$("#thread > *").map(e => e.id)`), order)
	lab.Equal(t, "the draft after a refresh", b.js(`$("#composer").value`), "A draft")

	b.click("#switch-view").sees(`#view [data-form="summarised"]`, "The user asked which")
	b.sees(`#view [data-form="verbatim"]`, "tokens").shoot("view")
	lab.Equal(t, "the thread is shown", b.js(`$("#thread").checkVisibility()`), "false")
}

func TestTheBrowserLosesNoMessage(t *testing.T) {
	s := scripted(t, 2048).replies(
		lab.Reply{Text: "Half", Break: true},
		lab.Reply{Text: "Whole."},
		lab.Reply{Text: "Slow", Wait: lab.Never},
		lab.Reply{Text: "Back."},
	)
	b := s.visit("/").ready()
	big := strings.Repeat("word ", 3000)
	b.write(big).sees("#preview", "at most")
	b.press(input.Enter).sees("#refused", "This message takes 3,00")
	b.await(`$("#composer").value == a[0]`, big)
	b.set("#composer", "Hello.").enter().sees("#thread", "incomplete")
	b.click("#retry button").sees("#thread", "Whole.")
	b.write("More.").press(input.Enter).sees("#partial", "Slow")
	b.click("#stop").sees("#thread", "You stopped")

	s.kill()
	b.sees("#trouble", "connection to Précis is lost")
	b.write("Sent while it was down.").press(input.Enter)
	s.start()
	b.sees("#thread", "Back.")
	lab.Equal(t, "requests", b.js(`$$("#thread .bubble").map(e => e.innerText)`), "Hello.,More.,Sent while it was down.")
}

func TestTheGaugeAndPreviewEqualWhatThenHappens(t *testing.T) {
	for seed, family := range []string{"qwen3", "gemma3", "mistral-nemo", "llama3.2"} {
		r := lab.Seed(seed)
		plans := 0
		s := scriptedOn(t, lab.StartTiny(t, family, 4096), "--workspace", files(t, 9, 200), "--keep", "1")
		s.Answer(func(request lab.Request) lab.Reply {
			if request.IsSummary() || family == "gemma3" || r.IntN(3) == 0 {
				return lab.Reply{Text: r.Prose(20), Reasoning: r.Prose(30)}
			}
			return calling("read_file", `{"path":"%d.txt"}`, r.IntN(9))
		})
		b := s.visit("/").ready()
		for turn := range 10 {
			b.write(r.Sample() + "x" + r.Prose(r.IntN(700)) + r.Sample()).settled()
			entries := func() []chat.Entry { return s.entries(b.js(`$("#chat").dataset.conversation`)) }
			shown := int(b.number(`$("#gauge").ariaValueNow`))
			steps := len(s.Requests(lab.IsStep))
			seq := len(entries())
			preview := b.js(`[
				$$(".will-mask").map(e => e.id).join(" "), $(".will-cut")?.id ?? "", $("#gauge").dataset.exact,
			]`)
			b.enter()

			var masked []string
			cut := ""
			counted := s.Requests(lab.IsStep)[steps].Prompt
			next := slices.DeleteFunc(entries()[seq+1:], func(e chat.Entry) bool { return e.Kind == chat.KindRecall })[0]
			if next.Mask != nil {
				for _, m := range next.Mask.Masked {
					masked = append(masked, fmt.Sprint("e", m.Seq))
				}
				counted = next.Mask.Before
				plans++
			}
			if next.Compaction != nil {
				cut = fmt.Sprint("e", next.Compaction.Cut)
				counted = next.Compaction.Before
				plans++
				if next.Compaction.Cut == seq+1 {
					cut = "typing" // the line is drawn under the whole thread
				}
			}
			lab.Equal(t, fmt.Sprint(family, " turn ", turn, ": the gauge"), shown, counted)
			lab.Equal(t, fmt.Sprint(family, " turn ", turn, ": the plan"), preview, strings.Join(masked, " ")+","+cut+",true")
		}
		lab.True(t, plans > 0, "%s: no draft needed room", family)
	}
}

func TestMovingASettingPreviewsItsEffect(t *testing.T) {
	s := scripted(t, 8192, "--workspace", files(t, 8, 300)).replies(reading(8)...)
	b := s.visit("/").ready().write("Read them.").enter().click("#open-settings")
	dimmed := func() string { return b.settled().js(`$$(".will-mask").map(e => e.id)`) }
	lab.Equal(t, "at first", dimmed(), "")
	b.set("[name=masking]", "eager")
	lab.Equal(t, "eager", dimmed(), "e3,e5,e7")
	b.set("[name=keep]", 2).sees("#preview", "would mask 6 dimmed messages, freeing about 2,")
	b.sees("#preview", "second").shoot("preview")
	b.set("[name=audit]", true)
	lab.Equal(t, "in audit mode", dimmed(), "")
	b.set("[name=audit]", false).set("[value=read_file]", false)
	lab.Equal(t, "unmaskable", dimmed(), "")
	b.set("[name=threshold]", 30).await(`$(".will-cut")`)
	b.sees("#preview", "summarise everything above the line").shoot("cut")
	lab.Equal(t, "entries that a preview makes", b.js(`$$("[data-marker]").length`), "0")

	b.set("[name=threshold]", 75).set("[value=read_file]", true).click("#settings .primary")
	b.await(`$("#settings").hidden`)
	b.write("Go on.").enter()
	lab.Equal(t, "masked by the server", b.js(`$$("[data-marker=mask]").map(e => e.id)`), "e3,e5,e7,e9,e11,e13")
}

func TestWithoutTheWASMTheServerFeedsTheGauge(t *testing.T) {
	s := scripted(t, 2048)
	forward := httputil.NewSingleHostReverseProxy(lab.Must(url.Parse(s.url))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/build/") {
			http.NotFound(w, r)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b := (&server{t: t, url: front.URL}).visit("/").write("Hello.").enter()
	b.await(`$("#gauge").dataset.source == "server"`)
	b.await(`$("#gauge").ariaValueNow > a[0]`, s.lastStep().Prompt)
}

func TestWithoutAVocabularyADraftIsMarkedAsAnEstimate(t *testing.T) {
	path := t.TempDir() + "/model.gguf"
	lab.OK(t, os.Symlink(lab.Model(t, "qwen3"), path))
	engine := lab.Start(t, path, 2048)
	lab.OK(t, os.Remove(path))
	b := scriptedOn(t, engine).visit("/").ready()
	lab.Lacks(t, b.js(`$("#reading").innerText`), "≈")
	b.write("A draft.").sees("#reading", "≈")
}

func TestAPersonCorrectsACompactionInTheBrowser(t *testing.T) {
	s := scripted(t, 4096, "--ledger", "0").talk(250)
	c := s.open("")
	c.say("The spare key is in vault/k7.pem.")
	c.say("The boiler code is 4471.")
	c.compact(1)
	b := s.visit("/c/" + c.id).ready()
	b.write("What was the boiler code?").sees("#preview", "recall 1 passage").settled()
	shown := b.js(`$("#gauge").ariaValueNow`)
	b.click(`[data-marker="compaction"] > summary`).click("[data-loss] summary")
	b.sees("[data-lost]", "vault/k7.pem").shoot("loss")
	b.js(`$("#composer").focus()`)
	b.enter().click(`[data-marker="recall"] summary`)
	b.sees(`[data-marker="recall"] blockquote`, "boiler code is 4471").shoot("recall")
	lab.Equal(t, "the gauge before sending", shown, fmt.Sprint(s.lastStep().Prompt))

	b.click(`[data-lost] [value*="vault/k7"] + button`).sees(`[data-marker="pin"]`, "vault/k7.pem")
	b.idle()
	b.click(`[data-marker="compaction"] [value=undo]`).sees("#confirm", "The prompt goes from")
	b.shoot("confirm")
	lab.Contains(t, s.view(c), "Machine-written")
	b.click("#confirm-yes").sees(".marker.undone", "You undid")
	b.write("/pin Be kind.").press(input.Enter).click("#confirm-yes")
	b.sees(`[data-marker="pin"]`, "Be kind.")
	lab.Lacks(t, s.view(c), "Machine-written")
	b.write("/audit Tell me all.").enter()
	lab.True(t, s.entries(c.id)[len(s.entries(c.id))-2].Audit, "the turn was no audit")
}
