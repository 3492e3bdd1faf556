package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// agentServer is the Précis that a launched agent talks to: one that was already running, or one started in this
// process.
type agentServer struct {
	options  *serveOptions
	token    string
	terminal io.Writer

	stop  func() // nil unless the server runs in this process
	ended chan error

	mu  sync.Mutex
	log *os.File // gets the server's log once the agent owns the terminal
}

// servedModel describes the model behind a server.
type servedModel struct {
	name       string
	window     int
	clientKeys bool // the server forwards a client's own key
}

func (b *agentServer) url() string {
	host, port, _ := net.SplitHostPort(b.options.access.listen) // probe or the server reports an invalid address
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// waitReady polls the server until its engine can answer, and starts a server if none is listening.
func (b *agentServer) waitReady(ctx context.Context) (servedModel, error) {
	const pollInterval = 200 * time.Millisecond
	lastReason := ""
	for {
		model, err := b.probe(ctx)
		_, notListening := errors.AsType[*net.OpError](err)
		waiting, isNotReady := errors.AsType[notReadyError](err)
		switch {
		case err == nil && b.stop == nil:
			b.printf("using the Précis that is running at %s, with its own engine and flags.", b.url())
			return model, nil
		case err == nil:
			return model, b.logToFile()
		case notListening && b.stop == nil:
			b.start(ctx)
		case isNotReady && !b.showsProgress() && string(waiting) != lastReason:
			lastReason = string(waiting)
			b.printf("waiting for the engine %s. %s", b.engineDescription(), lastReason)
		case !notListening && !isNotReady:
			return model, err
		}
		select {
		case err := <-b.ended:
			b.stop = nil
			return model, err
		case <-ctx.Done():
			return model, errors.New("stopped before the model was ready")
		case <-time.After(pollInterval):
		}
	}
}

// showsProgress reports whether the server runs in this process and starts its own engine. It then prints the
// engine's progress itself.
func (b *agentServer) showsProgress() bool { return b.stop != nil && !b.options.engine.isGiven() }

func (b *agentServer) engineDescription() string {
	if b.stop == nil {
		return "of " + b.url()
	}
	return "that --engine names"
}

func (b *agentServer) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(b.terminal, "precis: "+format+"\n", args...) // a failed write cannot be reported
}

// notReadyError is the server's reason why its engine cannot answer yet.
type notReadyError string

func (n notReadyError) Error() string { return string(n) }

// probe asks the server to count one word. That stores nothing, and the response's headers describe the model.
func (b *agentServer) probe(ctx context.Context) (servedModel, error) {
	const probeBody = `{"messages":[{"role":"user","content":"Hello"}]}`
	const maxErrorBytes = 4096 // bytes
	address := b.url() + "/v1/messages/count_tokens"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(probeBody))
	if err != nil {
		return servedModel{}, fmt.Errorf("--listen is %q; give a host and a port", b.options.access.listen)
	}
	request.Header.Set("Authorization", "Bearer "+b.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return servedModel{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // without a body, the status decides
	reason := gjson.GetBytes(body, "error.message").Str
	window, _ := strconv.Atoi(response.Header.Get("Precis-Window"))
	switch {
	case window > 0:
		clientKeys := response.Header.Get("Precis-Client-Keys") != ""
		return servedModel{name: response.Header.Get("Precis-Model"), window: window, clientKeys: clientKeys}, nil
	case response.StatusCode == http.StatusUnauthorized && strings.Contains(reason, "--engine-key"):
		return servedModel{}, errors.New(reason + " To use the agent's own key or login, give --client-keys.")
	case response.StatusCode == http.StatusUnauthorized:
		return servedModel{}, fmt.Errorf("the server at %s wants its token; set PRECIS_TOKEN", b.url())
	case response.StatusCode == http.StatusServiceUnavailable && reason != "":
		return servedModel{}, notReadyError(reason)
	case reason != "":
		return servedModel{}, fmt.Errorf("the server at %s cannot answer: %s", b.url(), reason)
	}
	return servedModel{}, fmt.Errorf("what answers at %s is no Précis, or an older one; "+
		"stop it, or choose another port with --listen", b.url())
}

// start runs a server until close is called. It gets no standard input, which belongs to the agent.
func (b *agentServer) start(ctx context.Context) {
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	b.ended = make(chan error, 1)
	go func() { b.ended <- b.options.run(ctx, streams{out: io.Discard, err: b}) }()
}

// Write receives the log of a server that runs in this process.
func (b *agentServer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.log != nil {
		return b.log.Write(line)
	}
	return b.terminal.Write(line)
}

func (b *agentServer) logToFile() (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := os.MkdirAll(b.options.data.dir, 0o700); err != nil {
		return err
	}
	b.log, err = os.OpenFile(filepath.Join(b.options.data.dir, "launch.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return err
}

func (b *agentServer) close() {
	if b.stop != nil {
		b.stop()
		if err := <-b.ended; err != nil {
			b.printf("%v", err)
		}
	}
	if b.log != nil {
		_ = b.log.Close() // it is unbuffered
	}
}
