package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

const (
	eagerArm = "eager"

	workWindow = 16384
	// wholeWindow holds any of the runs.
	wholeWindow = 131072
	// writingCost is how many tokens an engine reads in the time that it takes to write one.
	writingCost = 20
)

// work is what runs cost the engine.
type work struct {
	sight
	Steps, Failed int
	Floor         int // tokens in the whole history, which an endless window would have the engine read once
	Computed      int
	Summaries     int // and any other requests of Précis's own
	Warnings      []string
}

func measureWork(ctx context.Context, s *setup, r *report) error {
	arms, err := s.armsAmong([]string{precisArm, eagerArm})
	if err != nil {
		return err
	}
	runs, err := s.recordings(ctx)
	if err != nil {
		return err
	}
	r.printf("Each run is resent step by step through the proxy, and its recorded replies are played back.")
	r.printf("%s", scriptedNote)
	r.printf("*Prefill* is the prompt tokens that the engine computed, over those of reading the whole history once.")
	r.printf("*Work* adds %d for each of a summary's %d tokens.\n%s\n", writingCost, fillerTokens, sightRule)
	for _, arm := range arms {
		window, flags := cmp.Or(s.window, workWindow), []string(nil)
		head := "In a window of " + chat.Number(window)
		if arm == eagerArm {
			window, flags = wholeWindow, []string{"--masking", "eager"}
			head = "Masking at every step, in a window that holds each run"
		}
		if err := s.reportWork(ctx, r, head, runs, window, flags); err != nil {
			return err
		}
	}
	return nil
}

func (s *setup) reportWork(
	ctx context.Context, r *report, head string, runs []recording, window int, flags []string,
) error {
	causes, err := s.scriptedCauses()
	if err != nil {
		return err
	}
	rows := [][]string{{head, "Steps", "Failed", "Prefill", "Work", "In view", "Summaries"}}
	var all work
	defer func() {
		r.table(rows)
		r.warn(all.Warnings)
	}()
	for _, run := range runs {
		w, err := resultOf[work](s, "work", causes, run.source, window, flags).get(func() (work, error) {
			s.progress.Printf("%s: %s", head, run.name)
			return s.replay(ctx, run, window, flags)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", run.name, err)
		}
		rows = append(rows, w.row(run.name))
		all.add(w)
	}
	rows = append(rows, all.row("**All**"))
	return nil
}

func (s *setup) replay(ctx context.Context, run recording, window int, flags []string) (w work, _ error) {
	var scope cleanups
	defer scope.run()
	p, err := s.startScripted(ctx, &scope, window, flags...)
	if err != nil {
		return w, err
	}
	whole := engine.Request{Tools: shellTool}
	for history, reply := range run.steps() {
		request := chatRequest(history, stepTokens)
		request["tools"] = shellTool
		got, err := p.ask(ctx, request, lab.Reply{Text: reply.Text, Calls: reply.Calls})
		if isRefusal(err) {
			w.Failed++
		} else if err != nil {
			return w, err
		}
		w.Steps++
		w.see(history, reply, withCalls(got))
		whole.Messages = history
	}
	for _, request := range p.script.Requests(nil) {
		w.Computed += request.Computed
		if !isOurs(request) && !request.IsWarming() && !request.Refused {
			w.Summaries++
		}
	}
	w.Warnings = p.warnings()
	w.Floor, err = p.engine.Count(ctx, whole)
	return w, err
}

// withCalls returns all that a prompt shows.
func withCalls(prompt lab.Request) string {
	var all strings.Builder
	for _, m := range prompt.Messages {
		all.WriteString(m.Text() + "\n")
		for _, call := range m.Calls {
			all.WriteString(call.Function.Arguments + "\n")
		}
	}
	return all.String()
}

func (w *work) add(more work) {
	w.sight.add(more.sight)
	w.Steps += more.Steps
	w.Failed += more.Failed
	w.Floor += more.Floor
	w.Computed += more.Computed
	w.Summaries += more.Summaries
	w.Warnings = append(w.Warnings, more.Warnings...)
}

func (w work) row(name string) []string {
	return []string{
		name,
		fmt.Sprint(w.Steps),
		fmt.Sprint(w.Failed),
		fmt.Sprintf("%.2f", ratio(w.Computed, w.Floor)),
		fmt.Sprintf("%.2f", ratio(w.Computed+w.Summaries*fillerTokens*writingCost, w.Floor)),
		w.share(),
		fmt.Sprint(w.Summaries),
	}
}
