package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"precis/internal/cli/doctor"
	"precis/internal/text/plain"
)

const doctorHelp = `Checks the engine, its template, vocabulary and cache, and the data folder, and says what to fix.`

func doctorCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the engine and the data folder", Long: doctorHelp}
	engine := addEngineFlags(cmd.Flags())
	data := addDataFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), engine, data, std) }
	return cmd
}

func runDoctor(ctx context.Context, engine *engineOptions, data *dataOptions, std streams) error {
	var failed error
	report := func(finding doctor.Finding) {
		if finding.Level == doctor.Fail {
			failed = errors.New("a check failed")
		}
		_, _ = fmt.Fprintf(std.out, "%-5s %-11s %s\n", finding.Level, finding.Check, plain.Harmless(finding.Text))
	}
	report(doctor.Data(ctx, data.dir, data.open))
	found, err := engine.find(ctx)
	if err != nil {
		return err
	} else if !found {
		const advice = "none answers on llama-server's usual port; start one, or give its address with --engine"
		report(doctor.Finding{Level: doctor.Fail, Check: "engine", Text: advice})
		return failed
	}
	builder, err := engine.newBuilder(slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	for _, client := range builder.Engines.Clients() {
		doctor.Engine(ctx, client, builder.Counters, report)
	}
	return failed
}
