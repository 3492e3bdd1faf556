package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"precis/internal/engine"
	"precis/internal/platform/process"
)

// healthInterval is how often a loading engine is asked whether it is ready.
const healthInterval = 50 * time.Millisecond

// invocation is how llama-server is to be run.
type invocation struct {
	program, log     string
	flags, variables []string
}

// start runs llama-server on a free port until ctx ends, and returns once it is ready.
// The returned context ends when the process exits, and its cause is the exit error.
func start(ctx context.Context, run invocation) (address engine.Address, running context.Context, err error) {
	port, err := FreePort()
	if err != nil {
		return address, nil, err
	}
	log, err := os.OpenFile(run.log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return address, nil, err
	}
	defer func() { _ = log.Close() }() // the process has its own descriptor

	// The key keeps other programs and web pages from using the engine.
	address = engine.Address{URL: "http://127.0.0.1:" + port, Key: rand.Text()}
	command := process.Command(ctx, run.program, append(run.flags, "--host", "127.0.0.1", "--port", port)...)
	command.Env = run.variables
	command.Env = append(command.Env, "LLAMA_API_KEY="+address.Key)
	command.Stdout = log
	command.Stderr = log
	if err := command.Start(); err != nil {
		return address, nil, err
	}
	process.Tie(command)
	running, stopped := context.WithCancelCause(context.WithoutCancel(ctx)) // only the exit cancels it
	go func() {
		exit := command.Wait()
		process.End(command)
		stopped(cmp.Or(exit, errors.New("it ended")))
	}()
	if !waitHealthy(running, address.URL) {
		return address, nil, context.Cause(running)
	}
	return address, running, nil
}

// waitHealthy waits until the engine at url is ready, and reports false if ctx ends first.
func waitHealthy(ctx context.Context, url string) bool {
	ticks := time.NewTicker(healthInterval)
	defer ticks.Stop()
	for !healthy(ctx, url) {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func healthy(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/health", nil)
	if err != nil {
		return false
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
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
