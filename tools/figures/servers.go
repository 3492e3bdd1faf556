package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/engine"
	"precis/internal/engine/install"
	"precis/internal/lab"
	"precis/internal/platform/process"
)

const (
	pollPeriod   = 100 * time.Millisecond
	longestStart = 10 * time.Minute // a large model on a slow disk
)

// freeAddress returns the URL and the port for a server on this machine.
func freeAddress() (url, port string, err error) {
	port, err = install.FreePort()
	return "http://127.0.0.1:" + port, port, err
}

// serve runs a command until scope ends, with its output in a log. It returns once the URL health answers.
func serve(ctx context.Context, scope *cleanups, command *exec.Cmd, log, health string) error {
	if err := os.MkdirAll(filepath.Dir(log), 0o755); err != nil {
		return err
	}
	output, err := os.Create(log)
	if err != nil {
		return err
	}
	command.Stdout = output
	command.Stderr = output
	if err := errors.Join(command.Start(), output.Close()); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // its log says more than its status
		close(ended)
	}()
	scope.Cleanup(func() {
		process.End(command)
		<-ended
	})
	ctx, cancel := context.WithTimeout(ctx, longestStart)
	defer cancel()
	for {
		if _, err := send(ctx, http.MethodGet, health, nil, nil); err == nil {
			return nil
		}
		select {
		case <-time.After(pollPeriod):
			continue
		case <-ended:
		case <-ctx.Done():
		}
		return fmt.Errorf("%s did not start; see %s", filepath.Base(command.Path), log)
	}
}

// engineCommand returns llama-server's path, and the flags that the user gave it.
func (s *setup) engineCommand() (program string, flags []string, err error) {
	given := strings.Fields(s.llamaServer)
	if len(given) == 0 {
		program, err = lab.Server()
		return program, nil, err
	}
	if program, err = exec.LookPath(given[0]); err != nil {
		return "", nil, fmt.Errorf("--llama-server: %w", err)
	}
	program, err = filepath.Abs(program)
	return program, given[1:], err
}

// startEngine runs llama-server on a model, and returns its URL.
func (s *setup) startEngine(
	ctx context.Context, scope *cleanups, model string, window int, flags ...string,
) (string, error) {
	program, given, err := s.engineCommand()
	if err != nil {
		return "", err
	}
	url, port, err := freeAddress()
	if err != nil {
		return "", err
	}
	ours := []string{"--model", model, "--ctx-size", strconv.Itoa(window), "--parallel", "1", "--jinja", "--port", port}
	command := process.Command(ctx, program, slices.Concat(flags, given, ours)...)
	return url, serve(ctx, scope, command, filepath.Join(s.out, "engine.log"), url+"/health")
}

// realModel is the model whose answers are judged.
type realModel struct {
	client *engine.Client
	name   string
	window int
	causes []any // all that its replies depend on, besides the request
}

// startModel starts the model of --model, or finds that of --engine, which has a window of its own.
func (s *setup) startModel(ctx context.Context, scope *cleanups, window int) (m realModel, err error) {
	url := strings.TrimSuffix(strings.TrimRight(s.engine, "/"), "/v1")
	if s.model != "" {
		if url, err = s.startEngine(ctx, scope, s.model, window); err != nil {
			return m, err
		}
	} else if !strings.Contains(url, "://") {
		url = "http://" + url
	}
	m.client = &engine.Client{URL: url}
	props, err := send(ctx, http.MethodGet, url+"/props", nil, nil)
	if err != nil {
		return m, fmt.Errorf("no llama-server answers at %s: %w", url, err)
	}
	path := props.Get("model_path").Str
	weights, err := digestOfFile(path)
	if err != nil { // it is on another machine, so its name and its size must do
		listed, _ := send(ctx, http.MethodGet, url+"/v1/models", nil, nil)
		weights = digest([]byte(path + listed.Get("data.0.meta").Raw))
	}
	version := props.Get("build_info").Str
	defaults := props.Get("default_generation_settings")
	m.name = fmt.Sprintf("%s (%s) on llama.cpp %s", filepath.Base(path), weights[:shortDigest], version)
	m.window = int(defaults.Get("n_ctx").Int())
	m.causes = []any{weights, version, props.Get("chat_template").Str, defaults.Raw, s.llamaServer}
	return m, nil
}
