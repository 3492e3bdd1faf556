package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"precis/internal/lab"
)

// hasEnded reports whether a process is gone, or only waits for its status to be collected.
func hasEnded(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err != nil || strings.Contains(string(status), "(zombie)")
}

func TestTheEngineAndItsChildrenEndHoweverPrecisDoes(t *testing.T) {
	t.Parallel()
	sleep := lab.Must(exec.LookPath("sleep"))(t)
	for signal, want := range map[syscall.Signal]string{
		syscall.SIGHUP:  "exit status 0",
		syscall.SIGABRT: "exit status 2", // as after a panic
		syscall.SIGKILL: "signal: killed",
	} {
		s := newStranger(t, "--model", tinyModel(t), "--window", "1024").
			withServer(`test "$1" = --list-devices || { ` + sleep + ` 300 & echo "$$ $!"; }`)
		s.start().startupSays("runs on the CPU")
		var engine, itsChild int
		lab.Must(fmt.Sscan(s.engineLog(), &engine, &itsChild))(t)

		command := s.command
		s.command = nil
		lab.OK(t, command.Process.Signal(signal))
		_ = command.Wait() // its state is checked next
		lab.Equal(t, signal.String(), command.ProcessState.String(), want)
		lab.Eventually(t, "both have ended", func() bool { return hasEnded(engine) && hasEnded(itsChild) })
		s.log = output{} // the stack traces of a crash are no failure here
	}
}

func TestUnderNohupAClosedTerminalEndsNothing(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--model", tinyModel(t), "--window", "1024").withServer("")
	s.binary = write(t, "precis", fmt.Sprintf("#!/bin/sh\ntrap '' HUP\nexec '%s' \"$@\"\n", os.Args[0]))
	lab.OK(t, os.Chmod(s.binary, 0o700))
	lab.OK(t, s.start().command.Process.Signal(syscall.SIGHUP))
	s.startupSays("runs on the CPU")
	lab.Equal(t, "health", s.status(http.MethodGet, "/healthz", ""), http.StatusOK)
}
