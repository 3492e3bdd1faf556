package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/internal/store"
	"precis/internal/text/plain"
)

const importHelp = `Imports exports of ChatGPT, Claude, Claude Code, Codex, LibreChat, llama.cpp's page, LM Studio,
Open WebUI, pi, ShareGPT, SillyTavern and Précis, and lists of OpenAI or Anthropic messages: as JSON, JSON Lines,
a ZIP or a folder. The report counts what was left out. It may run beside the server.`

func importCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE…", Short: "Import conversations from other programs", Long: importHelp}
	data := addDataFlags(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	report := transfer.NewReport()
	cmd.Flags().StringVar(&report.Project, "project", "",
		"the `NAME` of the project for all of it, in place of "+chat.GeneralName+" or an export's own")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		return importFiles(cmd.Context(), data, files, report, *asJSON, std)
	}
	return cmd
}

func importFiles(
	ctx context.Context, data *dataOptions, files []string, report *transfer.Report, asJSON bool, std streams,
) error {
	if len(files) == 0 {
		return errors.New("name at least one file; see precis import --help")
	}
	database, err := data.open(ctx)
	if err != nil {
		return err
	}
	for _, path := range files {
		err = errors.Join(err, importFile(ctx, database, report, path, std))
	}
	isAlreadyHere := func(s transfer.Skipped) bool { return s.ID != "" }
	if len(report.Imported) == 0 && !slices.ContainsFunc(report.Skipped, isAlreadyHere) {
		err = cmp.Or(err, errors.New("no conversation could be imported"))
	}
	if asJSON {
		return errors.Join(err, json.NewEncoder(std.out).Encode(report), database.Close())
	}
	printReport(std.out, report)
	return errors.Join(err, database.Close())
}

func printReport(out io.Writer, report *transfer.Report) {
	for _, c := range report.Imported {
		_, _ = fmt.Fprintf(out, "%s  %s (%s)\n", c.ID, plain.Harmless(c.Title), chat.Plural(c.Messages, "message"))
		if remarks := c.Remarks(); remarks != "" {
			_, _ = fmt.Fprintf(out, "  %s\n", remarks)
		}
	}
	for _, s := range report.Skipped {
		_, _ = fmt.Fprintln(out, plain.Harmless(s.Reason))
	}
	if report.LeftOut != nil {
		_, _ = fmt.Fprintf(out, "Left out in all: %s.\n", report.LeftOut)
	}
	imported := chat.Plural(len(report.Imported), "conversation")
	_, _ = fmt.Fprintf(out, "Imported %s, and skipped %d.\n", imported, len(report.Skipped))
}

func importFile(ctx context.Context, database *store.Store, report *transfer.Report, path string, std streams) error {
	file, err := os.Open(path)
	if err != nil {
		report.Skipped = append(report.Skipped, transfer.Skipped{Reason: err.Error()})
		return err
	}
	defer func() { _ = file.Close() }()
	progress := io.Discard
	if info, err := file.Stat(); err == nil && isTerminal(std.err) {
		bar := importBar(std.err, info)
		defer func() { _ = bar.Finish() }()
		progress = bar
	}
	return report.Import(ctx, database, filepath.Base(path), file, progress)
}

func importBar(out io.Writer, file fs.FileInfo) *progressbar.ProgressBar {
	size := max(file.Size(), 1)
	if file.IsDir() || strings.EqualFold(filepath.Ext(file.Name()), ".zip") {
		size = -1 // unknown until it is read
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(out),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetDescription(plain.Harmless(file.Name())),
		progressbar.OptionClearOnFinish(),
	)
}

const exportHelp = `Writes a conversation to standard output.
A run has its sub-agents and side requests with it, except as openai.`

func exportCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "export ID", Short: "Write a conversation as JSON or Markdown", Long: exportHelp}
	data := addDataFlags(cmd.Flags())
	format := cmd.Flags().String("format", "precis",
		"the format's `NAME`: precis, which loses nothing, openai or markdown")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if len(ids) != 1 {
			return errors.New("give the id of one conversation, which ends its page's address")
		}
		return export(cmd.Context(), data, ids[0], *format, std)
	}
	return cmd
}

func export(ctx context.Context, data *dataOptions, id, format string, std streams) error {
	format, err := transfer.CheckFormat(format)
	if err != nil {
		return err
	}
	database, err := data.openExisting(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = database.Close() }() // nothing was written
	c, err := transfer.Load(ctx, database, id)
	if err != nil {
		return err
	}
	for _, omitted := range c.Omitted(format) {
		_, _ = fmt.Fprintf(std.err, "precis: this format has no place for a sub-agent or side request; export %s by itself\n",
			omitted.ID)
	}
	return c.Write(std.out, format)
}
