package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"precis/internal/cli/eval"
	"precis/internal/compact/window"
	"precis/internal/turn"
)

const evalHelp = `Plants facts, rules, corrections and open questions in a long conversation, compacts it ten times,
and asks your model about each. It reports whether each fact was in the prompt, and whether the answer was right.
With --story steps it is an agent's run instead, and the questions are what was tried, what failed and what was decided.
A FILE is a conversation of your own with questions about it, in JSON:
  {"messages": [{"role": "user", "content": "…"}, …],
   "probes": [{"question": "…", "answer": "…", "evidence": ["…"]}, …]}
It must be longer than the window.
Start the engine with --ctx-size 4096 --parallel 1 for figures that compare with the manual's.

With --story jobs your model does generated jobs of several steps, with tools that touch nothing real: in a window
that holds each job, and in a small one, both without the oldest turns and through Précis. Code checks each step and
result. For these, start the engine with --ctx-size 8192 --parallel 1.`

// evalOptions are the command's flags.
type evalOptions struct {
	engine           *engineOptions
	policy           policyFlags
	jobs             *jobOptions
	seed, every      int
	story, set, arms string
	verbose          bool
}

func evalCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval [FILE…]",
		Short: "Test what your model gets right under each policy",
		Long:  evalHelp,
	}
	f := cmd.Flags()
	o := &evalOptions{engine: addEngineFlags(f), policy: addPolicyFlags(f), jobs: addJobFlags(f)}
	o.engine.addHelperFlags(f)
	f.IntVar(&o.seed, "seed", 1, "the seed `N` that chooses the values and the order")
	f.StringVar(&o.set, "cases", "all", "the `SET` of cases to ask about: all, seen or unseen")
	f.IntVar(&o.every, "every", 1, "ask only one question in `N`")
	f.StringVar(&o.story, "story", "talk", "the `STORY` to test: talk, an agent's steps, or jobs that the model does")
	f.StringVar(&o.arms, "arms", "", "the `ARMS` to compare, comma-separated (default all of the story's)")
	f.BoolVar(&o.verbose, "verbose", false, "print each reply, and whether it was right")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		switch {
		case len(files) > 0 && !strings.EqualFold(o.story, "talk"):
			return errors.New("give --story or files, not both")
		case strings.EqualFold(o.story, jobsStory):
			return evalJobs(cmd.Context(), o, std)
		}
		return evalProbes(cmd.Context(), o, files, std)
	}
	return cmd
}

// evalProbes is precis eval for the stories that end in questions.
func evalProbes(ctx context.Context, o *evalOptions, files []string, std streams) error {
	kind, err := chooseStory(o.story, files)
	if err != nil {
		return err
	}
	chosen, err := parseChoices(kind.arms, o.arms, "arm")
	if err != nil {
		return err
	}
	blank, view, err := newTest(ctx, o.engine, o.policy.changes(), std)
	if err != nil {
		return err
	}
	stop, err := o.engine.startCommandEmbedder(blank.Builder)
	if err != nil {
		return err
	}
	defer stop()
	e := evaluation{kind: kind, verbose: o.verbose, std: std}
	for _, story := range kind.generate(o.seed, view) {
		test := blank
		test.Story = story
		if test.Story.Probes, err = sample(story.Probes, o.set, o.every); err != nil {
			return err
		}
		e.tests = append(e.tests, &test)
	}
	return e.print(ctx, chosen)
}

// sample returns every nth probe of a set.
func sample(probes []eval.Probe, set string, every int) (chosen []eval.Probe, err error) {
	if every < 1 {
		return nil, errors.New("--every must be 1 or more")
	}
	probes = slices.DeleteFunc(probes, func(p eval.Probe) bool { return set != "all" && p.Set != set })
	if len(probes) == 0 {
		return nil, fmt.Errorf("there is no set %q; use all, or for the built-in stories seen or unseen", set)
	}
	for some := range slices.Chunk(probes, every) {
		chosen = append(chosen, some[0])
	}
	return chosen, nil
}

// evaluation is one run of the command.
type evaluation struct {
	kind    storyKind
	tests   []*eval.Test
	verbose bool
	std     streams
}

// print prints the table, each row as soon as its arm has been run.
func (e *evaluation) print(ctx context.Context, arms []string) error {
	probes := 0
	for _, test := range e.tests {
		probes += len(test.Story.Probes)
	}
	_, _ = fmt.Fprintf(e.std.out, "%d probes, with 95%% intervals. %s\n", probes, e.kind.legend)
	_, _ = fmt.Fprintln(e.std.out, `"Copied" is the replies that repeat Précis's own placeholders or headings.`)
	columns := slices.Concat([]column{rightColumn, inPromptColumn}, e.kind.columns, []column{copiedColumn})
	e.printRow("arm", columns, func(c column) string { return c.name })
	for _, arm := range arms {
		score, err := e.run(ctx, arm)
		if err != nil {
			return err
		}
		e.printRow(arm, columns, func(c column) string { return c.rate(score).String() })
	}
	return nil
}

func (e *evaluation) printRow(arm string, columns []column, cell func(column) string) {
	row := fmt.Sprintf("%-17s", arm)
	for _, c := range columns {
		row += fmt.Sprintf("%-15s ", cell(c))
	}
	_, _ = fmt.Fprintln(e.std.out, strings.TrimSpace(row))
}

// run asks all probes under one arm.
func (e *evaluation) run(ctx context.Context, arm string) (eval.Score, error) {
	const unknownLength = -1
	bar := progressbar.NewOptions(unknownLength,
		progressbar.OptionSetWriter(e.std.err),
		progressbar.OptionSetDescription(arm),
		progressbar.OptionSetVisibility(isTerminal(e.std.err)),
		progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0))
	var all []eval.Outcome
	for _, test := range e.tests {
		test.Progress = func() { _ = bar.Add(1) } // a failure only affects the spinner
		outcomes, err := test.Run(ctx, arm, test.Story.Probes)
		_ = bar.Clear()
		e.list(outcomes)
		if err != nil {
			return eval.Score{}, err
		}
		all = append(all, outcomes...)
	}
	return eval.Tally(all), nil
}

func (e *evaluation) list(outcomes []eval.Outcome) {
	if !e.verbose {
		return
	}
	for _, o := range outcomes {
		_, _ = fmt.Fprintf(e.std.out, "  in prompt %-5t right %-5t %q %q\n", o.InPrompt, o.Right, o.Question, o.Answer)
	}
}

// newTest returns a test without a story, and the view of an empty conversation.
func newTest(
	ctx context.Context, engine *engineOptions, changes []byte, std streams,
) (eval.Test, *window.View, error) {
	policy, err := window.Default().With(changes)
	if err != nil {
		return eval.Test{}, nil, err
	}
	if found, err := engine.find(ctx); err != nil || !found {
		return eval.Test{}, nil, cmp.Or(err,
			errors.New("no engine answers; start llama-server with your model, and give its address with --engine"))
	}
	builder, err := engine.newBuilder(slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return eval.Test{}, nil, err
	}
	view, err := builder.View(ctx, turn.Job{Log: new(turn.ReplayLog), Policy: policy})
	return eval.Test{Builder: builder, Policy: policy}, view, err
}
