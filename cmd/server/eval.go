package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"precis/internal/eval"
	"precis/internal/prompt"
	"precis/internal/window"
)

const evalUsage = `precis eval [flags]

Plants facts, rules, corrections and open questions in a long conversation, compacts it ten times, and asks your
model about each. It reports whether each fact was in the prompt, and whether the answer was right.
Start the engine with --ctx-size 4096 --parallel 1 for figures that compare with the manual's.`

func evalCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(evalUsage)
	engine := f.engine()
	policy := f.policy()
	f.helpers(engine)
	seed := f.Int("seed", 1, "`N` the seed that chooses the values and the order")
	set := f.String("cases", "all", "`SET` the cases to ask about: all, seen or unseen")
	arms := f.String("arms", strings.Join(eval.Arms, ","), "`ARMS` the arms to compare, comma-separated")
	verbose := f.Bool("verbose", false, "print each probe's outcome")
	if _, err := f.parse(args, std.out); err != nil {
		return err
	}
	chosen := strings.Split(strings.ToLower(strings.ReplaceAll(*arms, " ", "")), ",")
	for _, arm := range chosen {
		if !slices.Contains(eval.Arms, arm) {
			return fmt.Errorf("there is no arm %q; use %s", arm, strings.Join(eval.Arms, ", "))
		}
	}
	test, err := newTest(ctx, engine, policy(), *seed, std)
	if err != nil {
		return err
	}
	unwanted := func(p eval.Probe) bool { return *set != "all" && p.Set != *set }
	probes := slices.DeleteFunc(slices.Clone(test.Story.Probes), unwanted)
	if len(probes) == 0 {
		return fmt.Errorf("there is no set %q; use all, seen or unseen", *set)
	}
	_, _ = fmt.Fprintf(std.out, "%d probes, with 95%% intervals. The last three columns split the second.\n", len(probes))
	_, _ = fmt.Fprintf(std.out, evalRow, "arm", "right", "in prompt", "pins", "synonyms", "unseen")
	for _, arm := range chosen {
		if err := evalArm(ctx, test, arm, probes, *verbose, std); err != nil {
			return err
		}
	}
	return nil
}

const evalRow = "%-14s%-16v%-16v%-16v%-16v%v\n"

// evalArm runs the probes under one arm, and prints its row.
func evalArm(ctx context.Context, test *eval.Test, arm string, probes []eval.Probe, verbose bool, std streams) error {
	const unknownLength = -1
	bar := progressbar.NewOptions(unknownLength,
		progressbar.OptionSetWriter(std.err),
		progressbar.OptionSetDescription(arm),
		progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0))
	test.Progress = func() { _ = bar.Add(1) } // it is only a sign of life
	outcomes, err := test.Run(ctx, arm, probes)
	_ = bar.Clear()
	if err != nil {
		return err
	}
	if verbose {
		for _, o := range outcomes {
			_, _ = fmt.Fprintf(std.out, "  in prompt %-5t right %-5t %q %q\n", o.InPrompt, o.Right, o.Question, o.Answer)
		}
	}
	s := eval.Tally(outcomes)
	_, _ = fmt.Fprintf(std.out, evalRow, arm, s.Right, s.InPrompt, s.Pins, s.Synonyms, s.Unseen)
	return nil
}

func newTest(ctx context.Context, engine *engineOptions, changes []byte, seed int, std streams) (*eval.Test, error) {
	policy, err := window.Default().With(changes)
	if err != nil {
		return nil, err
	}
	if found, err := engine.find(ctx); err != nil || !found {
		return nil, cmp.Or(err,
			errors.New("no engine answers; start llama-server with your model, and give its address with --engine"))
	}
	room, err := engine.room(slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return nil, err
	}
	view, err := room.View(ctx, prompt.Job{Log: new(prompt.Memory), Policy: policy})
	if err != nil {
		return nil, err
	}
	chapter := view.Model.Window * 2 / 5 // enough for a compaction to be worth making, and under the threshold
	return &eval.Test{Builder: room, Policy: policy, Story: eval.Tell(seed, chapter, view.Count)}, nil
}
