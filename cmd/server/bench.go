package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"text/tabwriter"

	"precis/internal/bench"
	"precis/internal/chat"
	"precis/internal/launch"
	"precis/internal/plain"
	"precis/internal/prompt"
	"precis/internal/transcript"
	"precis/internal/window"
	"precis/views"
)

const benchUsage = `precis bench [flags] FILE…

Replays conversations under each policy, and reports what the engine would have to do. No model is run.
With --engine, its vocabulary, template and window are used; else --tokenizer or an estimate, and --window.`

var benchPolicies = []struct{ name, changes string }{
	{"batched", `{"masking":"batched"}`}, {"cache-shift", `{"masking":"batched","cache_shift":true}`}, {"eager", `{"masking":"eager"}`}, {"off", `{"masking":"off"}`},
}

func benchCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(benchUsage)
	engine, policy, out := f.engine(), f.policy(), f.String("report", "precis-bench.html", "`FILE` where to write the report")
	files, err := f.parse(args, std.out)
	if err != nil {
		return err
	} else if len(files) == 0 {
		return errors.New("name at least one file of conversations; see precis bench --help")
	}
	rules, err := engine.rules(ctx, std)
	if err != nil {
		return err
	}
	if rules.Policy, err = window.Default().With(policy()); err != nil {
		return err
	}
	report, all := views.Report{Window: rules.Model.Window}, make([][]bench.Result, len(benchPolicies))
	var name string
	replay := func(c *transcript.Conversation, skipped error) error {
		if skipped != nil {
			_, err := fmt.Fprintln(std.err, plain.Harmless(skipped.Error()))
			return err
		}
		setup, messages := c.Active()
		run := views.Run{Title: cmp.Or(c.Title, name)}
		for i, p := range benchPolicies {
			under := rules
			under.Setup = setup
			under.Policy, _ = rules.Policy.With([]byte(p.changes)) // they are ours
			result := bench.Replay(messages, under)
			all[i], run.Rows = append(all[i], result), append(run.Rows, benchRow(p.name, result))
		}
		report.Runs = append(report.Runs, run)
		return ctx.Err()
	}
	for _, path := range files {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		name = filepath.Base(path)
		if err := errors.Join(transcript.ReadFile(file, io.Discard, replay), file.Close()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if report.Runs == nil {
		return errors.New("no conversation could be read")
	}
	return writeBench(report, all, rules.Model.Prices, *out, std)
}

func writeBench(report views.Report, all [][]bench.Result, prices chat.Prices, path string, std streams) error {
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "policy\tprefill\twork\tsent\tin view\tsummaries\trefused") // Flush reports a failure
	for i, p := range benchPolicies {
		row := benchRow(p.name, all[i]...)
		report.Total = append(report.Total, row)
		for _, cell := range row.Cells {
			_, _ = fmt.Fprint(table, cell, "\t")
		}
		_, _ = fmt.Fprintln(table)
		var accounts []window.Account
		for _, result := range all[i] {
			accounts = append(accounts, result.Account)
		}
		if prices.Fresh > 0 {
			report.Bills = append(report.Bills, p.name+": "+views.Bill(prices, accounts...))
		}
	}
	for _, bill := range report.Bills {
		_, _ = fmt.Fprintln(table, bill)
	}
	_, _ = fmt.Fprintf(table, "\nThe report is in %s\n", path)
	return errors.Join(os.WriteFile(path, []byte(views.String(views.ReportPage(report))), 0o600), table.Flush())
}

func benchRow(policy string, results ...bench.Result) views.Row {
	f := bench.Sum(chat.Speed{}, results...)
	return views.Row{Account: results[0].Account, Cells: []string{
		policy, fmt.Sprintf("%.2f", f.Prefill), fmt.Sprintf("%.2f", f.Work), fmt.Sprintf("%.2f", f.Sent), fmt.Sprintf("%.3f", f.InView), fmt.Sprint(f.Summaries), fmt.Sprint(f.Refused),
	}}
}

// rules returns the named engine's model and counter, or without one a usual template in the window of --window.
func (o *engineOptions) rules(ctx context.Context, std streams) (rules window.Rules, err error) {
	if o.urls == nil {
		template := chat.Template{Tools: true, ParallelCalls: true, LiveReasoning: true, PerMessage: 5, PerCall: 12, PerObservation: 9}
		rules.Model = chat.Model{Window: cmp.Or(o.window, launch.DefaultWindow), PerMedia: 768, Vision: true, Prices: o.prices, Template: template}
		rules.Count, err = o.counter()
		return rules, err
	}
	if _, err = o.find(ctx); err != nil {
		return rules, err
	}
	room, err := o.room(slog.New(slog.NewTextHandler(std.err, nil)))
	if err != nil {
		return rules, err
	}
	view, err := room.View(ctx, prompt.Job{Log: new(prompt.Memory), Policy: window.Default()})
	if err != nil {
		return rules, err
	}
	return view.Rules, nil
}
