//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/engine/install"
	"precis/internal/lab"
)

// launchedAs returns "precis launch" with a shell script in the place of every agent, and no other agent on PATH.
func launchedAs(t *testing.T, script string, args ...string) *exec.Cmd {
	dir := t.TempDir()
	for _, name := range []string{"claude", "codex"} {
		lab.OK(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	command := program(append([]string{"launch"}, args...)...)
	command.Env = append(command.Env, "PATH="+dir)
	return command
}

func TestLaunchStartsAServerThatEndsWithItsAgent(t *testing.T) {
	t.Parallel()
	engine := lab.StartTiny(t, lab.Pruned, 8192)
	address := "127.0.0.1:" + lab.Must(install.FreePort())(t)
	home, temporary := t.TempDir(), t.TempDir()
	command := launchedAs(t, `echo "at $ANTHROPIC_BASE_URL, off $DISABLE_AUTO_COMPACT, with $*"; exit 7`,
		"--listen", address, "--data", t.TempDir(), "--engine", engine.URL, "Claude", "--", "--print", "a task")
	command.Env = append(command.Env, "HOME="+home, "TMPDIR="+temporary)

	said, _ := command.CombinedOutput()

	lab.Equal(t, "the exit status", command.ProcessState.ExitCode(), 7)
	lab.Contains(t, string(said), "at http://"+address+", off 1, with --model", "settings.json --print a task\n")
	lab.Contains(t, string(said), "The window of 8,192 tokens is too small for Claude Code", "--ctx-size 16384")
	_, err := http.Get("http://" + address + "/healthz") //nolint:bodyclose // nothing answers
	lab.Fails(t, err, "refused")
	lab.Equal(t, "files left in the home", len(lab.Must(os.ReadDir(home))(t)), 0)
	lab.Equal(t, "temporary files left", len(lab.Must(os.ReadDir(temporary))(t)), 0)
}

func TestLaunchNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	guarded := scripted(t, 4096, "--token", testToken)
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	at := func(url string) string { return "--listen=" + strings.TrimPrefix(url, "http://") }
	for want, args := range map[string][]string{
		"name an agent, one of claude, codex":      {at(stranger.URL)},
		`"emacs" is no agent`:                      {at(stranger.URL), "emacs"},
		"install it with: pipx install aider-chat": {at(stranger.URL), "aider"},
		"is no Précis, or an older one":            {at(stranger.URL), "codex"},
		"wants its token; set PRECIS_TOKEN":        {at(guarded.url), "codex"},
	} {
		said, err := launchedAs(t, "echo started", args...).CombinedOutput()
		lab.Fails(t, err)
		lab.Contains(t, string(said), want)
		lab.Lacks(t, string(said), "started")
	}
}

func TestLaunchSaysWhatItWaitsForAndWhichServerItUses(t *testing.T) {
	t.Parallel()
	nobody := "127.0.0.1:" + lab.Must(install.FreePort())(t)
	address := "127.0.0.1:" + lab.Must(install.FreePort())(t)
	var said output
	waiting := launchedAs(t, "echo started", "--listen", address, "--data", t.TempDir(), "--engine", nobody, "codex")
	waiting.Stderr = &said
	lab.OK(t, waiting.Start())
	lab.Eventually(t, "it says why", func() bool { return strings.Contains(said.String(), "that --engine names") })
	lab.OK(t, waiting.Process.Signal(os.Interrupt))
	lab.Fails(t, waiting.Wait())

	running := strings.TrimPrefix(scripted(t, 16384).url, "http://")
	second := launchedAs(t, "echo started", "--listen", running, "--engine", nobody, "codex")
	lab.Contains(t, string(lab.Must(second.CombinedOutput())(t)), "with its own engine and flags", "started")
}
