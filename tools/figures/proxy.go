package main

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/platform/process"
)

// precisCommand returns the measured program with none of the user's own settings but those of --with.
func (s *setup) precisCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	noSettings := filepath.Join(s.scratch, "config")
	if err := os.WriteFile(noSettings, nil, 0o600); err != nil {
		return nil, err
	}
	server, _, err := s.engineCommand()
	if err != nil {
		return nil, err
	}
	args = slices.Concat(args, []string{"--config", noSettings}, strings.Fields(s.with))
	command := process.Command(ctx, s.build.path, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PRECIS_")
	})
	// Its embedder runs on our llama-server, and need not fetch another for each new data folder.
	command.Env = append(command.Env, "PATH="+filepath.Dir(server)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command, nil
}

// proxy is a running Précis.
type proxy struct {
	url, log string
	warned   int // warnings of its log that have been passed on
}

// startProxy runs Précis before an engine, with its conversations in the folder data.
func (s *setup) startProxy(ctx context.Context, scope *cleanups, engine, data string, flags ...string) (*proxy, error) {
	url, _, err := freeAddress()
	if err != nil {
		return nil, err
	}
	flags = append(flags, "--engine", engine, "--listen", strings.TrimPrefix(url, "http://"), "--data", data)
	command, err := s.precisCommand(ctx, flags...)
	if err != nil {
		return nil, err
	}
	p := &proxy{url: url, log: filepath.Join(s.out, "precis.log")}
	return p, serve(ctx, scope, command, p.log, url+"/healthz")
}

var nothingPending = regexp.MustCompile(`(?m)^precis_embeddings_pending 0$`)

// settle waits until every passage has its vector, as it would in a conversation that grew over months.
func (p *proxy) settle(ctx context.Context) error {
	for {
		time.Sleep(pollPeriod)
		metrics, err := exchange(ctx, http.MethodGet, p.url+"/metrics", nil, nil)
		if err != nil || nothingPending.Match(metrics) {
			return err
		}
	}
}

var warning = regexp.MustCompile(`level=(?:WARN|ERROR) msg=("[^"]*"|\S+)`)

// warnings returns those that Précis has logged since the last call, such as that its embedder is down.
func (p *proxy) warnings() (fresh []string) {
	log, _ := os.ReadFile(p.log) // a log that is gone has none
	all := warning.FindAllSubmatch(log, -1)
	for _, found := range all[min(p.warned, len(all)):] {
		fresh = append(fresh, string(found[1]))
	}
	p.warned = len(all)
	return fresh
}

// warn names what Précis warned of, since the figure may be the worse for it.
func (r *report) warn(warnings []string) {
	times := map[string]int{}
	for _, text := range warnings {
		times[text]++
	}
	for _, text := range warnings {
		if n := times[text]; n > 0 {
			r.printf("**Précis gave %s:** %s.\n", chat.Plural(n, "warning"), text)
			delete(times, text)
		}
	}
}
