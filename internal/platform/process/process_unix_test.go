//go:build unix

package process_test

import (
	"bufio"
	"context"
	"io"
	"testing"

	"precis/internal/lab"
	"precis/internal/platform/process"
)

func TestAProgramsChildrenEndWithIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := process.Command(ctx, "sh", "-c", "(echo begun; sleep 20; echo outlived) & wait")
	output := bufio.NewReader(lab.Must(command.StdoutPipe())(t))
	lab.OK(t, command.Start())
	lab.Equal(t, "the first line", lab.Must(output.ReadString('\n'))(t), "begun\n")

	cancel()
	// The pipe ends only once every process that could write to it is gone.
	lab.Equal(t, "the rest", string(lab.Must(io.ReadAll(output))(t)), "")
	lab.Fails(t, command.Wait(), "killed")
}
