// Package launch gets llama-server and a model, and runs the one on the other.
package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"precis/internal/chat"
	"precis/internal/process"
)

// DefaultModel calls tools, speaks many languages, takes 2.5 GB, and has plain attention in every layer,
// so that the engine can keep its cache up to any edit.
const DefaultModel = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"

// DefaultWindow keeps the default model and its cache within about 5 GB.
const DefaultWindow = 16384

// Engine is a llama-server whose life this process owns.
type Engine struct {
	Dir      string // the data folder
	Model    string // as Model takes it; empty means DefaultModel
	Window   int    // zero means DefaultWindow
	Terminal io.Writer

	port, key string
	status    atomic.Value
}

// Address chooses where the engine will listen, and the key that keeps other programs and web pages from using it.
// Call it once, before Run.
func (e *Engine) Address() (url, key string, err error) {
	if e.port, err = FreePort(); err != nil {
		return "", "", err
	}
	e.key = rand.Text()
	return "http://127.0.0.1:" + e.port, e.key, nil
}

// FreePort returns a port of the loopback address on which nothing listens.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("find a port for the engine: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port, listener.Close()
}

// Status says what the set-up is doing or why it failed. It is empty once llama-server has been started.
func (e *Engine) Status() string {
	text, _ := e.status.Load().(string)
	return text
}

// Run fetches what is missing and keeps llama-server running until ctx ends. If it must give up, Status says why.
func (e *Engine) Run(ctx context.Context) {
	report := Reporter{Terminal: e.Terminal, Status: func(text string) { e.status.Store(text) }}
	if err := e.run(ctx, report); ctx.Err() == nil {
		report.say("The engine could not be started: %s.", err)
	}
}

func (e *Engine) run(ctx context.Context, report Reporter) error {
	model, err := Model(ctx, cmp.Or(e.Model, DefaultModel), report)
	if err != nil {
		return err
	}
	server, err := Installer{Dir: filepath.Join(e.Dir, "engine"), Report: report}.Server(ctx)
	if err != nil {
		return err
	}
	const steady, mostCrashes = 30 * time.Second, 3
	log := filepath.Join(e.Dir, "engine.log")
	for crashes := 0; crashes < mostCrashes && ctx.Err() == nil; crashes++ {
		report.say("Starting llama-server with %s.", filepath.Base(model))
		report.status("")
		started := time.Now()
		if err = e.serve(ctx, server, model, log); time.Since(started) > steady {
			crashes = 0
		}
	}
	return fmt.Errorf("llama-server keeps stopping (%s); its log is %s. Check that the model is a whole GGUF, or try a smaller --model or --window",
		cmp.Or(firstError(log), fmt.Sprint(err)), log)
}

func (e *Engine) serve(ctx context.Context, server, model, log string) error {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	command := process.Command(ctx, server, "--model", model, "--host", "127.0.0.1", "--port", e.port,
		"--ctx-size", strconv.Itoa(cmp.Or(e.Window, DefaultWindow)), "--jinja")
	command.Env = append(os.Environ(), "LLAMA_API_KEY="+e.key)
	command.Stdout, command.Stderr = output, output
	return command.Run()
}

var errorLine = regexp.MustCompile(`(?im)^.*\b(error|failed)\b.*$`)

func firstError(log string) string {
	text, _ := os.ReadFile(log) // no log, no line
	return chat.Line(strings.TrimSpace(string(errorLine.Find(text))), 200)
}
