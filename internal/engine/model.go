package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"strings"

	"precis/internal/chat"
)

// usualMedia is the tokens that a picture is taken to cost until the engine has charged for one.
const usualMedia = 768

// props is the part of the engine's /props that matters here.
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
}

// routerRole is the role in the /props of a llama-server that starts others, one for each model.
const routerRole = "router"

// name returns what llama-server calls its model.
func (p props) name() string {
	return cmp.Or(p.Alias, path.Base(strings.ReplaceAll(p.Path, `\`, "/")))
}

// learned is what the client has found out about one model. The client's mutex guards it.
type learned struct {
	template      chat.Template
	claimed, real int // a window that /props claimed, and the smaller one that a refusal showed
	prompt, reply pace
	perMedia      int
	missedShifts  int // deletions in a row after which the cache was not reused
}

// Model returns the model that the engine runs now. It asks every time, since the engine may have been restarted
// with another. The name matters only to a router.
func (c *Client) Model(ctx context.Context, name string) (chat.Model, error) {
	p, name, err := c.props(ctx, name)
	if err != nil {
		return chat.Model{}, err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", name, p.Path, p.Template, p.EOS))
	m := chat.Model{ID: hex.EncodeToString(sum[:8]), Name: name, Path: p.Path, Window: p.Settings.Window, Vision: p.Modalities.Vision}
	_, m.Estimated = c.known(name)
	m.Prices = c.Prices
	m.Sampling = map[string]float64{}
	for _, name := range chat.Samplers {
		if value, ok := p.Settings.Params[name].(float64); ok && value >= 0 {
			m.Sampling[name] = math.Round(value*1e4) / 1e4
		}
	}
	known, err := c.learn(ctx, m, p)
	if err != nil {
		return m, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known.claimed == m.Window {
		m.Window = known.real
	}
	m.Template, m.Speed = known.template, chat.Speed{Prompt: known.prompt.rate(), Reply: known.reply.rate()}
	m.PerMedia, m.NoShift = cmp.Or(known.perMedia, min(usualMedia, m.Window/8)), known.missedShifts >= 2 || m.Estimated
	c.gate.resize(p.Slots, m.Window, c.SeparateSlots || m.Estimated)
	return m, nil
}

func (c *Client) props(ctx context.Context, name string) (p props, _ string, err error) {
	if _, isOther := c.known(name); isOther {
		return c.otherProps(ctx, name)
	}
	if err = c.call(ctx, "/props", nil, &p); lacksProps(p, err) {
		return c.otherProps(ctx, name)
	} else if err != nil {
		return p, "", err
	}
	if p.Role == "router" {
		if name, err = c.routed(ctx, name); err == nil {
			err = c.call(ctx, "/props?model="+url.QueryEscape(name), nil, &p)
		}
	} else {
		name = p.name()
	}
	if err == nil && p.Settings.Window <= 0 {
		err = notLlama(errors.New("/props gives no window"))
	}
	return p, name, err
}

// lacksProps reports whether what answers is up, and is not llama-server. LM Studio answers every path.
func lacksProps(p props, err error) bool {
	return err == nil && p.Role == "" && p.Settings.Window == 0 || err != nil && chat.Explain(err).Code == chat.CodeEngine
}

// routed returns the model that a router should be asked for: the wanted one if it has it, else the usual one.
func (c *Client) routed(ctx context.Context, wanted string) (string, error) {
	names, err := c.Names(ctx)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if name == wanted {
			return name, nil
		}
	}
	if c.named() == "" && len(names) == 0 {
		return "", chat.Errorf(chat.CodeNotReady, "The engine has no model. Put a GGUF in its models folder and restart it.")
	}
	return cmp.Or(append([]string{c.named()}, names...)...), nil
}

// Names lists the engine's models.
func (c *Client) Names(ctx context.Context) ([]string, error) {
	var list struct{ Data []struct{ ID string } }
	err := c.call(ctx, "/v1/models", nil, &list)
	var names []string
	for _, model := range list.Data {
		names = append(names, model.ID)
	}
	return names, err
}

func (c *Client) learn(ctx context.Context, m chat.Model, p props) (*learned, error) {
	c.mu.Lock()
	known := c.models[m.ID]
	c.mu.Unlock()
	if known != nil {
		return known, nil
	}
	template := otherTemplate(p)
	if !m.Estimated {
		var err error
		if template, err = (&probe{ctx: ctx, client: c, model: m.Name}).template(p); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.models == nil {
		c.models = map[string]*learned{}
	}
	c.models[m.ID] = cmp.Or(c.models[m.ID], &learned{template: template})
	return c.models[m.ID], nil
}

// Pulse returns a value that changes when the engine comes back with another model or window.
// Unlike Model, it never makes a router load one.
func (c *Client) Pulse(ctx context.Context) (string, error) {
	var p props
	if _, isOther := c.known(""); isOther {
		return "other", nil // asking would keep a model loaded, or count against a rate limit
	}
	err := c.call(ctx, "/props", nil, &p)
	if lacksProps(p, err) {
		_, _, err = c.otherProps(ctx, "")
	}
	return fmt.Sprint(p.Role, p.Path, p.Settings.Window, len(p.Template)), err
}
