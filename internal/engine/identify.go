package engine

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/wire/anthropic"
)

// Maker says whose server an engine is. Its values are fit to show.
type Maker string

// The engines that are told apart.
const (
	LlamaServer Maker = "llama-server" // also as a router
	LlamaSwap   Maker = "llama-swap"
	Ollama      Maker = "Ollama"
	VLLM        Maker = "vLLM"
	LMStudio    Maker = "LM Studio"
	Anthropic   Maker = "Anthropic's API"
	Hosted      Maker = "an OpenAI-compatible service"
)

// Identity says what answers at an address.
type Identity struct {
	Maker Maker
	// Models are those that can chat, the loaded ones first.
	// There are none while the engine is loading, or if it wants a key that it was not given.
	Models []string
}

// Identify finds out what the engine is, and fails if what answers is none. It never loads a model.
func (c *Client) Identify(ctx context.Context) (Identity, error) {
	s, err := c.locate()
	if err != nil {
		return Identity{}, err
	}
	p, err := s.readProps(ctx)
	if r, refused := errors.AsType[*Refusal](err); refused && r.maker != "" && r.maker != Anthropic {
		return Identity{Maker: r.maker}, nil
	}
	if p.single() {
		return Identity{Maker: LlamaServer, Models: []string{p.name()}}, nil
	}
	all, err := s.catalog(ctx, p)
	if err != nil {
		return Identity{}, err
	}
	identity := Identity{Maker: all.maker}
	for model := range s.chatModels(ctx, all) {
		identity.Models = append(identity.Models, model.name)
	}
	return identity, nil
}

// refuser returns the engine that can be told from the way it says that it is loading or wants a key, or "".
// The status alone says nothing, since any web application may answer so.
func refuser(header http.Header, answer []byte) Maker {
	if strings.Contains(header.Get("WWW-Authenticate"), `realm="llama-swap"`) {
		return LlamaSwap
	}
	problem := gjson.GetBytes(answer, "error")
	if gjson.GetBytes(answer, "type").Str == "error" && anthropic.StatusOf(problem.Get("type").Str) != 0 {
		return Anthropic
	}
	switch problem.Get("type").Str + ": " + problem.Get("message").Str {
	case "unavailable_error: Loading model", "authentication_error: Invalid API Key":
		return LlamaServer
	}
	return ""
}
