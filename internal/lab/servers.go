package lab

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"precis/internal/launch"
	"precis/internal/process"
)

// installed returns the path of a program: from PATH, else from the usual places, else from conda-forge.
func installed(t testing.TB, program, spec string, usual ...string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	for _, pattern := range usual {
		if found, _ := filepath.Glob(pattern); found != nil {
			return found[len(found)-1]
		}
	}
	path := filepath.Join(Dir(), program, "bin", program)
	if _, err := os.Stat(path); err != nil {
		output, err := exec.Command(need(t, "micromamba"), "create", "--yes", "--quiet", "--prefix", filepath.Join(Dir(), program), "--override-channels", "--channel", "conda-forge", spec).CombinedOutput()
		True(t, err == nil, "install %s: %s", program, output)
	}
	return path
}

func keep(t testing.TB, command *exec.Cmd) {
	OK(t, command.Start())
	t.Cleanup(func() {
		process.End(command)
		_ = command.Wait() // it was killed
	})
}

// StartOllama runs a real Ollama with one model, made of a GGUF, and returns its address.
func StartOllama(t testing.TB, model string, window int) string {
	program, home, address := installed(t, "ollama", "ollama=*=cpu*"), t.TempDir(), "127.0.0.1:"+Must(launch.FreePort())(t)
	ollama := func(args ...string) *exec.Cmd {
		command := process.Command(context.Background(), program, args...)
		command.Env = append(os.Environ(), "HOME="+home, "OLLAMA_MODELS="+home, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1", fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", window))
		return command
	}
	keep(t, ollama("serve"))
	Eventually(t, "Ollama is up", func() bool {
		response, err := http.Get("http://" + address)
		return err == nil && response.Body.Close() == nil
	})
	recipe := filepath.Join(home, "Modelfile")
	const template = `"""{{range .Messages}}<|im_start|>{{.Role}}` + "\n{{.Content}}<|im_end|>\n{{end}}<|im_start|>assistant\n" + `"""`
	OK(t, os.WriteFile(recipe, []byte("FROM "+model+"\nPARAMETER num_thread 1\nTEMPLATE "+template+"\n"), 0o600))
	output, err := ollama("create", "small", "--file", recipe).CombinedOutput()
	True(t, err == nil, "ollama create: %s", output)
	return address
}
