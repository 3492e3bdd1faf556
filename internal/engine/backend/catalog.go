package backend

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Catalog is the models that an engine offers. Reading it neither loads a model nor keeps one loaded.
type Catalog struct {
	Models []Listing
	// Version, for an engine with one model, changes when that model or its window does.
	Version string
	// Err says why the list could not be read, for a service that may work without one.
	Err error

	// The backend sets those of these rules that apply to its engine.
	ServesUnlisted bool                                // it may serve a model that it does not list
	SameName       func(listed, name string) bool      // it takes name for the listed one
	CanChat        func(context.Context, Listing) bool // overrides Listing.Embeds
}

// Listing is one model of a catalog.
type Listing struct {
	Name    string
	Aliases []string
	Loaded  bool         // or being loaded
	Embeds  bool         // it is an embedding or reranking model, and cannot chat
	Entry   gjson.Result // its JSON in the engine's list; empty for a name that is not listed
}

// Listed reports whether the engine lists the model.
func (l Listing) Listed() bool { return l.Entry.Exists() }

// Window returns the window that the entry gives, or 0.
func (l Listing) Window() int {
	for _, field := range []string{
		"max_model_len",  // vLLM
		"context_length", // OpenRouter and llama-swap
		"context_window", // Groq
	} {
		if window := l.Entry.Get(field).Int(); window != 0 {
			return int(window)
		}
	}
	return 0
}

var (
	// embeddingName is the only hint where an engine does not say what a model is for.
	embeddingName = regexp.MustCompile(`(?i)embed|rerank|minilm|\b(bge|gte|e5)-`)
	// EmbeddingFlag matches the command line of a llama-server that embeds or reranks.
	EmbeddingFlag = regexp.MustCompile(`--(embeddings?|rerank|reranking)\b`)
)

// ParseCatalog reads the result of GET /v1/models, including the fields that llama-server's router adds.
func ParseCatalog(answer []byte, err error) (Catalog, error) {
	if IsRejection(err) && StatusOf(err) != http.StatusPaymentRequired {
		return Catalog{}, NotAnEngine(err)
	}
	if err != nil {
		return Catalog{}, err
	}
	list := gjson.ParseBytes(answer)
	var all Catalog
	for _, entry := range list.Get("data").Array() {
		if name := entry.Get("id").Str; name != "" {
			all.Models = append(all.Models, Listing{
				Name:    name,
				Aliases: Strings(entry.Get("aliases")),
				Loaded:  slices.Contains([]string{"loaded", "loading", "sleeping"}, entry.Get("status.value").Str),
				Embeds:  embeddingName.MatchString(name) || EmbeddingFlag.MatchString(entry.Get("status.args").Raw),
				Entry:   entry,
			})
		}
	}
	if len(all.Models) == 0 && list.Get("object").Str != "list" {
		return Catalog{}, NotAnEngine(errors.New("/v1/models gives no list of models"))
	}
	return all, nil
}

// OwnedBy returns the owned_by of the first model, where some engines put their own name.
func (all Catalog) OwnedBy() string {
	if len(all.Models) == 0 {
		return ""
	}
	return all.Models[0].Entry.Get("owned_by").Str
}

// Names returns the models' names, in the engine's order.
func (all Catalog) Names() []string {
	var names []string
	for _, model := range all.Models {
		names = append(names, model.Name)
	}
	return names
}

// Find returns the model that the engine would use for a name.
func (all Catalog) Find(name string) (Listing, bool) {
	if name == "" {
		return Listing{}, false
	}
	for _, model := range all.Models {
		if model.Name == name {
			return model, true
		}
	}
	for _, model := range all.Models {
		if slices.Contains(model.Aliases, name) {
			model.Name = name // llama-swap can give an alias settings of its own
			return model, true
		}
		if all.SameName != nil && all.SameName(model.Name, name) {
			return model, true
		}
	}
	return Listing{}, false
}

// ChatModels yields the models that can chat: the loaded ones, then the rest, each in the catalog's order.
func (all Catalog) ChatModels(ctx context.Context) iter.Seq[Listing] {
	loaded := slices.DeleteFunc(slices.Clone(all.Models), func(model Listing) bool { return !model.Loaded })
	unloaded := slices.DeleteFunc(slices.Clone(all.Models), func(model Listing) bool { return model.Loaded })
	return func(yield func(Listing) bool) {
		for _, model := range slices.Concat(loaded, unloaded) {
			chats := !model.Embeds
			if all.CanChat != nil {
				chats = all.CanChat(ctx, model)
			}
			if chats && !yield(model) {
				return
			}
		}
	}
}

// NotFound returns the error for a model that the user named with --model and the engine does not have.
func (all Catalog) NotFound(name string) error {
	return chat.Errorf(chat.CodeNotReady, "%s Give the engine that model, or change --model.", all.Lacks(name))
}

// Lacks returns two sentences: that the engine has no such model, and which it has.
func (all Catalog) Lacks(name string) string {
	const maxShown = 12 // a service may list hundreds
	names := all.Names()
	has := strings.Join(names[:min(len(names), maxShown)], ", ")
	switch more := len(names) - maxShown; {
	case len(names) == 0:
		has = "none"
	case more > 0:
		has += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("The engine has no model %q. It has %s.", chat.Line(name, maxQuote), has)
}

// FindObject returns the first object in a JSON array whose key has the given value.
func FindObject(array gjson.Result, key, value string) gjson.Result {
	for _, object := range array.Array() {
		if object.Get(key).Str == value {
			return object
		}
	}
	return gjson.Result{}
}

// Strings returns the strings in a JSON array.
func Strings(array gjson.Result) []string {
	var all []string
	for _, one := range array.Array() {
		all = append(all, one.Str)
	}
	return all
}
