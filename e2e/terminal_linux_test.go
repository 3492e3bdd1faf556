package e2e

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
	s := scripted(t, 4096, "--workspace", t.TempDir()).replies(calling("bash", `{"command":"echo ran"}`),
		lab.Reply{Text: "Slow", Wait: lab.Never})
	keyboard := lab.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	defer func() { _ = keyboard.Close() }()
	lab.OK(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	name := fmt.Sprint("/dev/pts/", lab.Must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t))
	terminal := lab.Must(os.OpenFile(name, os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	screen := new(output)
	command := program("chat", "--server", s.url)
	command.Stdin = terminal
	command.Stdout = terminal
	command.Stderr = terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	lab.OK(t, command.Start())
	lab.OK(t, terminal.Close())
	go func() { _, _ = io.Copy(screen, keyboard) }()

	const home, right, ctrlC, ctrlD = "\x01", "\x1b[C", "\x03", "\x04"
	for _, step := range []struct{ shown, typed string }{
		{"/4,096] > ", "Rn it." + home + right + "u\r"},
		{"Allow? [y/N] ", "y\r"},
		{"Slow", ctrlC},
		{"/4,096] > ", ctrlD},
	} {
		lab.Eventually(t, "the screen says "+step.shown, func() bool {
			return strings.HasSuffix(screen.String(), step.shown)
		})
		lab.Must(keyboard.WriteString(step.typed))(t)
	}
	lab.OK(t, command.Wait())
	lab.Contains(t, s.lastStep().Text(), "Run it.", "ran\n")
}
