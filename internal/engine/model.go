package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"time"

	"precis/internal/chat"
)

// description is what an engine says of one model, in llama-server's terms.
type description struct {
	name  string
	props props

	// The rest is set only for a model that llama-server does not run.
	estimated    bool
	thinks       bool      // Ollama says that it can
	unlisted     bool      // the user named it, and the engine may not have it
	structured   bool      // as in chat.Template
	provisional  bool      // the engine could not be asked, for want of a key
	longestReply int64     // 0 if the engine does not tell
	at           time.Time // when the engine was asked
}

// Model returns the model that the engine runs now, and has it loaded if need be. It asks llama-server every time,
// since that may have been restarted with another. The wanted name matters only to an engine with several models.
func (c *Client) Model(ctx context.Context, wanted string) (chat.Model, error) {
	s, err := c.locate()
	if err != nil {
		return chat.Model{}, err
	}
	d, err := s.describe(ctx, wanted)
	if err != nil {
		return chat.Model{}, err
	}
	s.noteRun(d)
	m := chat.Model{
		ID:        d.id(),
		Name:      d.name,
		Path:      d.props.Path,
		Window:    d.props.Settings.Window,
		Sampling:  d.sampling(),
		Prices:    c.Prices,
		Estimated: d.estimated,
		Paid:      s.paid(),
		Native:    s.knownMaker() == Anthropic,
		Vision:    d.props.Modalities.Vision,
	}
	known, err := s.learn(ctx, m.ID, d)
	if err != nil {
		return m, err
	}
	known.applyTo(&m)
	c.gate.resize(d.props.Slots, m.Window, c.SeparateSlots || m.Estimated)
	return m, nil
}

// describe is ask, with what other engines say kept for a while.
func (s *site) describe(ctx context.Context, wanted string) (description, error) {
	if d, holds := s.fresh(ctx, wanted); holds {
		return d, nil
	}
	d, err := s.ask(ctx, wanted)
	if err != nil {
		s.others.Remove("") // so that Pulse looks for itself again
		return description{}, err
	}
	for _, name := range []string{wanted, d.name} {
		if d.estimated {
			s.others.Add(name, d)
		} else {
			s.others.Remove(name)
		}
	}
	return d, nil
}

// ask finds out what the engine is, chooses a model and describes it.
func (s *site) ask(ctx context.Context, wanted string) (description, error) {
	p, err := s.readProps(ctx)
	if err != nil {
		return description{}, err
	}
	if p.single() {
		return s.describeSingle(p), nil
	}
	all, model, err := s.pick(ctx, p, wanted)
	if s.knownMaker() == Anthropic {
		return s.describeAnthropic(ctx, wanted)
	}
	if err != nil {
		return description{}, err
	}
	switch all.maker {
	case LlamaServer:
		return s.describeRouted(ctx, model)
	case LlamaSwap:
		return s.describeSwapped(ctx, all, model)
	case Ollama:
		return s.withWindow(s.describeOllama(ctx, model), all)
	case LMStudio:
		return s.withWindow(describeStudio(model), all)
	default:
		d := newOther(model)
		d.structured = all.maker == Hosted && isClaude(model.name)
		return s.withWindow(d, all)
	}
}

// pick reads the catalog and chooses from it, which loads nothing.
func (s *site) pick(ctx context.Context, p props, wanted string) (catalog, offer, error) {
	if s.knownMaker() == Anthropic {
		return catalog{maker: Anthropic}, offer{}, nil // describeAnthropic chooses
	}
	all, err := s.catalog(ctx, p)
	if err != nil {
		return catalog{}, offer{}, err
	}
	s.noteMaker(all.maker)
	model, err := s.choose(ctx, all, wanted)
	return all, model, err
}

// id changes whenever the weights or the template do.
func (d description) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", d.name, d.props.Path, d.props.Template, d.props.EOS))
	return hex.EncodeToString(sum[:8])
}

// sampling returns the engine's defaults. A negative one means that there is none.
func (d description) sampling() map[string]float64 {
	const precision = 1e4 // llama-server keeps 0.8 as a float32, and reports 0.800000011920929
	sampling := map[string]float64{}
	for _, name := range chat.Samplers {
		if value, ok := d.props.Settings.Params[name].(float64); ok && value >= 0 {
			sampling[name] = math.Round(value*precision) / precision
		}
	}
	return sampling
}
