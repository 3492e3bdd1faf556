package planner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func proxied(size int) *log {
	l := newLog(size)
	l.rules.Setup.Proxied = true
	return l
}

// answer adds a reply that the model wrote.
func (l *log) answer(text string) *log {
	return l.add(chat.Said(chat.Message{Role: chat.Assistant, Text: text, Usage: &chat.Usage{}, Generated: true}))
}

// textStep adds a command in a reply's text, and its result in the user's role.
func (l *log) textStep(command, result string) *log {
	l.answer("Next.\n```bash\n" + command + "\n```")
	added := []chat.Entry{chat.Said(chat.Message{Role: chat.User, Text: "<output>" + result + "</output>"})}
	toolcall.NameResults(&l.rules.Setup, l.path, added)
	return l.add(added...)
}

// call adds one call and its result.
func (l *log) call(tool, arguments, result string) *log {
	call := chat.Call{ID: "c", Name: tool, Arguments: arguments}
	return l.add(chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}),
		chat.Said(chat.Message{Role: chat.Tool, CallID: "c", Tool: tool, Text: result}))
}

// prepare is makeRoom for a reply, with what is recalled for it.
func (l *log) prepare(t *testing.T) *log {
	t.Helper()
	run := ladder.Ladder{
		Fixed:     l.fixed,
		Count:     ladder.Estimating(window.Load{System: l.fixed}, 1),
		Summarise: ladder.LikelySummary,
	}
	l.path = lab.Must(run.Prepare(context.Background(), l.view()))(t).View.Path
	return l
}

func TestTheOpeningStaysWhicheverRolesCarryIt(t *testing.T) {
	l := proxied(4096).user("The folder is /work. " + filler(300)).reply("Got it.").user("Mend the build.")
	l.add(chat.Said(chat.Message{Role: chat.System, Text: "Skills: " + filler(300)}))
	start := l.view().Messages()
	for i := range 60 {
		if i == 30 {
			l.answer("Done.").user("Now the tests.")
		}
		l.step("list_files", 300).makeRoom(planner.BeforeCall)
		now := l.view().Messages()
		for j, m := range start {
			lab.True(t, now[j].Role == m.Role && strings.HasPrefix(now[j].Text, m.Text), "step %d lost message %d", i, j)
		}
	}
	lab.Above(t, "compactions", l.cuts(), 5)
	lab.Contains(t, l.text(), "Now the tests.")
	lab.Equal(t, "copies of the task", strings.Count(l.text(), "Mend the build."), 1)
}

func TestTheOpeningGivesWayToARequestAndComesBack(t *testing.T) {
	l := proxied(4096).user("The task. "+filler(1500)).steps(3, "bash", 200).answer("Done.").user(filler(2600))
	lab.True(t, !l.makeRoom(planner.BeforeCall).Refused, "it was refused")
	lab.Lacks(t, l.text(), "The task.")
	l.answer("Read.").user("Go on.").steps(3, "list_files", 200).makeRoom(planner.BeforeCall)
	lab.Contains(t, l.text(), "The task.")
}

func TestAChatThroughTheProxyHasNoOpening(t *testing.T) {
	l := proxied(4096).user("My first words.").answer("Hello.")
	for range 20 {
		l.user(filler(100)).answer(filler(200)).makeRoom(planner.TurnEnd)
	}
	lab.Lacks(t, l.text(), "My first words.")
}

func TestResultsInUserTextAreObservations(t *testing.T) {
	l := proxied(8192).user("Mend the build.")
	l.textStep("make", "Do not edit by hand. "+filler(20000)).prepare(t)
	lab.Contains(t, l.text(), "CLIPPED")
	var seen strings.Builder
	for i := range 80 {
		l.textStep(fmt.Sprint("make ", i), "Do not edit by hand. "+filler(300)).prepare(t)
		seen.WriteString(l.text())
		lab.True(t, strings.HasPrefix(l.view().Messages()[1].Text, "Mend the build."), "step %d lacks the task", i)
		lab.Equal(t, "faults", len(lab.Faults(l.view().Messages())), 0)
	}
	l.makeRoom(planner.Asked)
	lab.Contains(t, seen.String(), "MASKED: bash")
	lab.Lacks(t, seen.String()+l.prepare(t).text(), "standing instructions", "latest request")
}

// listings are the ways in which clients put a file in a message.
var listings = map[string]string{
	"fences":   "%s\n```go\n%s\n```\n",
	"headings": "## File: `%s`\n````\n```\n%s\n```\n````\n",
	"elements": "<file path=\"%s\">\n%s\n</file>\n",
	"rules":    "==> %s <==\n%s\n",
}

func files(form string, sizes ...int) string {
	text := "Here are the files.\n"
	for i, size := range sizes {
		name := fmt.Sprintf("src/%c.go", 'a'+i)
		text += fmt.Sprintf(form, name, fmt.Sprintf("func Start%c()\n%s\nend of %c", 'A'+i, filler(size), 'a'+i))
	}
	return text
}

