package engine

import (
	"context"
	"errors"

	"precis/internal/chat"
	"precis/internal/engine/anthropic"
	"precis/internal/engine/backend"
	"precis/internal/engine/llamacpp"
	"precis/internal/engine/llamaswap"
	"precis/internal/engine/ollama"
	"precis/internal/engine/openai"
)

// This is the only file that names the kinds of engine. A new kind is a package that implements backend.Backend,
// a field of candidates, and a case in detectByCatalog.

// candidates are the backends that an endpoint may turn out to need.
type candidates struct {
	llama     *llamacpp.Server
	llamaSwap llamaswap.Server
	ollama    ollama.Server
	lmStudio  openai.LMStudio
	vllm      *openai.Server
	hosted    openai.Hosted
	anthropic *anthropic.Service
}

func newCandidates(config backend.Config) candidates {
	return candidates{
		llama:     llamacpp.New(config),
		llamaSwap: llamaswap.New(config),
		ollama:    ollama.New(config),
		lmStudio:  openai.NewLMStudio(config),
		vllm:      openai.NewVLLM(config),
		hosted:    openai.NewHosted(config),
		anthropic: anthropic.New(config),
	}
}

// defaultBackend serves until the engine has been detected.
func (e *endpoint) defaultBackend() backend.Backend { return e.llama }

// detectByURL returns the backend that the address alone implies, or nil.
func (e *endpoint) detectByURL() backend.Backend {
	if anthropic.DetectURL(e.URL) {
		return e.anthropic
	}
	return nil
}

// detect finds out which kind of engine answers, makes its backend the endpoint's, and reads its catalog. It loads no
// model. It is repeated often, since another program may take over a local port, but never after Anthropic's API.
func (e *endpoint) detect(ctx context.Context) (backend.Backend, backend.Catalog, error) {
	if e.backend() == e.anthropic {
		return e.anthropic, e.anthropic.Catalog(ctx), nil
	}
	var props llamacpp.Props
	switch err := e.backend().Conn().FetchJSON(ctx, "/props", nil, &props); {
	case anthropic.DetectError(err):
		e.use(e.anthropic)
		return e.detect(ctx)
	case err != nil && chat.Explain(err).Code != chat.CodeEngine: // with that code, it is up and has no such route
		return nil, backend.Catalog{}, err
	case err == nil && props.IsSingle():
		single, all := e.llama.Single(props)
		e.use(single)
		return single, all, nil
	}
	list, err := e.backend().ListModels(ctx)
	e.switchByList(list, err)
	if e.backend() == e.anthropic { // a detection that runs beside this one may have found that too
		return e.detect(ctx)
	}
	all, err := backend.ParseCatalog(list, err)
	if err != nil {
		return nil, backend.Catalog{}, err
	}
	b := e.detectByCatalog(ctx, props, &all)
	if err := context.Cause(ctx); err != nil { // a cancelled request must not pass for a route that the engine lacks
		return nil, backend.Catalog{}, err
	}
	e.use(b)
	return b, all, nil
}

// detectByCatalog tells apart the engines that list their models as OpenAI does. The backend completes the catalog.
func (e *endpoint) detectByCatalog(ctx context.Context, props llamacpp.Props, all *backend.Catalog) backend.Backend {
	switch {
	case props.IsRouter():
		return e.llama
	case openai.IsVLLM(*all):
		return e.vllm
	case e.llamaSwap.Detect(ctx, all):
		return e.llamaSwap
	case e.ollama.Detect(ctx, all):
		return e.ollama
	case e.lmStudio.Detect(ctx, all):
		return e.lmStudio
	}
	e.hosted.Annotate(all)
	return e.hosted
}

// switchByList changes the backend if the result of ListModels shows that it is the wrong one.
func (e *endpoint) switchByList(list []byte, err error) {
	if anthropic.DetectList(list) || anthropic.DetectError(err) {
		e.use(e.anthropic)
	}
}

// Identity says what answers at an address.
type Identity struct {
	Provider Provider
	// Daemon says that it runs in the background of many machines, so finding it running shows no wish to use it.
	Daemon bool
	// Models are those that can chat, the loaded ones first.
	// There are none while the engine is loading, or if it wants a key that it was not given.
	Models []string
}

// Identify finds out which kind of engine answers, and fails if it is none. It never loads a model.
func (c *Client) Identify(ctx context.Context) (Identity, error) {
	e, err := c.locate()
	if err != nil {
		return Identity{}, err
	}
	b, all, err := e.detect(ctx)
	switch apiErr, isAPI := errors.AsType[*APIError](err); {
	case isAPI && llamaswap.Sent(apiErr):
		return Identity{Provider: llamaswap.Provider}, nil
	case isAPI && llamacpp.Sent(apiErr):
		return Identity{Provider: llamacpp.Provider}, nil
	case err != nil:
		return Identity{}, err
	case all.Err != nil:
		return Identity{}, all.Err
	}
	identity := Identity{Provider: b.Traits().Provider, Daemon: b.Traits().Daemon}
	for model := range all.ChatModels(ctx) {
		identity.Models = append(identity.Models, model.Name)
	}
	return identity, nil
}
