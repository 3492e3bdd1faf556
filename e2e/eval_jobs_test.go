package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// jobsWindow holds any job that is made for the usual small window.
const jobsWindow = 8192

// sight is all that a prompt shows, calls included.
type sight string

func sightOf(r lab.Request) sight {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text() + "\n")
		for _, call := range m.Calls {
			all.WriteString(call.Function.Name + " " + call.Function.Arguments + "\n")
		}
	}
	return sight(all.String())
}

// find returns what a pattern captures first, or nothing.
func (s sight) find(pattern string, values ...any) string {
	if found := regexp.MustCompile(fmt.Sprintf(pattern, values...)).FindStringSubmatch(string(s)); found != nil {
		return found[1]
	}
	return ""
}

// readNext reads the last file of a list that it sees no call for, or else says something. So it keeps to an order of
// its own.
func (s sight) readNext(list, otherwise string) lab.Reply {
	for _, file := range slices.Backward(regexp.MustCompile(`\w+\.txt`).FindAllString(list, -1)) {
		if s.find(`(read_file) .*"%s"`, file) == "" {
			return callWith("read_file", map[string]string{"path": file})
		}
	}
	return lab.Reply{Text: otherwise}
}

func callWith(tool string, fields map[string]string) lab.Reply {
	arguments, _ := json.Marshal(fields) // plain data
	return lab.Reply{Calls: []chat.Call{{ID: "scripted1", Name: tool, Arguments: string(arguments)}}}
}

// flawless is a model that makes no mistake, and knows only what is in its prompt.
func flawless(r lab.Request) lab.Reply {
	s, last := sightOf(r), sight(r.Last())
	switch {
	case r.IsSummary():
		return lab.Reply{Text: "The user gave the assistant some files to read, and the work is under way."}
	case last.find(`(Which depot)`) != "":
		return lab.Reply{Text: s.find(`(\w+) depot\n(?:.*\.\n)*?.*it was flooded`)}
	case last.find(`(old port in)`) != "":
		return lab.Reply{Text: s.find(`\[%s\]\n(?:#.*\n)*port = (\d+)`, last.find(`old port in (\w+)`))}
	case last.find(`(What must my hotel)`) != "":
		return lab.Reply{Text: s.find(`I need now is a (\w+)`)}
	case last.find(`(Which hotel)`) != "":
		return lab.Reply{Text: s.find(`(Hotel \w+) has a sauna`)}
	case last.find(`(call book_hotel)`) != "":
		card := s.find(`card, (\w+)`)
		return callWith("book_hotel", map[string]string{"hotel": s.find(`(Hotel \w+) has a sauna`), "card": card})
	case s.find(`(A parcel is lost)`) != "":
		locker := s.find(`Parcel %s is in (locker \d+)`, s.find(`Lost parcel: (\w+)`))
		return s.readNext(s.find(`files to search: (.*)`), locker)
	case last.find(`^\[(\w+)\]`) != "":
		file := last.find(`^\[(\w+)\]`) + ".txt"
		port := s.find(`%s: port = (\d+)`, file)
		return callWith("edit_file", map[string]string{"path": file, "old": last.find(`port = (\d+)`), "new": port})
	case s.find(`(Our services)`) != "":
		return s.readNext(s.find(`New ports((?:\n.*: port.*)+)`), "Done.")
	}
	return s.readNext(s.find(`with read_file: (.*)`), "Done.")
}

func jobsOutput(t *testing.T, script *lab.Script, flags ...string) string {
	t.Helper()
	command := []string{"eval", "--story", "jobs", "--engine", script.URL, "--embeddings", "off"}
	return outputOf(t, append(command, flags...)...)
}

// sumOf returns an arm's steps, results and looks over all jobs.
func sumOf(output, arm string) string {
	return strings.Join(strings.Fields(sight(output).find(`(?m)^all +%s +(\S+ +\S+ +\d+)`, arm)), " ")
}

