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
With --story steps it is an agent's run instead, and the questions are what was tried, what failed and what was decided.
Start the engine with --ctx-size 4096 --parallel 1 for figures that compare with the manual's.`

func evalCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(evalUsage)
	engine := f.engine()
	policy := f.policy()
	f.helpers(engine)
	seed := f.Int("seed", 1, "`N` the seed that chooses the values and the order")
	set := f.String("cases", "all", "`SET` the cases to ask about: all, seen or unseen")
	name := f.String("story", "talk", "`STORY` what is asked about: talk, or an agent's steps")
	arms := f.String("arms", "", "`ARMS` the arms to compare, comma-separated; all of the story's if not given")
	verbose := f.Bool("verbose", false, "print each probe's outcome")
	if _, err := f.parse(args, std.out); err != nil {
		return err
	}
	kind, known := storyKinds[strings.ToLower(*name)]
	if !known {
		return fmt.Errorf("there is no story %q; use talk or steps", *name)
	}
	chosen, err := kind.choose(*arms)
	if err != nil {
		return err
	}
	test, view, err := newTest(ctx, engine, policy(), std)
	if err != nil {
		return err
	}
	test.Story = kind.tell(*seed, view)
	unwanted := func(p eval.Probe) bool { return *set != "all" && p.Set != *set }
	probes := slices.DeleteFunc(slices.Clone(test.Story.Probes), unwanted)
	if len(probes) == 0 {
		return fmt.Errorf("there is no set %q; use all, seen or unseen", *set)
	}
	_, _ = fmt.Fprintf(std.out, "%d probes, with 95%% intervals. %s\n", len(probes), kind.legend)
	_, _ = fmt.Fprintf(std.out, evalRow, "arm", "right", "in prompt", kind.parts[0], kind.parts[1], kind.parts[2], "copied")
	for _, arm := range chosen {
		s, err := evalArm(ctx, test, arm, probes, *verbose, std)
		if err != nil {
			return err
		}
		parts := kind.rates(s)
		_, _ = fmt.Fprintf(std.out, evalRow, arm, s.Right, s.InPrompt, parts[0], parts[1], parts[2], s.Copied)
	}
	return nil
}

const evalRow = "%-17s%-16v%-16v%-16v%-16v%-16v%v\n"

// storyKind is a story with its arms, and the three columns of the table that are its own.
type storyKind struct {
	tell   func(seed int, empty *window.View) eval.Story
	arms   []string
	legend string
	parts  [3]string
	rates  func(eval.Score) [3]eval.Rate
}

var storyKinds = map[string]storyKind{
	"talk": {
		tell: func(seed int, empty *window.View) eval.Story {
			chapter := empty.Model.Window * 2 / 5 // enough for a compaction to be worth making, and under the threshold
			return eval.Tell(seed, chapter, empty.Count)
		},
		arms:   eval.Arms,
		legend: "Pins, synonyms and unseen split \"in prompt\".",
		parts:  [3]string{"pins", "synonyms", "unseen"},
		rates:  func(s eval.Score) [3]eval.Rate { return [3]eval.Rate{s.Pins, s.Synonyms, s.Unseen} },
	},
	"steps": {
		tell:   func(seed int, _ *window.View) eval.Story { return eval.Work(seed) },
		arms:   eval.LoopArms,
		legend: "Tried, failed and decided split \"right\".",
		parts:  [3]string{"tried", "failed", "decided"},
		rates: func(s eval.Score) [3]eval.Rate {
			return [3]eval.Rate{s.Kinds["tried"], s.Kinds["failed"], s.Kinds["decided"]}
		},
	},
}

// choose returns the arms that a list names, or all if it is empty.
func (k storyKind) choose(list string) ([]string, error) {
	if list == "" {
		return k.arms, nil
	}
	chosen := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
	for _, arm := range chosen {
		if !slices.Contains(k.arms, arm) {
			return nil, fmt.Errorf("there is no arm %q; use %s", arm, strings.Join(k.arms, ", "))
		}
	}
	return chosen, nil
}

// evalArm runs the probes under one arm.
func evalArm(
	ctx context.Context, test *eval.Test, arm string, probes []eval.Probe, verbose bool, std streams,
) (eval.Score, error) {
	const unknownLength = -1
	bar := progressbar.NewOptions(unknownLength,
		progressbar.OptionSetWriter(std.err),
		progressbar.OptionSetDescription(arm),
		progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0))
	test.Progress = func() { _ = bar.Add(1) } // it is only a sign of life
	outcomes, err := test.Run(ctx, arm, probes)
	_ = bar.Clear()
	if verbose {
		for _, o := range outcomes {
			_, _ = fmt.Fprintf(std.out, "  in prompt %-5t right %-5t %q %q\n", o.InPrompt, o.Right, o.Question, o.Answer)
		}
	}
	return eval.Tally(outcomes), err
}

// newTest returns a test that still lacks its story, and the view of an empty conversation.
func newTest(
	ctx context.Context, engine *engineOptions, changes []byte, std streams,
) (*eval.Test, *window.View, error) {
	policy, err := window.Default().With(changes)
	if err != nil {
		return nil, nil, err
	}
	if found, err := engine.find(ctx); err != nil || !found {
		return nil, nil, cmp.Or(err,
			errors.New("no engine answers; start llama-server with your model, and give its address with --engine"))
	}
	room, err := engine.room(slog.New(slog.NewTextHandler(std.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return nil, nil, err
	}
	view, err := room.View(ctx, prompt.Job{Log: new(prompt.Memory), Policy: policy})
	return &eval.Test{Builder: room, Policy: policy}, view, err
}
