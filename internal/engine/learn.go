package engine

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"precis/internal/chat"
)

const (
	// usualMedia is the tokens that a picture is taken to cost until the engine has charged for one.
	usualMedia = 768
	// fewestMedia is how many pictures that guess must leave room for in a small window.
	fewestMedia = 8
	// mostMissedShifts show that a cache cannot shift. After one miss, another request may just have displaced it.
	mostMissedShifts = 2
)

// learned is what has been found out about one model, beyond what the engine says of it.
type learned struct {
	template    chat.Template
	takesEffort bool // the template reads reasoning_effort

	mu            sync.Mutex
	claimedWindow int // what the engine claimed when a refusal showed realWindow
	realWindow    int
	prompt, reply pace
	perMedia      int
	missedShifts  int // deletions in a row after which the cache was not reused

	rollback          chat.Rollback
	missedCheckpoints int // edits in a row that found their checkpoint gone
}

// learn returns what is known of a model. The first time, it probes the template.
func (s *site) learn(ctx context.Context, id string, d description) (*learned, error) {
	if known, found := s.models.Get(id); found {
		return known, nil
	}
	template, err := s.template(ctx, d)
	if err != nil {
		return nil, err
	}
	known := &learned{template: template, takesEffort: strings.Contains(d.props.Template, "reasoning_effort")}
	if earlier, found, _ := s.models.PeekOrAdd(id, known); found {
		return earlier, nil // another caller probed meanwhile
	}
	return known, nil
}

func (s *site) template(ctx context.Context, d description) (chat.Template, error) {
	if d.estimated {
		return otherTemplate(d, s.knownMaker()), nil
	}
	p := &probe{ctx: ctx, site: s, model: d.name}
	return p.template(d.props)
}

func (known *learned) applyTo(m *chat.Model) {
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.claimedWindow == m.Window {
		m.Window = known.realWindow
	}
	m.Template = known.template
	m.Speed = chat.Speed{Prompt: known.prompt.rate(), Reply: known.reply.rate()}
	m.PerMedia = cmp.Or(known.perMedia, min(usualMedia, m.Window/fewestMedia))
	m.NoShift = m.Estimated || known.missedShifts >= mostMissedShifts || known.rollback.NeedsCheckpoint()
	m.Rollback = known.rollback
	if m.Rollback == chat.ToCheckpoint && known.missedCheckpoints >= mostMissedCheckpoints {
		m.Rollback = chat.ToStart
	}
}

// note changes what is known of m, unless the engine has gone.
func (c *Client) note(m chat.Model, change func(*learned)) {
	s, err := c.locate()
	if err != nil {
		return
	}
	known, found := s.models.Get(m.ID)
	if !found {
		return
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	change(known)
}

// Narrow notes that m's window is smaller than the engine claims. It holds for as long as the engine claims the same.
func (c *Client) Narrow(m chat.Model, window int) {
	if window <= 0 || window >= m.Window {
		return
	}
	c.note(m, func(known *learned) {
		narrowedBefore := known.realWindow == m.Window
		if !narrowedBefore {
			known.claimedWindow = m.Window
		}
		known.realWindow = window
	})
}

// Time notes how long the engine took over a request to m.
func (c *Client) Time(m chat.Model, u *chat.Usage) {
	if u == nil {
		return
	}
	c.note(m, func(known *learned) {
		known.prompt.add(u.Prompt-u.Cached, u.PromptMS)
		known.reply.add(u.Reply, u.ReplyMS)
	})
}

// Charged notes what m charged for each picture of a request.
func (c *Client) Charged(m chat.Model, tokens int) {
	c.note(m, func(known *learned) { known.perMedia = max(tokens, 1) })
}

// Shifted notes whether the engine reused its cache across a deletion.
func (c *Client) Shifted(m chat.Model, reused bool) {
	c.note(m, func(known *learned) {
		if reused {
			known.missedShifts = 0
		} else {
			known.missedShifts++
		}
	})
}

// pace is a running average of tokens a second in which old requests fade.
type pace struct{ tokens, ms float64 }

func (p *pace) add(tokens int, ms float64) {
	const (
		fewest = 16  // the time of fewer tokens is mostly overhead
		fade   = 0.9 // about the last ten requests count
	)
	if tokens < fewest || ms <= 0 {
		return
	}
	p.tokens = fade*p.tokens + float64(tokens)
	p.ms = fade*p.ms + ms
}

func (p *pace) rate() float64 {
	if p.ms == 0 {
		return 0
	}
	return 1000 * p.tokens / p.ms
}
