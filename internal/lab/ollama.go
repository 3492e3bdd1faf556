package lab

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"precis/internal/engine/install"
	"precis/internal/platform/process"
)

func keep(t testing.TB, command *exec.Cmd) {
	OK(t, command.Start())
	t.Cleanup(func() {
		process.End(command)
		_ = command.Wait() // it was killed
	})
}

// chatML is SmolLM2's template in Ollama's notation.
const chatML = "{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}<|im_start|>assistant\n"

// StartOllama runs a real Ollama with one model, made of a GGUF, and returns its address.
func StartOllama(t testing.TB, model string, window int) string {
	path := ollama.need(t)
	home := t.TempDir()
	address := "127.0.0.1:" + Must(install.FreePort())(t)
	command := func(args ...string) *exec.Cmd {
		c := process.Command(context.Background(), path, args...)
		c.Env = append(os.Environ(), "HOME="+home, "OLLAMA_MODELS="+home, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1",
			fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", window))
		return c
	}
	keep(t, command("serve"))
	Eventually(t, "Ollama is up", func() bool {
		response, err := http.Get("http://" + address)
		return err == nil && response.Body.Close() == nil
	})
	recipe := filepath.Join(home, "Modelfile")
	text := "FROM " + model + "\nPARAMETER num_thread 1\nTEMPLATE \"\"\"" + chatML + "\"\"\"\n"
	OK(t, os.WriteFile(recipe, []byte(text), 0o600))
	output, err := command("create", "small", "--file", recipe).CombinedOutput()
	True(t, err == nil, "ollama create: %s", output)
	return address
}
