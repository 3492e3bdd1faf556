package openai

import (
	"context"

	"precis/internal/engine/backend"
)

// LMStudio is the backend for LM Studio.
type LMStudio struct{ *Server }

// NewLMStudio returns the backend for LM Studio.
func NewLMStudio(config backend.Config) LMStudio {
	return LMStudio{New(backend.Traits{Provider: "LM Studio", Daemon: true}, &backend.Conn{Config: config}, Dialect{})}
}

// Detect reports whether the engine is LM Studio, and if so adds to the catalog what its own list of models says.
func (l LMStudio) Detect(ctx context.Context, all *backend.Catalog) (detected bool) {
	list := l.Conn().TryFetch(ctx, "/api/v0/models", nil).Get("data")
	for i := range all.Models {
		model := &all.Models[i]
		entry := backend.FindObject(list, "id", model.Name)
		if !entry.Get("max_context_length").Exists() && !entry.Get("loaded_context_length").Exists() {
			continue // some services give their ordinary list on any path that ends in /models
		}
		detected = true
		model.Entry = entry
		model.Loaded = entry.Get("state").Str == "loaded"
		model.Embeds = entry.Get("type").Str == "embeddings"
	}
	return detected
}

// Describe implements backend.Backend. LM Studio gives a window only while the model is loaded.
func (l LMStudio) Describe(_ context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	d := l.Assume(model)
	d.Window = int(model.Entry.Get("loaded_context_length").Int())
	d.Vision = model.Entry.Get("type").Str == "vlm"
	return l.WithWindow(d, all)
}
