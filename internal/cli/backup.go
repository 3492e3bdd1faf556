package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"precis/internal/chat"
	"precis/internal/cli/doctor"
	"precis/internal/text/plain"
)

const backupHelp = `Copies the conversations into a new folder, also while the server runs.
To restore, give that folder as --data.`

func backupCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "backup DIR", Short: "Copy the conversations, also while the server runs", Long: backupHelp}
	data := addDataFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error { return backup(cmd.Context(), data, dirs, std) }
	return cmd
}

func backup(ctx context.Context, data *dataOptions, dirs []string, std streams) error {
	if len(dirs) != 1 {
		return errors.New("name the folder to write the backup to")
	}
	database, err := data.openExisting(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(database.Backup(ctx, dirs[0]), database.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(std.out, "The backup is in %s\n", dirs[0])
	return err
}

const copyHelp = `Copies the conversations of a data folder into PostgreSQL.
The folder stays as it is, and the copy can be run again.`

func copyCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy --data DIR --database URL",
		Short: "Copy a data folder into PostgreSQL",
		Long:  copyHelp,
	}
	data := addDataFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return copyToPostgres(cmd.Context(), data, std) }
	return cmd
}

func copyToPostgres(ctx context.Context, data *dataOptions, std streams) error {
	if data.url == "" {
		return errors.New("give the database to copy into with --database")
	}
	from, err := (&dataOptions{dir: data.dir}).openExisting(ctx)
	if err != nil {
		return err
	}
	to, err := data.open(ctx)
	if err != nil {
		return errors.Join(err, from.Close())
	}
	copied, err := from.CopyTo(ctx, to)
	_, _ = fmt.Fprintf(std.out, "Copied %s.\n", chat.Plural(copied, "conversation"))
	return errors.Join(err, from.Close(), to.Close())
}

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
	for _, client := range builder.Engines.Clients {
		doctor.Engine(ctx, client, builder.Counters, report)
	}
	return failed
}
