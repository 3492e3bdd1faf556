// Package process starts programs so that they can be killed together with their descendants.
package process

import (
	"context"
	"os/exec"
)

// Command is exec.CommandContext for a program in a process group of its own. Cancelling ctx kills the group.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.SysProcAttr = attributes()
	command.Cancel = func() error {
		End(command)
		return nil
	}
	return command
}

// End kills whatever is left of a command's group.
func End(command *exec.Cmd) {
	if command.Process != nil {
		kill(command.Process)
	}
}