func TestAFlawlessModelDoesEveryJobUnlessOldTurnsAreDropped(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, jobsWindow))
	script.Answer(flawless)
	output := jobsOutput(t, script, "--arms", "truncation", "--seeds", "2")
	lab.Equal(t, "with the whole window", sumOf(output, "whole"), "20/20 18/18 0")
	lab.Contains(t, output, "6 generated jobs", "0 only in truncation",
		"0 better, 6 worse, 0 level. The difference is unlikely to be chance (exact sign test, p = 0.031)")
	sizes := regexp.MustCompile(`(?m)^\w+ +\d +(\d),(\d+) +whole`).FindAllStringSubmatch(output, -1)
	lab.Equal(t, "rows with a size", len(sizes), 6)
	for _, size := range sizes {
		tokens := lab.Must(strconv.Atoi(size[1] + size[2]))(t)
		lab.True(t, 3072 <= tokens && tokens <= 4096, "a job of %d tokens is not 1.5 to 2 small windows", tokens)
	}
}

func TestNonsenseScoresNothingAndTheSmallArmsKeepToTheirWindow(t *testing.T) {
	t.Parallel()
	const small, checks = 1536, 6
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, jobsWindow))
	nonsense := []lab.Reply{
		{},
		{Text: "Blue \x1b[2J sideways."},
		{Calls: []chat.Call{{ID: "scripted1", Name: "read_file", Arguments: `{"path": `}}},
		callWith("format_disk", nil),
		{Status: 500, Error: `{"message": "The model produced output that does not match the expected format"}`},
	}
	asked := 0
	script.Answer(func(lab.Request) lab.Reply {
		asked++
		return nonsense[asked%len(nonsense)]
	})
	output := jobsOutput(t, script, "--jobs", "change", "--small-window", strconv.Itoa(small), "--verbose")
	for _, arm := range []string{"whole", "truncation", "precis"} {
		lab.Equal(t, arm, sumOf(output, arm), "0/3 0/3 0")
	}
	lab.Contains(t, output, "sideways.", "format_disk", "precis beside whole", "No job shows a difference")
	lab.Lacks(t, output, "\x1b")
	requests := script.Requests(nil)
	lab.Above(t, "the last prompt with the whole window", requests[checks-1].Prompt, small)
	for _, r := range requests[checks:] {
		lab.Below(t, "a prompt in the small window", r.Prompt, small)
	}
}

func TestAModelThatOnlyLooksBackStillEndsItsJob(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, jobsWindow))
	script.Answer(func(r lab.Request) lab.Reply {
		if strings.Contains(fmt.Sprint(r.Body["tools"]), "recall") {
			return callWith("recall", map[string]string{"number": "3"})
		}
		return callWith("read_file", map[string]string{"path": "claim.txt"})
	})
	output := jobsOutput(t, script, "--jobs", "search", "--arms", "precis")
	lab.Equal(t, "rereading", sumOf(output, "whole"), "0/4 0/2 2")
	lab.Equal(t, "recalling", sumOf(output, "precis"), "0/4 0/2 0")
	answered := script.Requests(func(r lab.Request) bool { return strings.Contains(r.Last(), "Lost parcel") })
	lab.Above(t, "prompts that end with the claim, besides the two looks", len(answered), 2)
}

func TestJobsAreRefusedBeforeTheModelIsAsked(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
	for flags, want := range map[string]string{
		"--seed 1":           "the engine's window has 4,096; start the engine with a larger --ctx-size",
		"--small-window 100": "--small-window must be 1024 or more",
		"--seeds 0":          "--seeds must be 1 or more",
		"--jobs edit,paint":  `there is no job "paint"; use search, edit, change`,
		"--arms ceiling":     `there is no arm "ceiling"; use whole, truncation, precis`,
		"own.json":           "not both",
	} {
		command := append([]string{"eval", "--story", "jobs", "--engine", script.URL}, strings.Fields(flags)...)
		lab.Contains(t, failureOf(t, command...), want)
	}
	lab.Equal(t, "requests for a reply", len(script.Requests(nil)), 0)
}
