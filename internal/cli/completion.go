package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// bashCompletion asks cobra for the candidates, and drops the directive on its last line. Cobra's own script needs
// the bash-completion package, which macOS and most containers lack.
const bashCompletion = `_precis() {
	COMPREPLY=($(precis __completeNoDesc "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | sed '$d'))
}
complete -o default -F _precis precis
`

func completionCommand(std streams) *cobra.Command {
	return &cobra.Command{
		Use:       "completion SHELL",
		Short:     "Print the completion script for bash, zsh or fish",
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch strings.ToLower(strings.Join(args, " ")) {
			case "bash":
				_, err := io.WriteString(std.out, bashCompletion)
				return err
			case "zsh":
				return cmd.Root().GenZshCompletion(std.out)
			case "fish":
				return cmd.Root().GenFishCompletion(std.out, true)
			}
			return errors.New("name a shell: precis completion bash, zsh or fish; then source what it prints")
		},
	}
}
