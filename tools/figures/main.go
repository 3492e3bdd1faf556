// Figures works out the figures of the README from their public data. docs/repeating.md is its manual.
//
//	go run ./tools/figures [flags] [FIGURE…]
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// figure is one row of the README's table.
type figure struct {
	name, title string
	needsModel  bool
	// measure writes the report. If it fails, the report has what was finished by then.
	measure func(context.Context, *setup, *report) error
}

var figures = []figure{
	{"answers", "Right answers on LoCoMo", true, measureAnswers},
	{"jobs", "Right answers on generated jobs", true, measureJobs},
	{"work", "The engine's work on recorded coding runs", false, measureWork},
	{"locomo", "LoCoMo's evidence in the prompt", false, measureLoCoMo},
	{"memora", "Memora's evidence in the prompt", false, measureMemora},
	{"logs", "LogDx's evidence in the prompt", false, measureLogs},
	{"files", "Numbers in other readers' test files", false, measureFiles},
	{"bill", "The bill at stand-ins for Claude and OpenAI", false, measureBill},
	{"agents", "The engine's work for real agents", false, measureAgents},
	{"keystroke", "Keystroke to gauge", false, measureKeystroke},
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], published, os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, errHelped) {
		log.Fatal(err)
	}
}

// run prints the reports to out, and how far it is to progress.
func run(ctx context.Context, args []string, data sources, out, progress io.Writer) error {
	o, err := parseOptions(args, out)
	if err != nil {
		return err
	}
	if o.limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, o.limit)
		defer cancel()
	}
	var scope cleanups
	defer scope.run()
	s, err := newSetup(&scope, o, data, progress)
	if err != nil {
		return err
	}
	var failures []error
	for _, f := range o.figures {
		if err := s.workOut(ctx, f, out); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", f.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

var (
	errStopped = errors.New("it was stopped early; the same command goes on from there")
	errNoModel = errors.New("it needs a real model; give --model FILE.gguf or --engine URL")
)

// workOut prints a figure's report, and puts it in place of the last one.
func (s *setup) workOut(ctx context.Context, f figure, out io.Writer) error {
	if f.needsModel && s.model == "" && s.engine == "" {
		return errNoModel
	}
	path := filepath.Join(s.out, f.name+".md")
	if err := os.RemoveAll(path); err != nil { // or a crash would leave another build's report
		return err
	}
	r := new(report)
	r.printf("## %s\n", f.title)
	r.printf("Précis %s, on %s.\n", s.build.name, time.Now().Format(time.DateOnly))
	if s.with != "" {
		r.printf("Its flags: `%s`.\n", s.with)
	}
	failure := f.measure(ctx, s, r)
	if failure != nil && ctx.Err() != nil {
		failure = errStopped
	}
	if failure != nil {
		r.printf("**Not finished:** %v.\n", failure)
	}
	_, err := io.WriteString(out, r.String())
	return errors.Join(failure, err, writeWhole(path, []byte(r.String())))
}

// cleanups end what was started, the newest first.
type cleanups []func()

// Cleanup makes them a lab.Owner.
func (c *cleanups) Cleanup(end func()) { *c = append(*c, end) }

func (c *cleanups) run() {
	for _, end := range slices.Backward(*c) {
		end()
	}
}

// report is Markdown.
type report struct{ strings.Builder }

// printf writes a line. One that ends in a line break ends its paragraph.
func (r *report) printf(format string, values ...any) {
	r.WriteString(fmt.Sprintf(format, values...) + "\n")
}

// table writes rows, of which the first is the head.
func (r *report) table(rows [][]string) {
	rule := slices.Repeat([]string{"---"}, len(rows[0]))
	for _, row := range slices.Insert(rows, 1, rule) {
		r.printf("| %s |", strings.Join(row, " | "))
	}
	r.printf("")
}
