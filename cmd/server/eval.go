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
	engine, policy := f.engine(), f.policy()
	f.helpers(engine)
	seed, set := f.Int("seed", 1, "`N` the seed that chooses the values and the order"), f.String("cases", "all", "`SET` the cases to ask about: all, seen or unseen")
	arms, verbose := f.String("arms", strings.Join(eval.Arms, ","), "`ARMS` the arms to compare, with commas"), f.Bool("verbose", false, "print each probe's outcome")
	if _, err := f.parse(args, std.out); err != nil {
		return err
	}
	chosen := strings.Split(strings.ToLower(strings.ReplaceAll(*arms, " ", "")), ",")
	if i := slices.IndexFunc(chosen, func(arm string) bool { return !slices.Contains(eval.Arms, arm) }); i >= 0 {
		return fmt.Errorf("there is no arm %q; use %s", chosen[i], strings.Join(eval.Arms, ", "))
	}
	test, err := newTest(ctx, engine, policy(), *seed, std)
	if err != nil {
		return err
	}
	probes := slices.DeleteFunc(slices.Clone(test.Story.Probes), func(p eval.Probe) bool { return *set != "all" && p.Set != *set })
	if len(probes) == 0 {
		return fmt.Errorf("there is no set %q; use all, seen or unseen", *set)
	}
	const row = "%-14s%-16v%-16v%-16v%-16v%v\n"
	_, _ = fmt.Fprintf(std.out, "%d probes, with 95%% intervals. The last three columns split the second.\n"+row, len(probes), "arm", "right", "in prompt", "pins", "synonyms", "unseen")
	for _, arm := range chosen {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(std.err), progressbar.OptionSetDescription(arm), progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0))
		test.Progress = func() { _ = bar.Add(1) } // it is only a sign of life
		outcomes, err := test.Run(ctx, arm, probes)
		if _ = bar.Clear(); err != nil {
			return err
		}
		for _, o := range outcomes {
			if *verbose {
				_, _ = fmt.Fprintf(std.out, "  in prompt %-5t right %-5t %q %q\n", o.InPrompt, o.Right, o.Question, o.Answer)
			}
		}
		s := eval.Tally(outcomes)
		_, _ = fmt.Fprintf(std.out, row, arm, s.Right, s.InPrompt, s.Pins, s.Synonyms, s.Unseen)
	}
	return nil
}

func newTest(ctx context.Context, engine *engineOptions, changes []byte, seed int, std streams) (*eval.Test, error) {
	policy, err := window.Default().With(changes)
	if err != nil {
		return nil, err
	}
	if found, err := engine.find(ctx); err != nil || !found {
		return nil, cmp.Or(err, errors.New("no engine answers; start llama-server with your model, and give its address with --engine"))
	}
	room, err := engine.room(slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return nil, err
	}
	view, err := room.View(ctx, prompt.Job{Log: new(prompt.Memory), Policy: policy})
	if err != nil {
		return nil, err
	}
	return &eval.Test{Builder: room, Policy: policy, Story: eval.Tell(seed, view.Model.Window*2/5, view.Count)}, nil
}
