// Package lab supports tests and benchmarks with real parts: llama-server, real vocabularies and a real model.
// It fetches what is missing into a cache, and fails rather than skips when it cannot.
package lab

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"precis/internal/engine/install"
	"precis/internal/engine/startup"
	"precis/internal/platform/process"
)

var report = &startup.Tracker{Terminal: startup.Terminal{Out: os.Stderr}}

// Dir returns the cache: $PRECIS_TEST_CACHE, or a folder in the user's.
func Dir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return cmp.Or(os.Getenv("PRECIS_TEST_CACHE"), filepath.Join(cache, "precis-test"))
}

// Server returns the path of llama-server.
var Server = sync.OnceValues(func() (string, error) {
	installer := install.Installer{
		Dir: Dir(), GPU: install.CPU, Platform: install.ThisPlatform, CondaFirst: true, Tracker: report,
	}
	server, err := installer.Server(context.Background())
	return server.Path, err
})

// QuickFlags make llama-server several times faster with a tiny model on a plain CPU. Flash attention
// reads a long prompt two to three times as fast there.
var QuickFlags = []string{
	"--no-warmup", "--fit", "off", "--threads", "1",
	"--flash-attn", "on", "--cache-type-k", "f32", "--cache-type-v", "f32",
}

// Owner is a test, or a program that measures. What is started for it ends when it does.
type Owner interface{ Cleanup(func()) }

// Engine is a real llama-server that lives until its test ends.
type Engine struct {
	URL     string
	t       testing.TB
	port    string
	command *exec.Cmd
}

// Start runs llama-server on a GGUF, with any further flags, and waits until it is ready.
func Start(t testing.TB, model string, window int, flags ...string) *Engine {
	t.Helper()
	Heavy(t, "an engine")
	e := &Engine{t: t, port: Must(install.FreePort())(t)}
	e.URL = "http://127.0.0.1:" + e.port
	t.Cleanup(e.Kill)
	e.Restart(model, window, flags...)
	return e
}

// StartTiny runs llama-server on a family's untrained model.
func StartTiny(t testing.TB, family string, window int, flags ...string) *Engine {
	t.Helper()
	return Start(t, Model(t, family), window, flags...)
}

// Restart kills the engine and starts it again at the same address. Without a model, the flags must name one.
func (e *Engine) Restart(model string, window int, flags ...string) {
	e.t.Helper()
	e.Kill()
	arguments := append([]string{"--port", e.port}, QuickFlags...)
	if model != "" {
		arguments = append(arguments, "--model", model)
	}
	if window > 0 {
		arguments = append(arguments, "--ctx-size", strconv.Itoa(window))
	}
	e.command = process.Command(context.Background(), Must(Server())(e.t), append(arguments, flags...)...)
	if err := e.command.Start(); err != nil {
		e.t.Fatal(err)
	}
	Eventually(e.t, "llama-server is ready", func() bool {
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(e.URL + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// Kill ends the engine at once.
func (e *Engine) Kill() {
	if e.command != nil {
		process.End(e.command)
		_ = e.command.Wait() // it was killed
		e.command = nil
	}
}
