package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"precis/internal/lab"
)

func TestAPersonChatsInATerminal(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", t.TempDir()).replies(calling("bash", `{"command":"echo ran"}`), lab.Reply{Text: "Slow", Wait: lab.Never})
	keyboard := lab.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	defer func() { _ = keyboard.Close() }()
	lab.OK(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	terminal := lab.Must(os.OpenFile(fmt.Sprint("/dev/pts/", lab.Must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t)), os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	command, screen := program("chat", "--server", s.url), new(output)
	command.Stdin, command.Stdout, command.Stderr, command.SysProcAttr = terminal, terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	lab.OK(t, command.Start())
	lab.OK(t, terminal.Close())
	go func() { _, _ = io.Copy(screen, keyboard) }()

	for _, step := range [][2]string{{"/4,096] > ", "Rn it.\x01\x1b[Cu\r"}, {"Allow? [y/N] ", "y\r"}, {"Slow", "\x03"}, {"/4,096] > ", "\x04"}} {
		lab.Eventually(t, "the screen says "+step[0], func() bool { return strings.HasSuffix(screen.String(), step[0]) })
		lab.Must(keyboard.WriteString(step[1]))(t)
	}
	lab.OK(t, command.Wait())
	lab.Contains(t, s.lastStep().Text(), "Run it.", "ran\n")
}
