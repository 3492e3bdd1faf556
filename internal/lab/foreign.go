package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// need returns the path of a program that a user with only Go may lack. Without it the test is skipped, except in CI.
func need(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %s", program)
	}
	OK(t, err)
	return path
}

// Python returns a command that runs Python with the official OpenAI and Anthropic libraries and websockets.
func Python(t testing.TB, args ...string) *exec.Cmd {
	python, dir := need(t, "python3"), filepath.Join(Dir(), "python")
	OK(t, once(dir, func(temporary string) error {
		return exec.Command(python, "-m", "pip", "install", "--quiet", "--target", temporary, "openai", "anthropic", "websockets").Run()
	}))
	command := exec.Command(python, args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+dir)
	return command
}

// Node returns a command that runs Node.js with WebSocket.
func Node(t testing.TB, args ...string) *exec.Cmd {
	return exec.Command(need(t, "node"), append([]string{"--experimental-websocket"}, args...)...)
}

// Axe returns the source of the accessibility checker axe.
func Axe(t testing.TB) string {
	need(t, "npm")
	dir := filepath.Join(Dir(), "axe")
	OK(t, once(dir, func(temporary string) error { return unpackNPM("axe-core@4", temporary) }))
	return string(Must(os.ReadFile(filepath.Join(dir, "package", "axe.min.js")))(t))
}
