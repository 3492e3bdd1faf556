package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"precis/internal/window"
)

// flags is a flag set whose flags may also come from the environment, as --engine-key from PRECIS_ENGINE_KEY,
// and else from the settings file.
type flags struct {
	*flag.FlagSet
	usage, config string
}

func newFlags(usage string) *flags {
	f := &flags{FlagSet: flag.NewFlagSet("precis", flag.ContinueOnError), usage: usage}
	f.SetOutput(io.Discard)
	f.StringVar(&f.config, "config", usualConfig(), "`FILE` the settings file, with lines such as: engine = 127.0.0.1:8080")
	return f
}

// parse sets the flags, which may stand anywhere, and returns the other arguments.
func (f *flags) parse(args []string, help io.Writer) (rest []string, err error) {
	for err == nil && len(args) > 0 {
		if err = f.Parse(args); err == nil && f.NArg() > 0 {
			rest = append(rest, f.Arg(0))
		}
		args = f.Args()[min(f.NArg(), 1):]
	}
	if errors.Is(err, flag.ErrHelp) {
		f.help(help)
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w; see --help", err)
	}
	given := f.given()
	f.VisitAll(func(one *flag.Flag) {
		if value := os.Getenv(variable(one.Name)); value != "" && err == nil && !given[one.Name] {
			if err = f.Set(one.Name, value); err != nil {
				err = fmt.Errorf("%s cannot be %q: %w", variable(one.Name), value, err)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return rest, f.readConfig()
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
	text := f.usage + "\n\nEach flag may also be set in the environment, as --data by PRECIS_DATA, or in the settings file.\n\n"
	f.VisitAll(func(one *flag.Flag) {
		kind, usage := flag.UnquoteUsage(one)
		if usage = strings.TrimPrefix(usage, kind+" "); !slices.Contains([]string{"", "0", "false"}, one.DefValue) {
			usage += " (default " + one.DefValue + ")"
		}
		text += fmt.Sprintf("  %-24s %s\n", "--"+one.Name+" "+kind, usage)
	})
	_, _ = io.WriteString(out, text) // nobody is there to be told
}

// policy adds a flag for each setting. The function that it returns gives, as JSON, only those that were set.
func (f *flags) policy() func() json.RawMessage {
	set, maskable, usual := map[string]any{}, map[string]bool{}, window.Default()
	f.Func("masking", "`WHEN` when old observations are masked: batched, eager or off (default batched)", func(value string) error {
		set["masking"] = value
		return nil
	})
	f.Func("summary-prompt", "`TEXT` the words that ask for a summary; they may hold {words} and {language}", func(value string) error {
		set["summary_prompt"] = value
		return nil
	})
	for name, help := range map[string]string{"audit": "mask nothing", "cache_shift": "make room by deletion alone, and have the engine shift its cache"} {
		f.BoolFunc(strings.ReplaceAll(name, "_", "-"), help, func(value string) (err error) {
			set[name], err = strconv.ParseBool(value)
			return err
		})
	}
	for name, value := range map[string]bool{"maskable": true, "unmaskable": false} {
		f.Func(name, "`TOOLS` the tools, with commas, whose results are "+name, func(tools string) error {
			for tool := range strings.SplitSeq(tools, ",") {
				maskable[strings.TrimSpace(tool)], set["maskable"] = value, maskable
			}
			return nil
		})
	}
	for _, dial := range usual.Dials() {
		f.Func(strings.ReplaceAll(dial.Name, "_", "-"), fmt.Sprintf("`N` the %s (default %d)", dial.Help, *dial.Value), func(value string) (err error) {
			if set[dial.Name], err = strconv.Atoi(strings.TrimSuffix(value, "%")); err != nil {
				return errors.New("it is not a whole number")
			}
			return nil
		})
	}
	return func() json.RawMessage {
		text, _ := json.Marshal(set) // plain data
		return text
	}
}
