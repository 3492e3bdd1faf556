package llamacpp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"strings"
	"sync"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// Props is the part of the response to GET /props that matters here. Without a model's name, that request neither
// loads a model nor wakes a sleeping server.
type Props struct {
	Role     string `json:"role"`
	Settings struct {
		Window int            `json:"n_ctx"`
		Params map[string]any `json:"params"`
	} `json:"default_generation_settings"`
	Slots    int    `json:"total_slots"`
	Alias    string `json:"model_alias"`
	Path     string `json:"model_path"`
	Template string `json:"chat_template"`
	Caps     struct {
		Tools         bool `json:"supports_tools"`
		Calls         bool `json:"supports_tool_calls"`
		ParallelCalls bool `json:"supports_parallel_tool_calls"`
	} `json:"chat_template_caps"`
	Modalities struct {
		Vision bool `json:"vision"`
	} `json:"modalities"`
	BOS string `json:"bos_token"`
	EOS string `json:"eos_token"`
	// Run is random text that the engine chooses at start, for another purpose. A change shows a restart.
	Run      string `json:"media_marker"`
	Sleeping bool   `json:"is_sleeping"`
}

// IsSingle reports whether the props are of a llama-server that runs one model.
func (p Props) IsSingle() bool { return p.Settings.Window > 0 && !p.IsRouter() }

// IsRouter reports whether the props are of a llama-server that starts others, one for each model.
func (p Props) IsRouter() bool { return p.Role == "router" }

// sampling returns the engine's defaults. A negative value means that there is none.
func (p Props) sampling() map[string]float64 {
	const precision = 1e4 // llama-server keeps 0.8 as a float32, and reports 0.800000011920929
	sampling := map[string]float64{}
	for _, name := range chat.Samplers {
		if value, ok := p.Settings.Params[name].(float64); ok && value >= 0 {
			sampling[name] = math.Round(value*precision) / precision
		}
	}
	return sampling
}

// Single is the backend for a llama-server with one model, as its props last showed it. Like the engine, it uses that
// model whatever name is asked for.
type Single struct {
	*Server
	props Props
}

// Single returns the backend and the catalog for props of which IsSingle is true.
func (s *Server) Single(props Props) (Single, backend.Catalog) {
	file := path.Base(strings.ReplaceAll(props.Path, `\`, "/")) // the engine may run on another system
	return Single{Server: s, props: props}, backend.Catalog{
		Models:  []backend.Listing{{Name: cmp.Or(props.Alias, file)}},
		Version: fmt.Sprintf("%q %d %d", props.Path, props.Settings.Window, len(props.Template)),
	}
}

// Choose implements backend.Backend.
func (s Single) Choose(_ context.Context, all backend.Catalog, _ string) (backend.Listing, error) {
	return all.Models[0], nil
}

// Describe implements backend.Backend.
func (s Single) Describe(ctx context.Context, _ backend.Catalog, model backend.Listing) (backend.Description, error) {
	return s.DescribeProps(ctx, model.Name, s.props)
}

// Choose implements backend.Backend.
func (s *Server) Choose(ctx context.Context, all backend.Catalog, wanted string) (backend.Listing, error) {
	if len(all.Models) == 0 && s.conn.Name == "" {
		return backend.Listing{}, chat.Errorf(chat.CodeNotReady,
			"The engine has no model. Put a GGUF in its models folder and restart it.")
	}
	return s.Base.Choose(ctx, all, wanted)
}

// Describe implements backend.Backend. It makes a router load the model.
func (s *Server) Describe(ctx context.Context, _ backend.Catalog, model backend.Listing) (backend.Description, error) {
	var props Props
	if err := s.conn.FetchJSON(ctx, "/props?model="+url.QueryEscape(model.Name), nil, &props); err != nil {
		return backend.Description{}, err
	}
	if !props.IsSingle() {
		return backend.Description{}, backend.NotAnEngine(errors.New("/props gives no window"))
	}
	return s.DescribeProps(ctx, model.Name, props)
}

// DescribeProps describes the model that has these props. The first time, it probes the model's template.
// The description expires at once, since the server may be restarted with another model.
func (s *Server) DescribeProps(ctx context.Context, name string, props Props) (backend.Description, error) {
	lastRun, known := s.runs.Get(name)
	if known && lastRun != props.Run || props.Sleeping {
		s.served.Purge()
		s.checkpoints.Purge()
	}
	s.runs.Add(name, props.Run)

	id := backend.ModelID(name, props.Path, props.Template, props.EOS)
	state, known := s.models.Get(id)
	if !known {
		template, err := s.probeTemplate(ctx, name, props)
		if err != nil {
			return backend.Description{}, err
		}
		state = &modelState{template: template, readsEffort: strings.Contains(props.Template, "reasoning_effort")}
		if earlier, found, _ := s.models.PeekOrAdd(id, state); found {
			state = earlier // another caller probed meanwhile
		}
	}
	model := chat.Model{
		ID:       id,
		Name:     name,
		Path:     props.Path,
		Window:   props.Settings.Window,
		Template: state.template,
		Sampling: props.sampling(),
		Vision:   props.Modalities.Vision,
		Rollback: state.currentRollback(),
	}
	return backend.Description{Model: model, Slots: props.Slots}, nil
}

// modelState is what has been found out about a model, beyond its props.
type modelState struct {
	template    chat.Template
	readsEffort bool // the template uses reasoning_effort

	mu               sync.Mutex
	rollback         chat.Rollback
	checkpointMisses int // consecutive edits that found their checkpoint gone
}
