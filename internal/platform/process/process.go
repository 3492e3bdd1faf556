// Package process starts programs so that they can be killed together with their descendants, and do not outlive this
// process.
package process

import (
	"bytes"
	"context"
	"os/exec"
)

// Command is exec.CommandContext for a program in a process group of its own. Cancelling ctx kills the group.
// Run it with Run or CombinedOutput, or else call Tie once it has started and End when it has ended.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.SysProcAttr = attributes()
	command.Cancel = func() error {
		End(command)
		return nil
	}
	QuoteForBatchFile(command)
	return command
}

// Tie has a started command's group killed when this process ends, even by a crash or SIGKILL. It holds resources
// until End is called. Where the system refuses, the command runs on untied, which is better than not at all.
func Tie(command *exec.Cmd) {
	if command.Process != nil {
		tie(command.Process)
	}
}

// End kills whatever is left of a command's group.
func End(command *exec.Cmd) {
	if command.Process != nil {
		kill(command.Process)
	}
}

// Run is command.Run for a command that is tied, and leaves nothing behind.
func Run(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	Tie(command)
	defer End(command)
	return command.Wait()
}

// CombinedOutput is Run, and returns all that the command wrote.
func CombinedOutput(command *exec.Cmd) ([]byte, error) {
	var output bytes.Buffer
	command.Stdout = &output
	command.Stderr = &output
	err := Run(command)
	return output.Bytes(), err
}
