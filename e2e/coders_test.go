package e2e

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/cli/launch"
	"precis/internal/lab"
)

const (
	coderTask = "Read every part of the ledger, and find the entry of the lighthouse keeper."
	coderRule = "Amounts in this folder are in groats."
	// Each step reads a file of so many words, which with the model's own makes about stepTokens.
	partWords  = 650
	stepTokens = 950
)

// coderCase says how to run an agent without a person.
type coderCase struct {
	name   string
	window int
	args   []string
	rules  string // the file in which it finds a project's rules
}

var coderCases = []coderCase{
	{"claude", 32768, []string{"--allowedTools", "Bash", "--print", coderTask}, "CLAUDE.md"},
	{"codex", 16384, []string{"exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", coderTask}, "AGENTS.md"},
	{"opencode", 16384, []string{"run", coderTask}, "AGENTS.md"},
	{"qwen", 32768, []string{"--yolo", "--prompt", coderTask}, "QWEN.md"},
	{"pi", 16384, []string{"--print", coderTask}, "AGENTS.md"},
	{"aider", 16384, []string{"--yes-always", "--no-git", "--no-pretty", "--read", "RULES.md", "0.txt"}, "RULES.md"},
	{"mini", 16384, []string{"--yolo", "--exit-immediately", "--task", coderTask + " " + coderRule}, "RULES.md"},
}

// translatedCoders do not speak Chat Completions, which is all that the scripted model answers.
var translatedCoders = []string{"claude", "codex"}

// TestRealAgentsWorkThroughALongTask runs those that $PRECIS_AGENTS names, with commas, or "all".
func TestRealAgentsWorkThroughALongTask(t *testing.T) {
	t.Parallel()
	wanted := strings.Split(cmp.Or(os.Getenv("PRECIS_AGENTS"), strings.Join(lab.UsualCoders, ",")), ",")
	table := "| Agent | Window | Fixed prompt | Steps | Summaries: its own; with Précis | Work: its own; with Précis |\n" +
		"| --- | --- | --- | --- | --- | --- |\n"
	for _, c := range coderCases {
		if wanted[0] == "all" || slices.Contains(wanted, c.name) {
			t.Run(c.name, func(t *testing.T) { table += c.compare(t) })
		}
	}
	t.Log("\n" + table)
}

// smallWindows are too small for these agents alone, whose tools take most of them.
var smallWindows = map[string]int{"claude": 16384, "qwen": 16384, "codex": 8192, "opencode": 8192}

// TestRealAgentsWorkWithTheirToolsDeferred runs only for $PRECIS_AGENTS, as in the test above.
func TestRealAgentsWorkWithTheirToolsDeferred(t *testing.T) {
	wanted := strings.Split(os.Getenv("PRECIS_AGENTS"), ",")
	table := "| Agent | Window | First prompt alone | With Précis | Prefill |\n| --- | --- | --- | --- | --- |\n"
	for _, c := range coderCases {
		c.window = smallWindows[c.name]
		if c.window > 0 && (wanted[0] == "all" || slices.Contains(wanted, c.name)) {
			t.Run(c.name, func(t *testing.T) { table += c.compareWithEndless(t) })
		}
	}
	t.Log("\n" + table)
}

// onlyTranslating has Précis do no more than translate an agent's API, given a window that is never reached.
var onlyTranslating = []string{"--masking", "off", "--recall", "0", "--journal", "0", "--threshold", "95"}

// compareWithEndless runs the task in the case's window, and in one that holds all of it, and returns a row of figures.
func (c coderCase) compareWithEndless(t *testing.T) string {
	const mostPrefill = 1.5
	ours := c.newRun(t, c.window)
	ours.run(0)
	ours.check()
	endless := c.newRun(t, 8*c.window, onlyTranslating...)
	endless.run(0)
	prefill := float64(ours.s.computed()) / float64(endless.largestPrompt())
	lab.AtMost(t, "the prefill", prefill, mostPrefill)
	return fmt.Sprintf("| %s | %s | %s | %s | %.2f |\n", c.name, chat.Number(c.window),
		chat.Number(endless.model.steps[0].Prompt), chat.Number(ours.model.steps[0].Prompt), prefill)
}

// compare runs the task with Précis making the room, and then with the agent making it, and returns a row of figures.
func (c coderCase) compare(t *testing.T) string {
	ours := c.newRun(t, c.window)
	ours.run(0)
	ours.check()
	row := fmt.Sprintf("| %s | %s | %s | %d | ", c.name, chat.Number(c.window),
		chat.Number(ours.model.steps[0].Prompt), len(ours.model.steps))
	if os.Getenv("PRECIS_AGENTS") == "" {
		return row + fmt.Sprintf("%d | %s |\n", ours.model.summaries, chat.Number(ours.work()))
	}
	own := c.newRun(t, 8*c.window, onlyTranslating...)
	own.run(c.window)
	if own.largestPrompt() > c.window {
		return row + fmt.Sprintf("%d; %d | Its prompt grows to %s; %s |\n", own.model.summaries, ours.model.summaries,
			chat.Number(own.largestPrompt()), chat.Number(ours.work()))
	}
	lab.Below(t, "the engine's work", ours.work(), own.work())
	return row + fmt.Sprintf("%d; %d | %s; %s |\n", own.model.summaries, ours.model.summaries,
		chat.Number(own.work()), chat.Number(ours.work()))
}

// coderRun is one agent at its task.
type coderRun struct {
	coderCase
	t     *testing.T
	s     *server
	model *coderModel
	dir   string
}

