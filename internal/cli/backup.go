package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"precis/internal/chat"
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
