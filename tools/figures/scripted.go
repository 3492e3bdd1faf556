package main

import (
	"context"
	"errors"
	"os"

	"precis/internal/engine"
	"precis/internal/lab"
)

const (
	// stepTokens is the limit of every reply that we ask for. By it a script tells our requests from Précis's own.
	stepTokens = 331
	// fillerTokens is about the size of the filler, and of a usual summary.
	fillerTokens = 300

	scriptedFamily = "qwen3"
	scriptedNote   = "The engine is llama-server with the Qwen3 vocabulary and template. Every summary is a filler."
)

// filler stands for whatever Précis asks the model to write. It says nothing, and so is no help.
var filler = lab.Seed(1).Prose(240)

// scripted is Précis before a real engine whose words we choose. Both are new, so nothing is cached.
type scripted struct {
	*proxy
	script *lab.Script
	engine *engine.Client
}

func (s *setup) startScripted(ctx context.Context, scope *cleanups, window int, flags ...string) (*scripted, error) {
	model, err := lab.Tiny(scriptedFamily)
	if err != nil {
		return nil, err
	}
	url, err := s.startEngine(ctx, scope, model, window, lab.QuickFlags...)
	if err != nil {
		return nil, err
	}
	script := lab.NewScript(scope, &lab.Engine{URL: url})
	script.Thorough = true
	p, err := s.startFreshProxy(ctx, scope, script.URL, flags...)
	return &scripted{proxy: p, script: script, engine: &engine.Client{URL: url}}, err
}

func (s *setup) startFreshProxy(ctx context.Context, scope *cleanups, engine string, flags ...string) (*proxy, error) {
	data, err := os.MkdirTemp(s.scratch, "data-")
	if err != nil {
		return nil, err
	}
	return s.startProxy(ctx, scope, engine, data, flags...)
}

// scriptedCauses returns what every result from a script depends on.
func (s *setup) scriptedCauses() ([]any, error) {
	program, flags, err := s.engineCommand()
	if err != nil {
		return nil, err
	}
	server, err := digestOfFile(program)
	return []any{s.product(), s.build.tool, program, flags, server}, err
}

func isOurs(r lab.Request) bool { return r.Body["max_tokens"] == float64(stepTokens) }

var errNotPassedOn = errors.New("the request did not reach the model as it was sent")

// ask sends a request through the proxy, and has the model give that reply. It returns what the engine got.
func (s *scripted) ask(ctx context.Context, request object, reply lab.Reply) (lab.Request, error) {
	s.script.Answer(func(r lab.Request) lab.Reply {
		if isOurs(r) {
			return reply
		}
		return lab.Reply{Text: filler}
	})
	before := len(s.script.Requests(isOurs))
	if _, err := complete(ctx, s.url, request); err != nil {
		return lab.Request{}, err
	}
	got := s.script.Requests(isOurs)[before:]
	if len(got) == 0 {
		return lab.Request{}, errNotPassedOn
	}
	return got[len(got)-1], nil
}