func (c coderCase) newRun(t *testing.T, engineWindow int, flags ...string) *coderRun {
	parts := 3*c.window/stepTokens + 1
	r := &coderRun{coderCase: c, t: t, dir: files(t, parts, partWords), model: &coderModel{agent: c.name, parts: parts}}
	lab.OK(t, os.WriteFile(filepath.Join(r.dir, c.rules), []byte(coderRule+"\n"), 0o600))
	family := lab.Pruned
	if os.Getenv("PRECIS_AGENTS") != "" {
		family = "qwen3" // the manual's table gives a real model's counts
	}
	r.s = scriptedOn(t, lab.StartTiny(t, family, engineWindow), append(flags, "--token", testToken)...)
	r.s.Answer(r.model.answer)
	return r
}

// run starts the agent as a user does, or, with a window, tells it of that and leaves its own compaction on.
func (r *coderRun) run(window int) {
	path, env := lab.Coder(r.t, r.name)
	target := launch.Target{URL: r.s.url, Key: testToken, Model: "local", Window: window}
	if window > 0 && !slices.Contains(translatedCoders, r.name) {
		target.URL = r.s.URL // the engine's, so that nothing of Précis is in the baseline
	}
	var command *exec.Cmd
	switch agent, unknown := launch.Named(r.name); {
	case unknown != nil:
		command = miniCommand(path, target, r.args)
	case window > 0:
		command = lab.Must(agent.Command(path, target, r.t.TempDir(), r.args))(r.t)
	default:
		address := strings.TrimPrefix(r.s.url, "http://")
		command = program(append([]string{"launch", "--listen", address, r.name}, r.args...)...)
		env = append(env, "PRECIS_TOKEN="+testToken)
	}
	home := r.t.TempDir()
	if window > 0 {
		fitPi(r.t, home, window)
	}
	command.Env = slices.Concat(command.Env, env, secluded(r.t, home), []string{"PWD=" + r.dir})
	command.Dir = r.dir
	if r.name == "aider" { // it takes one step for each thing that a person says
		command.Stdin = strings.NewReader(coderTask + "\n" + strings.Repeat("Go on.\n", r.model.parts))
	}
	var said output
	command.Stdout, command.Stderr = &said, &said
	lab.OK(r.t, command.Start())
	patience, cancel := context.WithTimeout(r.t.Context(), 15*time.Minute)
	defer cancel()
	defer context.AfterFunc(patience, func() { _ = command.Process.Signal(os.Kill) })()
	err := command.Wait()
	lab.True(r.t, err == nil && len(r.model.steps) > r.model.parts, "%s took %d steps of %d: %v: %s",
		r.name, len(r.model.steps), r.model.parts+1, err, chat.Tail(said.String(), 2000))
}

// miniCommand runs mini-swe-agent in its text mode, where results come back in the user's role.
func miniCommand(path string, target launch.Target, args []string) *exec.Cmd {
	command := exec.Command(path, append([]string{
		"--config", "mini_textbased.yaml", "--model-class", "litellm_textbased", "--model", "openai/" + target.Model,
	}, args...)...)
	command.Env = append(os.Environ(), "OPENAI_API_BASE="+target.URL+"/v1", "OPENAI_API_KEY="+target.Key,
		"MSWEA_CONFIGURED=true", "MSWEA_COST_TRACKING=ignore_errors")
	return command
}

// fitPi sets pi's own compaction for a small window. By default it keeps more than such a window holds.
func fitPi(t *testing.T, home string, window int) {
	dir := filepath.Join(home, ".pi", "agent")
	lab.OK(t, os.MkdirAll(dir, 0o700))
	settings := object{"compaction": object{"reserveTokens": window / 8, "keepRecentTokens": window / 4}}
	lab.OK(t, os.WriteFile(filepath.Join(dir, "settings.json"), []byte(encoded(settings)), 0o600))
}

// secluded returns the variables that give an agent an empty home, and keep it from calling on its makers.
func secluded(t *testing.T, home string) []string {
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	env := []string{"HOME=" + home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "CI="}
	for _, name := range []string{"https_proxy", "http_proxy"} {
		env = append(env, name+"="+nowhere.URL, strings.ToUpper(name)+"="+nowhere.URL)
	}
	return append(env, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1", "DO_NOT_TRACK=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"QWEN_USAGE_STATISTICS_ENABLED=false", "PI_OFFLINE=1", "AIDER_ANALYTICS=false", "AIDER_CHECK_UPDATE=false",
		"AIDER_SHOW_RELEASE_NOTES=false", "LITELLM_LOCAL_MODEL_COST_MAP=True")
}

func (r *coderRun) check() {
	for i, step := range r.model.steps {
		checkRequest(r.t, step)
		lab.True(r.t, strings.Contains(step.Text(), coderRule), "step %d lacks the opening", i)
		lab.True(r.t, strings.Contains(step.Text(), coderTask), "step %d lacks the task", i)
	}
	_, page := r.s.request("GET", "/history", "", "Authorization", "Bearer "+testToken)
	_, list, _ := strings.Cut(page, `class="listed"`)
	lab.Equal(r.t, "other conversations", strings.Count(list, `class="listed"`), 0)
	lab.Contains(r.t, list, "Read every part of the ledger")
	if _, unknown := launch.Named(r.name); unknown == nil {
		lab.Contains(r.t, list, " · in "+launch.ProjectOf(r.dir))
	}
}

// work returns the tokens that the engine has read, and what the summaries' own tokens are worth in those.
func (r *coderRun) work() int {
	const readWhileWritingOne = 20
	return r.s.computed() + r.model.summaries*summaryTokens*readWhileWritingOne
}

func (r *coderRun) largestPrompt() (tokens int) {
	for _, step := range r.model.steps {
		tokens = max(tokens, step.Prompt)
	}
	return tokens
}
