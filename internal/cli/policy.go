package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"precis/internal/compact/window"
)

// policyFlags holds only the settings of the policy that the user gave, under their names in JSON.
// Each of its setter methods returns the function that parses one flag.
type policyFlags map[string]any

// addPolicyFlags adds a flag for each setting. The numbers come from the policy's Dials.
func addPolicyFlags(f *pflag.FlagSet) policyFlags {
	given := policyFlags{}
	f.Func("masking", "`WHEN` old observations are masked: batched, eager or off (default batched)",
		given.setText("masking"))
	f.Func("dropped-history", "`HOW` to treat old turns or results that a proxy client stops sending: "+
		"follow the client, or keep them for the model (default follow)", given.setText("dropped_history"))
	f.Func("reading", "`HOW` much of a large document a request gets: auto, passages or whole (default auto)",
		given.setText("reading"))
	f.Func("summary-prompt", "the `TEXT` that asks for a summary; it may hold {words} and {language}",
		given.setText("summary_prompt"))
	f.BoolFunc("audit", "mask nothing, and in the chat answer from the whole conversation", given.setBool("audit"))
	f.BoolFunc("memory", "let the conversations of a project remember one another; --memory=false turns all of it off",
		given.setBool("memory"))
	f.BoolFunc("cache-shift", "make room by deletion alone, and have the engine shift its cache",
		given.setBool("cache_shift"))
	f.Func("maskable", "the `TOOLS`, comma-separated, whose results are maskable", given.setMaskable(true))
	f.Func("unmaskable", "the `TOOLS`, comma-separated, whose results are unmaskable", given.setMaskable(false))
	defaults := window.Default()
	for _, dial := range defaults.Dials() {
		help := fmt.Sprintf("`N` is the %s (default %d)", dial.Help, *dial.Value)
		f.Func(strings.ReplaceAll(dial.Name, "_", "-"), help, given.setInt(dial.Name))
	}
	return given
}

// changes returns the settings in the form that window.Policy.With takes.
func (given policyFlags) changes() json.RawMessage {
	text, _ := json.Marshal(given) // it holds only strings, numbers and booleans
	return text
}

func (given policyFlags) setText(name string) func(string) error {
	return func(value string) error {
		given[name] = value
		return nil
	}
}

func (given policyFlags) setBool(name string) func(string) error {
	return func(value string) (err error) {
		given[name], err = strconv.ParseBool(value)
		return err
	}
}

func (given policyFlags) setInt(name string) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(strings.TrimSuffix(value, "%"))
		if err != nil {
			return errors.New("it is not a whole number")
		}
		given[name] = n
		return nil
	}
}

func (given policyFlags) setMaskable(maskable bool) func(string) error {
	return func(list string) error {
		tools, ok := given["maskable"].(map[string]bool)
		if !ok {
			tools = map[string]bool{}
			given["maskable"] = tools
		}
		for tool := range strings.SplitSeq(list, ",") {
			tools[strings.TrimSpace(tool)] = maskable
		}
		return nil
	}
}
