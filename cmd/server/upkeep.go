package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"precis/internal/doctor"
	"precis/internal/plain"
	"precis/internal/store"
)

const backupUsage = `precis backup [flags] DIR

Copies the conversations into a new folder, also while the server runs. To restore, give that folder as --data.`

func backupCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(backupUsage)
	data := f.data()
	dirs, err := f.parse(args, std.out)
	if err != nil {
		return err
	} else if len(dirs) != 1 {
		return errors.New("name the folder to write the backup to")
	}
	database, err := openExisting(ctx, *data)
	if err != nil {
		return err
	}
	if err := errors.Join(database.Backup(ctx, dirs[0]), database.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(std.out, "The backup is in %s\n", dirs[0])
	return err
}

// openExisting opens a database that a command only reads, so that a mistyped folder is not taken for an empty one.
func openExisting(ctx context.Context, dir string) (*store.Store, error) {
	if _, err := os.Stat(filepath.Join(dir, store.File)); err != nil {
		return nil, fmt.Errorf("%s holds no conversations; give the server's folder with --data", dir)
	}
	return store.Open(ctx, dir)
}

const doctorUsage = `precis doctor [flags]

Checks the engine, its template, vocabulary and cache, and the data folder, and says what to fix.`

func doctorCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(doctorUsage)
	engine, data := f.engine(), f.data()
	if _, err := f.parse(args, std.out); err != nil {
		return err
	}
	var failed error
	report := func(finding doctor.Finding) {
		if finding.Level == doctor.Fail {
			failed = errors.New("a check failed")
		}
		_, _ = fmt.Fprintf(std.out, "%-5s %-11s %s\n", finding.Level, finding.Check, plain.Harmless(finding.Text))
	}
	report(doctor.Data(ctx, *data, func() (*store.Store, error) { return store.Open(ctx, *data) }))
	found, err := engine.find(ctx)
	if err != nil {
		return err
	} else if !found {
		report(doctor.Finding{Level: doctor.Fail, Check: "engine", Text: "none answers on llama-server's usual port; start one, or give its address with --engine"})
		return failed
	}
	room, err := engine.room(slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	for _, client := range room.Engines.Clients {
		doctor.Engine(ctx, client, room.Counters, report)
	}
	return failed
}
