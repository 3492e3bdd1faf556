package cli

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

	"github.com/spf13/cobra"

	"precis/internal/chat"
	"precis/internal/cli/bench"
	"precis/internal/compact/usage"
	"precis/internal/compact/window"
	"precis/internal/engine/install"
	"precis/internal/files/transfer"
	"precis/internal/text/plain"
	"precis/internal/turn"
	"precis/views"
)

const benchHelp = `Replays conversations under each policy, and reports what the engine would have to do.
No model is run.
With --engine, its vocabulary, template and window are used; else --tokenizer or an estimate, and --window.`

// defaultImageTokens is the assumed cost of a picture when there is no engine to ask.
const defaultImageTokens = 768

var benchPolicies = []struct{ name, changes string }{
	{"batched", `{"masking":"batched"}`},
	{"cache-shift", `{"masking":"batched","cache_shift":true}`},
	{"eager", `{"masking":"eager"}`},
	{"off", `{"masking":"off"}`},
}

// benchOptions are the command's flags.
type benchOptions struct {
	engine *engineOptions
	policy policyFlags
	report string
}

func benchCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "bench FILE…", Short: "Replay conversations under each policy", Long: benchHelp}
	f := cmd.Flags()
	o := &benchOptions{engine: addEngineFlags(f), policy: addPolicyFlags(f)}
	f.StringVar(&o.report, "report", "precis-bench.html", "the `FILE` to write the report to")
	cmd.RunE = func(cmd *cobra.Command, files []string) error { return o.run(cmd.Context(), files, std) }
	return cmd
}

func (o *benchOptions) run(ctx context.Context, files []string, std streams) error {
	if len(files) == 0 {
		return errors.New("name at least one file of conversations; see precis bench --help")
	}
	rules, err := o.engine.rules(ctx, std)
	if err != nil {
		return err
	}
	rules.Policy, err = window.Default().With(o.policy.changes())
	if err != nil {
		return err
	}
	b := benchRun{rules: rules, warnings: std.err, all: make([][]bench.Result, len(benchPolicies))}
	b.report.Window = rules.Model.Window
	for _, path := range files {
		if err := b.replayFile(ctx, path); err != nil {
			return err
		}
	}
	if b.report.Runs == nil {
		return errors.New("no conversation could be read")
	}
	if prices := rules.Model.Prices; prices.Fresh > 0 && b.recorded != nil {
		b.report.Bills = append(b.report.Bills, "as recorded: Paid "+views.Bill(prices, b.recorded...))
	}
	return writeBench(b.report, b.all, rules.Model.Prices, o.report, std)
}

// benchRun gathers the results of every conversation under every policy.
type benchRun struct {
	rules    window.Rules
	warnings io.Writer
	report   views.Report
	all      [][]bench.Result // by the index in benchPolicies
	recorded []usage.Account  // of the conversations that hold the engine's own figures
}

func (b *benchRun) replayFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	each := func(c *transfer.Conversation, skipped error) error {
		if skipped != nil {
			_, err := fmt.Fprintln(b.warnings, plain.Harmless(skipped.Error()))
			return err
		}
		b.replay(c, cmp.Or(c.Title, filepath.Base(path)))
		return ctx.Err()
	}
	if err := errors.Join(transfer.ReadFile(file, io.Discard, each), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (b *benchRun) replay(c *transfer.Conversation, title string) {
	setup, messages := c.Active()
	path := chat.Path(c.Log, len(c.Log))
	if account := usage.AccountOf(path, b.rules.Model.Window); account.Steps != nil {
		b.recorded = append(b.recorded, account.WithBranches(c.Log, path))
	}
	run := views.Run{Title: title}
	for i, p := range benchPolicies {
		rules := b.rules
		rules.Setup = setup
		rules.Policy, _ = rules.Policy.With([]byte(p.changes)) // benchPolicies are valid
		result := bench.Replay(messages, rules)
		b.all[i] = append(b.all[i], result)
		run.Rows = append(run.Rows, benchRow(p.name, result))
	}
	b.report.Runs = append(b.report.Runs, run)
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
		var accounts []usage.Account
		for _, result := range all[i] {
			accounts = append(accounts, result.Account)
		}
		if prices.Fresh > 0 {
			report.Bills = append(report.Bills, p.name+": It would cost "+views.Bill(prices, accounts...))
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
		policy,
		fmt.Sprintf("%.2f", f.Prefill),
		fmt.Sprintf("%.2f", f.Work),
		fmt.Sprintf("%.2f", f.Sent),
		fmt.Sprintf("%.3f", f.InView),
		fmt.Sprint(f.Summaries),
		fmt.Sprint(f.Refused),
	}}
}

// rules returns the model and token counter of --engine. Without one, it assumes a typical template and --window.
func (o *engineOptions) rules(ctx context.Context, std streams) (rules window.Rules, err error) {
	if !o.isGiven() {
		template := chat.Template{ // about what Qwen's does
			Tools:          true,
			ParallelCalls:  true,
			LiveReasoning:  true,
			PerMessage:     5,
			PerCall:        12,
			PerObservation: 9,
			Structured:     o.prices.Stored > 0, // only such a service bills for writing to its cache
		}
		rules.Model = chat.Model{
			Window:   cmp.Or(o.window, install.DefaultWindow),
			PerMedia: defaultImageTokens,
			Vision:   true,
			Prices:   o.prices,
			Template: template,
		}
		rules.Count, err = o.counter()
		return rules, err
	}
	if _, err = o.find(ctx); err != nil {
		return rules, err
	}
	builder, err := o.newBuilder(slog.New(slog.NewTextHandler(std.err, nil)))
	if err != nil {
		return rules, err
	}
	view, err := builder.View(ctx, turn.Job{Log: new(turn.ReplayLog), Policy: window.Default()})
	if err != nil {
		return rules, err
	}
	return view.Rules, nil
}
