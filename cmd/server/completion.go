package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var completionScripts = map[string]string{
	"bash": `_precis() { COMPREPLY=($(compgen -W "$(precis completion words "${COMP_WORDS[1]}")" -- "${COMP_WORDS[COMP_CWORD]}")); }
complete -o default -F _precis precis`,
	"zsh": `_precis() { compadd -- $(precis completion words "${words[2]}") || _files }
compdef _precis precis`,
	"fish": `complete -c precis -a '(precis completion words (commandline -opc)[2])'`,
}

var listedFlag = regexp.MustCompile(`(?m)^  (--\S+)`)

// completion prints a shell's script, which in turn asks for the words that may follow a command.
func completion(ctx context.Context, args []string, std streams) error {
	args = append(args, "", "")
	if script := completionScripts[strings.ToLower(args[0])]; script != "" {
		_, err := fmt.Fprintln(std.out, script)
		return err
	} else if args[0] != "words" {
		return errors.New("name a shell: precis completion bash, zsh or fish; then source what it prints")
	}
	command, words := commands[args[1]], []string(nil)
	if command == nil {
		command, words = serve, append(slices.Sorted(maps.Keys(commands)), "completion")
	}
	var help strings.Builder
	_ = command(ctx, []string{"--help"}, streams{out: &help, err: io.Discard}) // it ends by saying that help was asked for
	for _, found := range listedFlag.FindAllStringSubmatch(help.String(), -1) {
		words = append(words, found[1])
	}
	_, err := fmt.Fprintln(std.out, strings.Join(words, "\n"))
	return err
}
