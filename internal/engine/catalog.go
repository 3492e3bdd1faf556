package engine

import (
	"context"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// catalog is the models that an engine offers. Reading it loads none, and keeps none loaded.
type catalog struct {
	maker  Maker
	models []offer
}

// offer is one model of a catalog.
type offer struct {
	name   string
	loaded bool         // or being loaded
	embeds bool         // it makes vectors or ranks, and cannot chat
	entry  gjson.Result // what the engine's list says of it
}

var (
	// embeddingName is all there is to go by where an engine does not say what a model is for.
	embeddingName = regexp.MustCompile(`(?i)embed|rerank|minilm|\b(bge|gte|e5)-`)
	// embeddingFlag makes llama-server serve vectors or ranks.
	embeddingFlag = regexp.MustCompile(`--(embeddings?|rerank|reranking)\b`)
)

// catalog reads the engine's list of models, and tells the engine by it.
func (c *Client) catalog(ctx context.Context) (catalog, error) {
	answer, err := c.Get(ctx, "/v1/models", nil)
	if Rejected(err) {
		return catalog{}, notLlama(err)
	}
	if err != nil {
		return catalog{}, err
	}
	list := gjson.ParseBytes(answer)
	all := catalog{maker: Hosted, models: offers(list)}
	if len(all.models) == 0 && list.Get("object").Str != "list" {
		return catalog{}, notLlama(errors.New("/v1/models gives no list of models"))
	}
	switch list.Get("data.0.owned_by").Str {
	case "llamacpp":
		all.maker = LlamaServer
	case "vllm":
		all.maker = VLLM
	case "llama-swap":
		c.addSwap(ctx, &all)
	default:
		if !c.addOllama(ctx, &all) {
			c.addStudio(ctx, &all)
		}
	}
	return all, nil
}

// offers reads a list in OpenAI's shape, with what a router adds to it.
func offers(list gjson.Result) (models []offer) {
	for _, entry := range list.Get("data").Array() {
		name := entry.Get("id").Str
		if name == "" {
			continue
		}
		models = append(models, offer{
			name:   name,
			loaded: slices.Contains([]string{"loaded", "loading", "sleeping"}, entry.Get("status.value").Str),
			embeds: embeddingName.MatchString(name) || embeddingFlag.MatchString(entry.Get("status.args").Raw),
			entry:  entry,
		})
	}
	return models
}

// addSwap adds what llama-swap runs. Its older versions do not say so in their list.
func (c *Client) addSwap(ctx context.Context, all *catalog) {
	all.maker = LlamaSwap
	running := c.peek(ctx, "/running", nil).Get("running")
	for i := range all.models {
		model := &all.models[i]
		process := member(running, "model", model.name)
		model.loaded = slices.Contains([]string{"ready", "starting"}, process.Get("state").Str)
		model.embeds = model.embeds || embeddingFlag.MatchString(process.Get("cmd").Str)
	}
}

// addOllama adds what Ollama has loaded, and reports whether the engine is Ollama.
// Its /api/version would not tell, since other servers have one too.
func (c *Client) addOllama(ctx context.Context, all *catalog) bool {
	running := c.peek(ctx, "/api/ps", nil).Get("models")
	if !running.IsArray() {
		return false
	}
	all.maker = Ollama
	for i := range all.models {
		all.models[i].loaded = member(running, "name", all.models[i].name).Exists()
	}
	return true
}

// addStudio adds what LM Studio's own list says, if the engine has one.
func (c *Client) addStudio(ctx context.Context, all *catalog) {
	list := c.peek(ctx, "/api/v0/models", nil).Get("data")
	for i := range all.models {
		model := &all.models[i]
		entry := member(list, "id", model.name)
		if !entry.Get("max_context_length").Exists() {
			continue
		}
		all.maker = LMStudio
		model.entry = entry
		model.loaded = entry.Get("state").Str == "loaded"
		model.embeds = entry.Get("type").Str == "embeddings"
	}
}

// chatModels yields the models that can chat: the loaded ones, then the rest, each in the engine's order.
func (c *Client) chatModels(ctx context.Context, all catalog) iter.Seq[offer] {
	return func(yield func(offer) bool) {
		for _, loaded := range []bool{true, false} {
			for _, model := range all.models {
				if model.loaded != loaded || !c.chats(ctx, all.maker, model) {
					continue
				}
				if !yield(model) {
					return
				}
			}
		}
	}
}

// chats reports whether a model can chat. Ollama says so only for one model at a time.
func (c *Client) chats(ctx context.Context, maker Maker, model offer) bool {
	if maker == Ollama {
		can := c.peek(ctx, "/api/show", encode(Options{"model": model.name})).Get("capabilities")
		if can.IsArray() {
			return strings.Contains(can.Raw, `"completion"`)
		}
	}
	return !model.embeds
}
