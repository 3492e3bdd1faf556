package engine

import "precis/internal/chat"

// note changes what is known of m.
func (c *Client) note(m chat.Model, change func(*learned)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.models[m.ID]; known != nil {
		change(known)
	}
}

// Narrow notes that m's window is smaller than /props claims. It holds for as long as /props claims the same.
func (c *Client) Narrow(m chat.Model, window int) {
	c.note(m, func(known *learned) {
		if window <= 0 || window >= m.Window {
			return
		}
		if known.real != m.Window {
			known.claimed = m.Window
		}
		known.real = window
	})
}

// Time notes how long the engine took over a request to m.
func (c *Client) Time(m chat.Model, u *chat.Usage) {
	if u != nil {
		c.note(m, func(known *learned) {
			known.prompt.add(u.Prompt-u.Cached, u.PromptMS)
			known.reply.add(u.Reply, u.ReplyMS)
		})
	}
}

// Charged notes what m charged for each picture of a request.
func (c *Client) Charged(m chat.Model, tokens int) {
	c.note(m, func(known *learned) { known.perMedia = max(tokens, 1) })
}

// Shifted notes whether the engine reused its cache across a deletion.
func (c *Client) Shifted(m chat.Model, reused bool) {
	c.note(m, func(known *learned) {
		if known.missedShifts++; reused {
			known.missedShifts = 0
		}
	})
}

// pace is a running average of tokens a second in which old requests fade.
type pace struct{ tokens, ms float64 }

func (p *pace) add(tokens int, ms float64) {
	const fewest, fade = 16, 0.9 // the time of a few tokens is mostly overhead
	if tokens >= fewest && ms > 0 {
		p.tokens, p.ms = fade*p.tokens+float64(tokens), fade*p.ms+ms
	}
}

func (p *pace) rate() float64 {
	if p.ms == 0 {
		return 0
	}
	return 1000 * p.tokens / p.ms
}
