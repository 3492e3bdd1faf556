package engine

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"strings"

	"precis/internal/chat"
)

// props is the part of llama-server's /props that matters here. For other engines it is put together.
type props struct {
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
	// Run is random text that the engine chooses as it starts, for another purpose.
	Run      string `json:"media_marker"`
	Sleeping bool   `json:"is_sleeping"`
}

// single reports whether the props are of a llama-server that runs one model.
func (p props) single() bool { return p.Settings.Window > 0 && !p.router() }

// router reports whether the props are of a llama-server that starts others, one for each model.
func (p props) router() bool { return p.Role == "router" }

// name returns what llama-server calls its model.
func (p props) name() string { return cmp.Or(p.Alias, fileName(p.Path)) }

// readProps asks for /props, which neither loads a model nor wakes a llama-server that sleeps.
// They are empty if what answers is up and has none: LM Studio answers every path, and others refuse.
func (s *site) readProps(ctx context.Context) (props, error) {
	if s.knownMaker() == Anthropic {
		return props{}, nil
	}
	var p props
	err := s.call(ctx, "/props", nil, &p)
	if s.noteAnthropic(err) {
		return props{}, nil
	}
	if err != nil && chat.Explain(err).Code == chat.CodeEngine {
		return props{}, nil
	}
	return p, err
}

// describeSingle describes the one model of a llama-server, whatever name was asked for, as the engine itself does.
func (s *site) describeSingle(p props) description {
	s.noteMaker(LlamaServer)
	return description{name: p.name(), props: p}
}

// fileName returns the end of a path, which may be of another system than ours.
func fileName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

// describeRouted describes one model of a router, which loads it.
func (s *site) describeRouted(ctx context.Context, model offer) (description, error) {
	var p props
	if err := s.call(ctx, "/props?model="+url.QueryEscape(model.name), nil, &p); err != nil {
		return description{}, err
	}
	if !p.single() {
		return description{}, noEngine(errors.New("/props gives no window"))
	}
	return description{name: model.name, props: p}, nil
}
