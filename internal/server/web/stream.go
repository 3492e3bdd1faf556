package web

import (
	"fmt"
	"strings"
	"time"

	"github.com/a-h/templ"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/views"
)

const (
	// minPause is the least time between two renderings of a reply that is arriving.
	minPause = 50 * time.Millisecond
	// pauseFactor makes the pause grow with the cost of rendering, so that a long reply takes a tenth of a core at most.
	pauseFactor = 10
)

// streamingReply is the reply that is being streamed to a socket's client.
type streamingReply struct {
	text, reasoning strings.Builder
	repaint         <-chan time.Time // set while the reply has grown since its HTML was sent
	pause           time.Duration    // before the next repaint
}

func (s *socket) sendDelta(d *live.Delta) {
	if p := d.Progress; p != nil {
		s.send(frame.Progress{
			Place: p.Place, Read: p.Read, Total: p.Total, Part: p.Part, Of: p.Of, Seconds: p.Seconds,
			Label: progressLabel(p),
		})
	}
	if d.Reasoning != "" {
		s.reply.reasoning.WriteString(d.Reasoning)
		s.send(frame.Reasoning{Text: d.Reasoning})
	}
	if d.Text != "" {
		s.reply.text.WriteString(d.Text)
		s.send(frame.Delta{Text: d.Text})
	}
	grown := d.Text != "" || d.Reasoning != ""
	if grown && s.reply.repaint == nil {
		s.reply.repaint = time.After(s.reply.pause)
	}
}

func progressLabel(p *live.Progress) string {
	switch {
	case p.Place > 0:
		return fmt.Sprintf("waiting for the engine, place %d", p.Place)
	case p.Seconds > 0:
		return fmt.Sprintf("reading part %d of about %d, with some %s left", p.Part, p.Of, chat.Duration(p.Seconds))
	case p.Part > 0:
		return fmt.Sprintf("reading part %d of about %d", p.Part, p.Of)
	case p.Read < p.Total:
		return fmt.Sprintf("reading, %d%%", 100*p.Read/p.Total)
	}
	return ""
}

// sendPartial renders the reply so far.
func (s *socket) sendPartial() {
	started := time.Now()
	html := views.String(partialOf(s.c.Snapshot(), s.reply.reasoning.String(), s.reply.text.String()))
	s.reply.repaint = nil
	s.reply.pause = max(minPause, pauseFactor*time.Since(started))
	s.send(frame.Partial{HTML: html})
}

// partialOf renders a reply that is arriving, together with the one that it continues, if any.
func partialOf(now live.Snapshot, reasoning, text string) templ.Component {
	begun := chat.Find(now.Log, now.Continues)
	if begun == nil || text == "" {
		return views.Partial(reasoning, text, false)
	}
	return views.Partial(begun.Message.Reasoning, begun.Message.ContinuedBy(text), true)
}
