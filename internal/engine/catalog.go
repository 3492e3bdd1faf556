package engine

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/wire/anthropic"
)

// catalog is the models that an engine offers. Reading it loads none, and keeps none loaded.
type catalog struct {
	maker  Maker
	models []offer
}

// offer is one model of a catalog.
type offer struct {
	name    string
	aliases []string
	loaded  bool         // or being loaded
	embeds  bool         // it makes vectors or ranks, and cannot chat
	entry   gjson.Result // what the engine's list says of it; empty for a name that is not listed
}

func (o offer) listed() bool { return o.entry.Exists() }

var (
	// embeddingName is all there is to go by where an engine does not say what a model is for.
	embeddingName = regexp.MustCompile(`(?i)embed|rerank|minilm|\b(bge|gte|e5)-`)
	// embeddingFlag makes llama-server serve vectors or ranks.
	embeddingFlag = regexp.MustCompile(`--(embeddings?|rerank|reranking)\b`)
)

// Names lists the engine's models.
func (c *Client) Names(ctx context.Context) ([]string, error) {
	s, err := c.locate()
	if err != nil {
		return nil, err
	}
	all, err := s.list(ctx)
	return all.names(), err
}

// list reads the engine's models in OpenAI's shape, with what a router adds to it. It does not tell the maker.
func (s *site) list(ctx context.Context) (catalog, error) {
	answer, err := s.rawList(ctx)
	if Rejected(err) && !refusedWith(err, http.StatusPaymentRequired) {
		return catalog{}, noEngine(err)
	}
	if err != nil {
		return catalog{}, err
	}
	list := gjson.ParseBytes(answer)
	var all catalog
	for _, entry := range list.Get("data").Array() {
		if entry.Get("id").Str != "" {
			all.models = append(all.models, newOffer(entry))
		}
	}
	if len(all.models) == 0 && list.Get("object").Str != "list" {
		return catalog{}, noEngine(errors.New("/v1/models gives no list of models"))
	}
	return all, nil
}

// rawList returns the engine's list of models as it gives it.
func (s *site) rawList(ctx context.Context) ([]byte, error) {
	const everyModel = "/v1/models?limit=1000" // Anthropic's list has pages of twenty
	if s.knownMaker() == Anthropic {
		return s.get(ctx, everyModel, nil)
	}
	answer, err := s.get(ctx, "/v1/models", nil)
	if listsAsAnthropic(gjson.ParseBytes(answer)) {
		s.noteMaker(Anthropic)
	} else if !s.noteAnthropic(err) {
		return answer, err
	}
	return s.get(ctx, everyModel, nil)
}

// Models returns the engine's list of models, in a shape that clients of either API can read.
func (c *Client) Models(ctx context.Context) ([]byte, error) {
	s, err := c.locate()
	if err != nil {
		return nil, err
	}
	list, err := s.rawList(ctx)
	if err == nil && s.knownMaker() == Anthropic {
		list = anthropic.ListForBoth(list)
	}
	return list, err
}

func newOffer(entry gjson.Result) offer {
	name := entry.Get("id").Str
	return offer{
		name:    name,
		aliases: texts(entry.Get("aliases")),
		loaded:  slices.Contains([]string{"loaded", "loading", "sleeping"}, entry.Get("status.value").Str),
		embeds:  embeddingName.MatchString(name) || embeddingFlag.MatchString(entry.Get("status.args").Raw),
		entry:   entry,
	}
}

// catalog reads the list of an engine that is no single llama-server, and tells the maker by it.
// The props are what the engine answered to /props, if anything.
func (s *site) catalog(ctx context.Context, p props) (catalog, error) {
	all, err := s.list(ctx)
	if err != nil {
		return catalog{}, err
	}
	switch owner := all.owner(); {
	case s.knownMaker() == Anthropic:
		all.maker = Anthropic
	case p.router():
		all.maker = LlamaServer
	case owner == "vllm":
		all.maker = VLLM
	case owner == "llama-swap":
		s.addSwap(ctx, &all)
	default:
		all.maker = Hosted
		s.addOllama(ctx, &all)
		if all.maker == Hosted {
			s.addStudio(ctx, &all)
		}
	}
	// A peek that was cut short must not pass for a route that the engine lacks.
	return all, context.Cause(ctx)
}

func (all catalog) owner() string {
	if len(all.models) == 0 {
		return ""
	}
	return all.models[0].entry.Get("owned_by").Str
}

func (all catalog) names() []string {
	var names []string
	for _, model := range all.models {
		names = append(names, model.name)
	}
	return names
}

// find returns the model that the engine would take a name for.
func (all catalog) find(name string) (offer, bool) {
	if name == "" {
		return offer{}, false
	}
	for _, model := range all.models {
		if model.name == name {
			return model, true
		}
	}
	for _, model := range all.models {
		if slices.Contains(model.aliases, name) {
			model.name = name // llama-swap can give an alias settings of its own
			return model, true
		}
		if all.maker == Hosted && model.name == "models/"+name { // Gemini's list
			model.name = name
			return model, true
		}
		if all.maker == Ollama && sameOllamaName(model.name, name) {
			return model, true
		}
	}
	return offer{}, false
}

// findVariant returns the model for a name such as OpenRouter's "NAME:nitro", which a service takes and does not list.
func (all catalog) findVariant(name string) (offer, bool) {
	base, _, _ := strings.Cut(name, ":")
	model, found := all.find(base)
	model.name = name
	return model, found && all.maker == Hosted
}

// chatModels yields the models that can chat: the loaded ones, then the rest, each in the catalog's order.
func (s *site) chatModels(ctx context.Context, all catalog) iter.Seq[offer] {
	loaded := slices.DeleteFunc(slices.Clone(all.models), func(model offer) bool { return !model.loaded })
	unloaded := slices.DeleteFunc(slices.Clone(all.models), func(model offer) bool { return model.loaded })
	return func(yield func(offer) bool) {
		for _, model := range slices.Concat(loaded, unloaded) {
			if !s.chats(ctx, all.maker, model) {
				continue
			}
			if !yield(model) {
				return
			}
		}
	}
}

func (s *site) chats(ctx context.Context, maker Maker, model offer) bool {
	if maker == Ollama {
		return s.ollamaChats(ctx, model)
	}
	return !model.embeds
}
