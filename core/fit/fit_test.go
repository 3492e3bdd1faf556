package fit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"precis/core/fit"
	"precis/internal/lab"
)

func words(text string) int { return len(strings.Fields(text)) }

// step adds a call and its result of about 200 words.
func step(t *testing.T, h *fit.History, n int) {
	id := fmt.Sprint("call", n)
	call := fit.Message{Role: fit.Assistant, Calls: []fit.Call{{ID: id, Name: "read_file", Arguments: "{}"}}}
	lab.OK(t, h.Add(call, fit.Message{Role: fit.Tool, CallID: id, Text: id + " " + lab.Seed(n).Prose(200)}))
}

func agent(t *testing.T, options fit.Options, steps int) *fit.History {
	h := &fit.History{Options: options}
	lab.OK(t, h.Add(fit.Message{Role: fit.System, Text: "Be brief."}, fit.Message{Role: fit.User, Text: "Read all."}))
	for n := range steps {
		step(t, h, n)
	}
	return h
}

func TestEachPromptFitsAndExtendsTheLastUntilAnEdit(t *testing.T) {
	h := agent(t, fit.Options{Window: 4096, Count: words}, 0)
	var last []fit.Message
	edits := 0
	for n := range 60 {
		step(t, h, n)
		prompt := lab.Must(h.Fit(t.Context()))(t)
		lab.True(t, prompt.Tokens < 4096*9/10, "step %d has %d tokens", n, prompt.Tokens)
		lab.Equal(t, "system prompt", prompt.Messages[0].Text, "Be brief.")
		if prompt.Edited {
			edits++
		} else if last != nil {
			lab.True(t, reflect.DeepEqual(prompt.Messages[:len(last)], last), "step %d changed the prompt's start", n)
		}
		last = prompt.Messages
	}
	lab.True(t, edits > 0, "nothing was edited")
	lab.True(t, edits < 12, "%d edits in 60 steps", edits)
	lab.Contains(t, lab.Must(h.Recall(`{"number":3}`))(t), "read_file", "call0 ")
}

func TestASavedHistoryGivesTheSamePrompt(t *testing.T) {
	h := agent(t, fit.Options{}, 60)
	want := lab.Must(h.Fit(t.Context()))(t)
	var saved bytes.Buffer
	lab.OK(t, h.Save(&saved))
	var loaded fit.History
	lab.OK(t, loaded.Load(&saved))
	lab.Fails(t, loaded.Load(strings.NewReader(`{"version":2}`)), "version 2")
	lab.Fails(t, loaded.Load(strings.NewReader(`{"version":1,"log":[{"seq":1,"kind":"message"}]}`)), "entry 1")
	got := lab.Must(loaded.Fit(t.Context()))(t)
	lab.True(t, reflect.DeepEqual(got.Messages, want.Messages), "the prompts differ")
	lab.Equal(t, "edited again", got.Edited, false)
}

func TestEverySummaryRequestFitsTheWindow(t *testing.T) {
	requests := 0
	summarise := func(_ context.Context, messages []fit.Message, maxTokens int) (string, error) {
		requests++
		for _, m := range messages {
			maxTokens += words(m.Text)
		}
		lab.True(t, maxTokens <= 1024, "a request and its summary take %d tokens", maxTokens)
		return "All is read.", nil
	}
	prompt := lab.Must(agent(t, fit.Options{Window: 1024, Count: words, Summarise: summarise}, 70).Fit(t.Context()))(t)
	lab.True(t, requests > 1, "%d requests", requests)
	lab.Contains(t, prompt.Messages[1].Text, "Read all.", "All is read.")
}

func TestExcerptsStandInForASummaryThatFails(t *testing.T) {
	failing := func(context.Context, []fit.Message, int) (string, error) { return "", errors.New("no credit") }
	prompt := lab.Must(agent(t, fit.Options{Window: 1024, Count: words, Summarise: failing}, 70).Fit(t.Context()))(t)
	lab.Contains(t, prompt.SummaryFailure, "no credit")
	lab.Contains(t, prompt.Messages[1].Text, "Called read_file")
}

func TestBadInputIsNamed(t *testing.T) {
	var h fit.History
	lab.Fails(t, h.Add(fit.Message{Role: fit.User}, fit.Message{Role: "robot"}), `message 2 has the role "robot"`)
	lab.OK(t, h.Add(fit.Message{Role: fit.User, Text: strings.Repeat("word ", 20000)}))
	_, err := h.Fit(t.Context())
	lab.True(t, errors.Is(err, fit.ErrTooLarge), "got %v", err)
	h.Options.Window = 10
	_, err = h.Fit(t.Context())
	lab.Fails(t, err, "Window is 10")
	_, err = fit.Tokenizer(filepath.Join(t.TempDir(), "missing.gguf"))
	lab.Fails(t, err, "missing.gguf")
}

func TestTheExampleRunsInAnotherModule(t *testing.T) {
	checkout := lab.Must(filepath.Abs("../.."))(t)
	example := string(lab.Must(os.ReadFile("example_test.go"))(t))
	files := map[string]string{
		"go.mod":  fmt.Sprintf("module outside\n\ngo 1.26.0\n\nrequire precis v0.0.0\n\nreplace precis => %q\n", checkout),
		"go.sum":  string(lab.Must(os.ReadFile(filepath.Join(checkout, "go.sum")))(t)),
		"main.go": strings.NewReplacer("package fit_test", "package main", "func Example()", "func main()").Replace(example),
	}
	run := exec.CommandContext(t.Context(), "go", "run", "-mod=mod", ".")
	run.Dir = t.TempDir()
	for name, text := range files {
		lab.OK(t, os.WriteFile(filepath.Join(run.Dir, name), []byte(text), 0o600))
	}
	output, err := run.CombinedOutput()
	lab.True(t, err == nil, "%v: %s", err, output)
	lab.Contains(t, string(output), "fits: true", "under the blue pot")
}

func TestAMessageThatCanNeverFitIsTakenBack(t *testing.T) {
	h := fit.History{Options: fit.Options{Window: 4096}}
	lab.OK(t, h.Add(fit.Message{Role: fit.User, Text: "In May."}, fit.Message{Role: fit.Assistant, Text: "Noted."},
		fit.Message{Role: fit.User, Text: strings.Repeat("word ", 20000)}))
	_, err := h.Fit(t.Context())
	lab.Fails(t, err, "cannot fit")
	lab.OK(t, h.Add(fit.Message{Role: fit.User, Text: "Which month?"}))
	lab.Equal(t, "the prompt", fmt.Sprint(lab.Must(h.Fit(t.Context()))(t).Messages),
		fmt.Sprint([]fit.Message{
			{Role: fit.User, Text: "In May."}, {Role: fit.Assistant, Text: "Noted."}, {Role: fit.User, Text: "Which month?"},
		}))

	lab.OK(t, h.Add(fit.Message{Role: fit.User, Text: "Or season?"}))
	lab.Equal(t, "edited, since two requests became one message", lab.Must(h.Fit(t.Context()))(t).Edited, true)
}
