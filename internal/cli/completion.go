package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var completionScripts = map[string]string{
	"bash": `_precis() {
	COMPREPLY=($(compgen -W "$(precis completion words "${COMP_WORDS[1]}")" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _precis precis`,
	"zsh": `_precis() { compadd -- $(precis completion words "${words[2]}") || _files }
compdef _precis precis`,
	"fish": `complete -c precis -a '(precis completion words (commandline -opc)[2])'`,
}

// completion prints a shell's script, which in turn asks for the words that may follow a command.
func completion(args []string, std streams) error {
	args = append(args, "", "")
	text := completionScripts[strings.ToLower(args[0])]
	if args[0] == "words" {
		text = strings.Join(wordsAfter(args[1]), "\n")
	}
	if text == "" {
		return errors.New("name a shell: precis completion bash, zsh or fish; then source what it prints")
	}
	_, err := fmt.Fprintln(std.out, text)
	return err
}

// wordsAfter returns a command's flags. After any other word, it returns the commands and the server's flags.
func wordsAfter(first string) (words []string) {
	named, ok := commands()[first]
	if !ok {
		named = serve
		words = append(slices.Sorted(maps.Keys(commands())), "completion")
	}
	for _, name := range named.flagNames() {
		words = append(words, "--"+name)
	}
	return words
}
