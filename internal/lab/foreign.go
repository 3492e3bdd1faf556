package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// pythonLibraries returns a folder with the official OpenAI and Anthropic libraries and websockets.
func pythonLibraries() (string, error) {
	dir := filepath.Join(Dir(), "python")
	return dir, once(dir, func(temporary string) error {
		return run("python3", "-m", "pip", "install", "--target", temporary, "openai", "anthropic", "websockets")
	})
}

// Python returns a command that runs Python with those libraries.
func Python(t testing.TB, args ...string) *exec.Cmd {
	command := exec.Command(python.need(t), args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+Must(pythonLibraries())(t))
	return command
}

// nodeWebSocket is the flag that Node.js 20 needs, and later versions accept.
const nodeWebSocket = "--experimental-websocket"

// Node returns a command that runs Node.js with WebSocket.
func Node(t testing.TB, args ...string) *exec.Cmd {
	return exec.Command(node.need(t), append([]string{nodeWebSocket}, args...)...)
}

func axeSource() (string, error) {
	dir := filepath.Join(Dir(), "axe")
	err := once(dir, func(temporary string) error { return unpackNPM("axe-core@4", temporary) })
	return filepath.Join(dir, "package", "axe.min.js"), err
}

// Axe returns the source of the accessibility checker axe.
func Axe(t testing.TB) string {
	npm.skipIfUnwanted(t)
	return string(Must(os.ReadFile(Must(axeSource())(t)))(t))
}
