// Package backend defines the interface that every kind of engine implements, and has the parts that the
// implementations share: the HTTP connection, errors, the catalog of models and the estimate of tokens.
//
// The implementations are the packages beside this one. Everything else goes through engine.Client.
package backend

import (
	"context"

	"precis/internal/chat"
)

// Backend is one kind of engine at one address. It knows that engine's API, and nothing of queueing or retries, which
// engine.Client does for all. Implementations embed Base, and must be safe for concurrent use.
//
// Where a method takes a Description, it is the one that Describe last gave for that model, or has only the name.
type Backend interface {
	Traits() Traits
	Conn() *Conn

	// ListModels returns the answer to GET /v1/models, in OpenAI's format.
	ListModels(ctx context.Context) ([]byte, error)
	// Choose returns the model to use for a wanted name, which may be empty or made up. It loads none.
	Choose(ctx context.Context, all Catalog, wanted string) (Listing, error)
	// Describe returns a chosen model's window, template and abilities. It may load the model.
	Describe(ctx context.Context, all Catalog, model Listing) (Description, error)

	// Count returns the tokens in a request's prompt, without its media. It is an estimate if the model is Estimated.
	Count(ctx context.Context, model Description, r Request) (int, error)
	// CountText is Count for a text alone.
	CountText(ctx context.Context, model Description, text string) (int, error)

	// Send makes one attempt at a call, and returns the reply. With an error, it returns what had arrived.
	Send(ctx context.Context, x *Exchange) (chat.Message, error)
	// Adapt learns from the error of the last Send, and reports whether the next would send something else.
	// It makes each change only once for an exchange, so a loop over the two ends.
	Adapt(x *Exchange, err *APIError) bool
	// Ignored names the options of r that are not sent or have no effect, and parts of options as "option.member".
	// It sends no request. The names may repeat.
	Ignored(model Description, r Request) []string
}

// Provider is the name of a kind of engine, as users see it. Only its own package may branch on it.
type Provider string

// Traits are the fixed facts about a kind of engine that code outside its package may ask for.
type Traits struct {
	Provider Provider
	// LoadsModels says that Describe may load or wake a model, so a health check must not call it.
	LoadsModels bool
	// AlwaysPoll says that a health check asks the engine even when a description of its model is cached.
	AlwaysPoll bool
	// Daemon says that it runs in the background of many machines, so finding it running shows no wish to use it.
	Daemon bool
}

// The interfaces below are optional capabilities of a Backend.

// Renderer is a backend that shows the prompt which its chat template makes.
type Renderer interface {
	// Render returns r's prompt, without its media.
	Render(ctx context.Context, r Request) (string, error)
	// CountPrompt returns the tokens in a rendered prompt, including the BOS token.
	CountPrompt(ctx context.Context, model, prompt string) (int, error)
}

// RemoteCounter is a backend whose Count is an estimate, but which can get an exact count by a request to its service.
type RemoteCounter interface {
	// CountAtService returns 0 if the service gives no count.
	CountAtService(ctx context.Context, model Description, r Request) (int, error)
}

// SlotSaver is a backend that can write its prompt cache to files.
type SlotSaver interface {
	// SavesSlots reports whether saving is turned on for a model.
	SavesSlots(ctx context.Context, model string) bool
	// CommonPrefix returns the tokens that r's prompt has in common with the prompt of r with other messages.
	CommonPrefix(ctx context.Context, r Request, other []chat.Message) ([]int32, error)
	// SaveSlot writes the cache of a prefix to a file. The engine must be idle.
	SaveSlot(ctx context.Context, owner, model string, prefix []int32, file string) (Saved, error)
	// EmptySlotFile overwrites a file with an empty slot. The engine must be idle.
	EmptySlotFile(ctx context.Context, model, file string) error
}

// Saved is the size of a saved slot, as the engine reports it.
type Saved struct {
	Tokens int   `json:"tokens"`
	Bytes  int64 `json:"bytes"`
}

// Restorer loads a saved slot into the engine. It reports false if the file did not hold what was expected.
type Restorer func(file string, expected Saved) bool