func TestALongMessageOfFilesLosesTheLeastNeededAndNoMore(t *testing.T) {
	for name, form := range listings {
		l := proxied(8192).user(files(form, 1000, 1500, 2000, 2600)).reply("Ok.").user("Make a.go call StartB.")
		l.prepare(t)
		lab.Contains(t, l.text(), "Here are the files.", "end of a", "end of b", "end of d", "src/c.go of #1 is LEFT OUT")
		lab.Lacks(t, l.text(), "StartC", "CLIPPED", "summary")

		l.answer("Done.").user("Now c.go, please.").prepare(t)
		lab.Contains(t, l.text(), "end of c", "end of a")
		lab.Equal(t, name+": files left out", strings.Count(l.text(), "LEFT OUT"), 1)
	}
}

func TestSuppliedFilesOutlastASummary(t *testing.T) {
	supplied := files(listings["fences"], 1500, 1500)
	first := proxied(8192).user(supplied).reply("Ok.")
	moving := proxied(8192)
	for range 20 {
		first.user(filler(100)).prepare(t).answer(filler(300))
		moving.user(filler(100)).answer(filler(300))
	}
	for _, l := range []*log{first, moving.user(supplied).reply("Ok.")} {
		lab.Contains(t, l.user("Go on.").prepare(t).text(), supplied, "Machine-written summary")
	}
}

func TestFilesThatCannotFitAtAll(t *testing.T) {
	lone := proxied(4096).user(files(listings["fences"], 9000)).reply("Ok.").user("Mend it.").prepare(t)
	lab.Contains(t, lone.text(), "StartA", "CLIPPED", "end of a")
	lab.Equal(t, "documents", len(lone.view().Documents()), 1)

	inRequest := proxied(4096).user(files(listings["fences"], 3000, 3000) + "What does b.go do?").prepare(t)
	lab.Contains(t, inRequest.text(), "src/a.go of #1 is LEFT OUT", "end of b", "What does b.go do?")
}

func TestAPointerToAReadThatIsOutOfViewBringsItBack(t *testing.T) {
	const read, pointer = `{"path":"a.go","limit":90}`, "Same as before; see above."
	content := "package a\n\tindented\n" + filler(500)
	after := func(steps int, between ...string) *log {
		l := proxied(8192).user("Go.").call("Read", read, content)
		for range steps {
			l.step("bash", 500).prepare(t)
		}
		for _, tool := range between {
			l.call(tool, `{"path":"a.go"}`, "ok")
		}
		return l.call("Read", `{"limit": 90, "path": "a.go"}`, pointer).prepare(t)
	}
	for steps := range 40 {
		l := after(steps)
		lab.Equal(t, fmt.Sprint("copies after ", steps), strings.Count(l.text(), content), 1)
		l.call("Read", read, pointer).prepare(t).prepare(t)
		lab.Equal(t, fmt.Sprint("copies on a third read after ", steps), strings.Count(l.text(), content), 1)
	}
	lab.Lacks(t, after(30, "Edit").text(), content)

	l := proxied(8192).user("Go.").call("bash", `{"command":"make"}`, content).steps(30, "bash", 500).prepare(t)
	lab.Lacks(t, l.call("bash", `{"command":"make"}`, "ok").prepare(t).text(), content)
}

// randomAgent adds one thing that an agent's client may send.
func randomAgent(r lab.Random, l *log, inText bool) {
	size := r.IntN(lab.Pick(r, 20, 300, 300, 5000)) + 2
	switch roll := r.IntN(20); {
	case roll == 0:
		l.answer(r.Prose(40)).user(r.Prose(1 + r.IntN(40)))
	case roll == 1:
		form := listings[lab.Pick(r, "fences", "headings", "elements")]
		l.answer("Send them.").user(files(form, size, r.IntN(900), r.IntN(900))).reply("Ok.").user("See b.go.")
	case inText:
		l.textStep(fmt.Sprint("cat f", r.IntN(4)), filler(size))
	default:
		l.call("read_file", fmt.Sprintf(`{"path":"f%d"}`, r.IntN(4)), filler(size))
	}
}

func TestEveryViewOfAnAgentIsWellFormed(t *testing.T) {
	for seed := range lab.Seeds(120) {
		r := lab.Seed(seed)
		l := randomLog(r)
		l.rules.Setup.Proxied = true
		l.user("The folder. " + r.Prose(20)).reply("Ok.").user("The task. " + r.Prose(20))
		inText := r.IntN(2) == 0
		l.call("list_files", "{}", "f0")
		if inText {
			l.path = l.path[:3]
			l.textStep("ls", "f0")
		}
		for i := range 50 {
			randomAgent(r, l, inText)
			view := l.prepare(t).view()
			where := fmt.Sprintf("seed %d, step %d", seed, i)
			lab.AtMost(t, where, l.load().Used, view.Limit(l.fixed))
			lab.True(t, lab.Faults(view.Messages()) == nil, "%s: %v", where, lab.Faults(view.Messages()))
			text := l.text()
			for _, e := range slices.Backward(l.path) {
				if e.IsRequest() {
					lab.Contains(t, text, e.Message.Text)
					break
				}
			}
			if view.Limit(l.fixed)-l.fixed > 1000 {
				lab.Contains(t, text, l.path[0].Message.Text, l.path[2].Message.Text)
			}
		}
	}
}
