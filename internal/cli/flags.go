package cli

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"precis/internal/compact/window"
)

// flags is a flag set whose flags may also come from the environment, as --engine-key from PRECIS_ENGINE_KEY,
// and else from the settings file.
type flags struct {
	*flag.FlagSet
	usage, config string
	// flagsComeFirst leaves all from the first other argument alone, since it is for another program.
	flagsComeFirst bool
}

func newFlags(usage string) *flags {
	f := &flags{FlagSet: flag.NewFlagSet("precis", flag.ContinueOnError), usage: usage}
	f.SetOutput(io.Discard)
	f.StringVar(&f.config, "config", usualConfig(),
		"`FILE` the settings file, with lines such as: engine = 127.0.0.1:8080")
	return f
}

// parse sets the flags, which may stand anywhere, and returns the other arguments.
func (f *flags) parse(args []string, help io.Writer) ([]string, error) {
	if census, ok := help.(*flagCensus); ok {
		f.VisitAll(func(one *flag.Flag) { census.names = append(census.names, one.Name) })
		return nil, flag.ErrHelp
	}
	rest, err := f.readArguments(args)
	if errors.Is(err, flag.ErrHelp) {
		f.help(help)
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w; see --help", err)
	}
	if err := f.readEnvironment(); err != nil {
		return nil, err
	}
	return rest, f.readConfig()
}

// flagCensus, given to parse as the place for help, gets the names of the flags, and nothing is parsed.
type flagCensus struct {
	io.Writer
	names []string
}

// flagNames returns the names of a command's flags, without running it any further.
func (c command) flagNames() []string {
	census := &flagCensus{Writer: io.Discard}
	_ = c(context.Background(), []string{"--help"}, streams{out: census, err: io.Discard}) // it is flag.ErrHelp
	return census.names
}

// readArguments goes on after each argument that is no flag, where package flag would stop.
func (f *flags) readArguments(args []string) (rest []string, err error) {
	for {
		if err := f.Parse(args); err != nil {
			return nil, err
		}
		if f.NArg() == 0 || f.flagsComeFirst {
			return append(rest, f.Args()...), nil
		}
		rest = append(rest, f.Arg(0))
		args = f.Args()[1:]
	}
}

// readEnvironment sets, from PRECIS_ variables, the flags that are not set yet.
func (f *flags) readEnvironment() error {
	given := f.given()
	var failures []error
	f.VisitAll(func(one *flag.Flag) {
		value := os.Getenv(variable(one.Name))
		if value == "" || given[one.Name] {
			return
		}
		if err := f.Set(one.Name, value); err != nil {
			failures = append(failures, fmt.Errorf("%s cannot be %q: %w", variable(one.Name), value, err))
		}
	})
	return errors.Join(failures...)
}

func (f *flags) given() map[string]bool {
	given := map[string]bool{}
	f.Visit(func(one *flag.Flag) { given[one.Name] = true })
	return given
}

func variable(name string) string {
	return "PRECIS_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func (f *flags) help(out io.Writer) {
	text := f.usage + "\n\n" +
		"Each flag may also be set in the environment, as --data by PRECIS_DATA, or in the settings file.\n\n"
	f.VisitAll(func(one *flag.Flag) {
		kind, usage := flag.UnquoteUsage(one)
		usage = strings.TrimPrefix(usage, kind+" ")
		if !slices.Contains([]string{"", "0", "false"}, one.DefValue) {
			usage += " (default " + one.DefValue + ")"
		}
		text += fmt.Sprintf("  %-24s %s\n", "--"+one.Name+" "+kind, usage)
	})
	_, _ = io.WriteString(out, text) // nobody is there to be told
}

// policy adds a flag for each setting. The function that it returns gives, as JSON, only those that were set.
func (f *flags) policy() func() json.RawMessage {
	set := policyFlags{}
	usual := window.Default()
	f.Func("masking", "`WHEN` when old observations are masked: batched, eager or off (default batched)",
		set.text("masking"))
	f.Func("dropped-history", "`HOW` follow a proxy client that stops sending old turns or results, "+
		"or keep them for the model (default follow)", set.text("dropped_history"))
	f.Func("summary-prompt", "`TEXT` the words that ask for a summary; they may hold {words} and {language}",
		set.text("summary_prompt"))
	f.BoolFunc("audit", "mask nothing", set.toggle("audit"))
	f.BoolFunc("cache-shift", "make room by deletion alone, and have the engine shift its cache",
		set.toggle("cache_shift"))
	f.Func("maskable", "`TOOLS` the tools, with commas, whose results are maskable", set.maskable(true))
	f.Func("unmaskable", "`TOOLS` the tools, with commas, whose results are unmaskable", set.maskable(false))
	for _, dial := range usual.Dials() {
		help := fmt.Sprintf("`N` the %s (default %d)", dial.Help, *dial.Value)
		f.Func(strings.ReplaceAll(dial.Name, "_", "-"), help, set.number(dial.Name))
	}
	return func() json.RawMessage {
		text, _ := json.Marshal(set) // plain data
		return text
	}
}

// policyFlags are the settings that were given, under their names in JSON. Each method returns a flag's setter.
type policyFlags map[string]any

func (set policyFlags) text(name string) func(string) error {
	return func(value string) error {
		set[name] = value
		return nil
	}
}

func (set policyFlags) toggle(name string) func(string) error {
	return func(value string) (err error) {
		set[name], err = strconv.ParseBool(value)
		return err
	}
}

func (set policyFlags) number(name string) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(strings.TrimSuffix(value, "%"))
		if err != nil {
			return errors.New("it is not a whole number")
		}
		set[name] = n
		return nil
	}
}

func (set policyFlags) maskable(maskable bool) func(string) error {
	return func(list string) error {
		tools, ok := set["maskable"].(map[string]bool)
		if !ok {
			tools = map[string]bool{}
			set["maskable"] = tools
		}
		for tool := range strings.SplitSeq(list, ",") {
			tools[strings.TrimSpace(tool)] = maskable
		}
		return nil
	}
}
