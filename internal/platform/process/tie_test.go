package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// roleVariable names the part that this program plays in a test, in place of running the tests.
const roleVariable = "PROCESS_TEST_ROLE"

// patience is how long a process lives if nothing kills it.
const patience = 20 * time.Second

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "echo":
		fmt.Printf("%+q", os.Args[1:])
		return
	case "owner":
		child := playing("child", Command(context.Background(), os.Args[0]))
		child.SysProcAttr = withoutDeathSignal(child.SysProcAttr)
		startTied(child)
	case "child":
		_, _ = os.Stdin.Read(make([]byte, 1)) // until it is tied
		_ = playing("grandchild", exec.Command(os.Args[0])).Start()
	case "grandchild":
		fmt.Println("all are running")
	}
	time.Sleep(patience)
	fmt.Println("outlived by the", os.Getenv(roleVariable))
}

func playing(role string, command *exec.Cmd) *exec.Cmd {
	command.Env = append(os.Environ(), roleVariable+"="+role)
	command.Stdout = os.Stdout
	return command
}

func startTied(command *exec.Cmd) {
	input, _ := command.StdinPipe() // if anything fails, the test misses the grandchild's line
	_ = command.Start()
	Tie(command)
	_ = input.Close()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

// endsAll starts a command, calls end once its grandchild runs, and fails if anything is left.
func endsAll(t *testing.T, command *exec.Cmd, start, end func()) {
	read, write, err := os.Pipe()
	must(t, err)
	defer func() { _ = read.Close() }()
	command.Stdout = write
	start()
	must(t, write.Close())
	output := bufio.NewReader(read)
	if line, _ := output.ReadString('\n'); line != "all are running\n" {
		t.Fatalf("the first line is %q", line)
	}
	end()
	// The pipe ends only once every process that could write to it is gone.
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Error(string(rest))
	}
	if command.Wait() == nil {
		t.Error("a killed program reports success")
	}
}

func TestATiedProgramAndItsChildrenEndWhenTheirOwnerIsKilled(t *testing.T) {
	owner := playing("owner", exec.Command(self(t)))
	endsAll(t, owner, func() { must(t, owner.Start()) }, func() { must(t, owner.Process.Kill()) })
}

func TestEndKillsATiedProgramAndItsChildren(t *testing.T) {
	child := playing("child", Command(t.Context(), self(t)))
	endsAll(t, child, func() { startTied(child) }, func() { End(child) })
}
