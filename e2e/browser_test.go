package e2e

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
	s := scripted(t, 6144, "--workspace", files(t, 14, 220), "--compact-from", "30", "--journal", "0")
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
	b.sees("#partial strong", "harbour").sees("#typing", "writing")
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
	c := s.open("")
	c.send(object{"type": "setup", "setup": object{"system": crampingPrompt}}).until("gauge")
	b := s.visit("/c/" + c.id).ready()
	big := strings.Repeat("word ", 3000)
	b.write(big).sees("#preview", "at most")
	b.press(input.Enter).sees("#refused", "This message takes 3,00")
	b.await(`$("#composer").value == a[0]`, big)
	c.send(object{"type": "setup", "setup": object{"system": "Be brief."}}).until("gauge")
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
	lab.OK(t, os.Symlink(lab.Model(t, lab.Pruned), path))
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
	b.write("What was the boiler code?").sees("#preview", " passage").settled()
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
	isAudit := func(e chat.Entry) bool { return e.Audit && e.Message.Text == "Tell me all." }
	lab.True(t, slices.ContainsFunc(s.entries(c.id), isAudit), "the turn was no audit")
}
