package tool

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"precis/internal/platform/process"
)

// secretWords matches what marks the name of a secret.
const secretWords = `(?:KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)`

// secretVariable matches the environment variables that a command does not inherit.
var secretVariable = regexp.MustCompile(`(?i)^(PRECIS_[^=]*|PG[^=]*|DATABASE_URL|[^=]*` + secretWords + `[^=]*)=`)

// Environment returns this process's environment without its keys.
func Environment() []string { return slices.DeleteFunc(os.Environ(), secretVariable.MatchString) }

// pipeWait is how long a program's output is read after its exit. A child left in the background may hold the pipe.
const pipeWait = 200 * time.Millisecond

// bash starts in the workspace but is not confined to it, which is why each command needs approval.
func (w *Workspace) bash(ctx context.Context, a struct{ Command string }) (string, error) {
	if a.Command == "" {
		return "", missing("command")
	}
	program, err := bashProgram()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := &cappedWriter{full: cancel}
	command := process.Command(ctx, program, "-c", a.Command)
	command.Dir = w.dir
	command.Env = Environment()
	command.Stdout = output
	command.Stderr = output
	command.WaitDelay = pipeWait
	err = process.Run(command)
	if errors.Is(err, exec.ErrWaitDelay) || len(output.kept) > MaxOutput {
		err = nil
	}
	return string(output.kept), err
}

// cappedWriter keeps a little over MaxOutput bytes, discards the rest, and calls full when it has that many.
type cappedWriter struct {
	kept []byte
	full func()
}

func (c *cappedWriter) Write(p []byte) (int, error) {
	if len(c.kept) <= MaxOutput {
		c.kept = append(c.kept, p...)
	}
	if len(c.kept) > MaxOutput {
		c.full()
	}
	return len(p), nil
}
