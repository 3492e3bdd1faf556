package engine

import "context"

// addStudio adds what LM Studio's own list says, if the engine has one.
func (s *site) addStudio(ctx context.Context, all *catalog) {
	list := s.peek(ctx, "/api/v0/models", nil).Get("data")
	for i := range all.models {
		model := &all.models[i]
		entry := member(list, "id", model.name)
		sized := entry.Get("max_context_length").Exists() || entry.Get("loaded_context_length").Exists()
		if !sized {
			continue // some services give the same list on any path that ends so
		}
		all.maker = LMStudio
		model.entry = entry
		model.loaded = entry.Get("state").Str == "loaded"
		model.embeds = entry.Get("type").Str == "embeddings"
	}
}

// describeStudio describes one model of LM Studio, which tells a window only while the model is loaded.
func describeStudio(model offer) description {
	d := newOther(model)
	d.props.Settings.Window = int(model.entry.Get("loaded_context_length").Int())
	d.props.Modalities.Vision = model.entry.Get("type").Str == "vlm"
	return d
}
