package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"precis/internal/lab"
)

// options are the command's flags. A zero, or an empty list, leaves the choice to each figure.
type options struct {
	figures []figure

	data, mirror, out string
	precis, with      string
	limit             time.Duration

	model, engine, llamaServer string
	window                     int

	conversations, arms, runs []string
	questions, seeds          int
	summary                   string
}

// Who writes the summary of a conversation that a real model is asked about.
const (
	byExcerpts = "excerpts"
	byModel    = "model"
)

const smallestWindow = 1024

// builtPrecis is what ./task build writes.
var builtPrecis = filepath.Join("bin", "precis")

var errHelped = errors.New("the help was asked for")

func (o *options) flags() *flag.FlagSet {
	f := flag.NewFlagSet("figures", flag.ContinueOnError)
	f.SetOutput(io.Discard)
	list := func(into *[]string, name, usage string) {
		f.Func(name, usage, func(value string) error {
			*into = strings.Fields(strings.ReplaceAll(value, ",", " "))
			return nil
		})
	}
	f.StringVar(&o.data, "data", filepath.Join(lab.Dir(), "figures"), "the `FOLDER` that has the public data, or gets it")
	f.StringVar(&o.mirror, "mirror", rawGitHub, "the `URL` from which missing data is fetched")
	f.StringVar(&o.out, "out", "figures", "the `FOLDER` for the reports, and the results that a later run goes on from")
	f.StringVar(&o.precis, "precis", builtPrecis, "the `PROGRAM` that is measured")
	f.StringVar(&o.with, "with", "", "more `FLAGS` for it, such as '--embeddings off'")
	f.DurationVar(&o.limit, "for", 0, "stop after this `TIME`, such as 45m, and report what is finished")
	f.StringVar(&o.model, "model", "", "the `GGUF` of a real model, for answers and jobs")
	f.StringVar(&o.engine, "engine", "", "the `URL` of a llama-server that runs one, in place of --model")
	f.StringVar(&o.llamaServer, "llama-server", "", "the engine's `COMMAND`, with any flags (default the tests' own)")
	f.IntVar(&o.window, "window", 0, "the window in `TOKENS`, for the figures that have one (default the README's)")
	list(&o.conversations, "conversations", "`NAMES` among LoCoMo's or Memora's (default those not tuned on)")
	f.IntVar(&o.questions, "questions", 0, "`N` of their questions, evenly spread (default the README's)")
	f.StringVar(&o.summary, "summary", byExcerpts,
		"`WHO` summarises for answers: the model, or excerpts, which cost it no time")
	list(&o.arms, "arms", "the `ARMS` to run: precis; evidence and truncation for answers; eager for work (default all)")
	list(&o.runs, "runs", "`PARTS` of the names of the recorded runs, for work and bill (default all five)")
	f.IntVar(&o.seeds, "seeds", usualSeeds, "`N` seeds of the generated jobs")
	return f
}

// parseOptions takes flags before and after the names of figures.
func parseOptions(args []string, help io.Writer) (o options, err error) {
	f := o.flags()
	var names []string
	for err = f.Parse(args); err == nil && f.NArg() > 0; err = f.Parse(f.Args()[1:]) {
		names = append(names, f.Arg(0))
	}
	if errors.Is(err, flag.ErrHelp) {
		printHelp(f, help)
		return o, errHelped
	}
	if err != nil {
		return o, fmt.Errorf("%w; see --help", err)
	}
	var known []string
	for _, figure := range figures {
		known = append(known, figure.name)
		if names == nil || slices.Contains(names, figure.name) {
			o.figures = append(o.figures, figure)
		}
	}
	return o, errors.Join(checkAmong(known, "figure", names...), o.check())
}

func printHelp(f *flag.FlagSet, out io.Writer) {
	var r report
	r.printf("./task figures -- [flags] [FIGURE…]\n\nWorks out the README's figures, or those that are named:")
	for _, figure := range figures {
		r.printf("  %-10s %s", figure.name, figure.title)
	}
	f.SetOutput(&r)
	r.printf("")
	f.PrintDefaults()
	_, _ = io.WriteString(out, r.String()) // nobody is there to be told
}

func (o *options) check() error {
	switch {
	case o.model != "" && o.engine != "":
		return errors.New("give --model or --engine, not both")
	case o.model != "" && isMissing(o.model):
		return fmt.Errorf("--model must be the path of a GGUF, and there is no file %s", o.model)
	case o.window != 0 && o.window < smallestWindow:
		return fmt.Errorf("--window must be %d or more", smallestWindow)
	case o.questions < 0 || o.seeds < 1:
		return errors.New("--questions and --seeds must be 1 or more")
	}
	return errors.Join(
		checkAmong([]string{byExcerpts, byModel}, "kind of summary", o.summary),
		checkAmong(append([]string{eagerArm}, answerArms...), "arm", o.arms...))
}

func checkAmong(known []string, what string, names ...string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %s %q; choose among %s", what, name, strings.Join(known, ", "))
		}
	}
	return nil
}

// armsAmong returns those of a figure's arms that are to be run, in the figure's order.
func (o *options) armsAmong(all []string) ([]string, error) {
	wanted := orElse(o.arms, all)
	arms := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(wanted, name) })
	if len(arms) == 0 {
		return nil, checkAmong(all, "arm", wanted...)
	}
	return arms, nil
}

// orElse returns a list that was given, or else the usual one.
func orElse(given, usual []string) []string {
	if len(given) == 0 {
		return usual
	}
	return given
}
