package engine

import (
	"cmp"
	"sync"

	"precis/internal/chat"
)

const (
	// defaultMediaTokens is what a picture is assumed to cost until the engine has counted one.
	defaultMediaTokens = 768
	// minPictures is how many pictures that assumption must leave room for in a small window.
	minPictures = 8
	// maxShiftMisses in a row show that a cache cannot shift. One miss may be due to an eviction by another request.
	maxShiftMisses = 2
)

// modelStats is what has been measured of one model.
type modelStats struct {
	mu            sync.Mutex
	claimedWindow int // what the engine claimed when an overflow showed realWindow
	realWindow    int
	prompt, reply throughput
	mediaTokens   int
	shiftMisses   int // consecutive deletions after which the cache was not reused
}

func (e *endpoint) statsOf(m chat.Model) *modelStats {
	if stats, found := e.stats.Get(m.ID); found {
		return stats
	}
	stats := new(modelStats)
	earlier, _, _ := e.stats.PeekOrAdd(m.ID, stats)
	return cmp.Or(earlier, stats)
}

func (s *modelStats) applyTo(m *chat.Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claimedWindow == m.Window {
		m.Window = s.realWindow
	}
	m.Speed = chat.Speed{Prompt: s.prompt.rate(), Reply: s.reply.rate()}
	m.PerMedia = cmp.Or(s.mediaTokens, min(defaultMediaTokens, m.Window/minPictures))
	m.NoShift = m.Estimated || s.shiftMisses >= maxShiftMisses || m.Rollback.NeedsCheckpoint()
}

// record updates m's stats under their lock, unless the engine has gone or moved since it described m.
func (c *Client) record(m chat.Model, update func(*modelStats)) {
	e, err := c.locate()
	if err != nil {
		return
	}
	if stats, found := e.stats.Get(m.ID); found {
		stats.mu.Lock()
		defer stats.mu.Unlock()
		update(stats)
	}
}

// RecordWindow records that m's window is smaller than the engine claims. It holds while the engine claims the same.
func (c *Client) RecordWindow(m chat.Model, window int) {
	if window <= 0 || window >= m.Window {
		return
	}
	c.record(m, func(s *modelStats) {
		if correctedBefore := s.realWindow == m.Window; !correctedBefore {
			s.claimedWindow = m.Window
		}
		s.realWindow = window
	})
}

// RecordSpeed records how long the engine took over a request to m. The usage may be nil.
func (c *Client) RecordSpeed(m chat.Model, u *chat.Usage) {
	if u == nil {
		return
	}
	c.record(m, func(s *modelStats) {
		s.prompt.add(u.Prompt-u.Cached, u.PromptMS)
		s.reply.add(u.Reply, u.ReplyMS)
	})
}

// RecordMediaTokens records how many tokens m counted for each picture of a request.
func (c *Client) RecordMediaTokens(m chat.Model, tokens int) {
	c.record(m, func(s *modelStats) { s.mediaTokens = max(tokens, 1) })
}

// RecordShift records whether the engine reused its cache across a deletion.
func (c *Client) RecordShift(m chat.Model, reused bool) {
	c.record(m, func(s *modelStats) {
		if reused {
			s.shiftMisses = 0
		} else {
			s.shiftMisses++
		}
	})
}

// throughput is an exponential moving average of tokens a second.
type throughput struct{ tokens, ms float64 }

func (t *throughput) add(tokens int, ms float64) {
	const (
		minTokens = 16  // the time for fewer is mostly overhead
		decay     = 0.9 // about the last ten requests count
	)
	if tokens < minTokens || ms <= 0 {
		return
	}
	t.tokens = decay*t.tokens + float64(tokens)
	t.ms = decay*t.ms + ms
}

func (t *throughput) rate() float64 {
	if t.ms == 0 {
		return 0
	}
	return 1000 * t.tokens / t.ms
}
