package prompt

import (
	"context"
	"errors"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/window"
)

// maxWindows bounds how many windows' worth of history one compaction has the model read, and so how long a user
// waits. What is older still enters as a digest.
const maxWindows = 10

// inPieces summarises a history that no one request can hold: each request has the summary so far and the next piece.
func (s *summariser) inPieces(ctx context.Context) (string, error) {
	summary, rest := s.transcript()
	whole := len(rest)
	tokens := s.model.Window - 2*s.cut.SummaryTokens - s.view.Count(s.instruction(0)) - s.model.Window/16
	if summary = s.bound(summary); rest == "" {
		return summary, nil
	}
	for rest != "" {
		piece := wholeSentences(rest, len(s.view.Fit(rest, tokens)))
		if piece == "" {
			return "", errNoFit
		}
		s.job.Log.Tell(News{Delta: &engine.Delta{Progress: &engine.Progress{Read: whole - len(rest), Total: whole}}})
		next, err := s.ask(ctx, func(instruction string) engine.Request { return s.pieceRequest(summary, piece, instruction) })
		switch {
		case errors.Is(err, errNoFit):
			tokens = tokens * 3 / 4 // the estimate was too low
		case err != nil:
			return "", err
		default:
			_, rest, _ = strings.Cut(rest, piece)
			summary, rest = next, strings.TrimSpace(rest)
		}
	}
	return summary, nil
}

func (s *summariser) pieceRequest(summary, piece, instruction string) engine.Request {
	text := "[Next part of the conversation]\n" + piece + "\n[End of this part]\n\n" + instruction
	if summary != "" {
		text = "[Summary of the conversation so far]\n" + summary + "\n\n" + text
	}
	return engine.Request{Messages: []chat.Message{{Role: chat.User, Text: s.model.Template.Defuse(text)}}}
}

// transcript returns the newest of the messages taken as labelled text, and a summary of all that came before them.
func (s *summariser) transcript() (before, text string) {
	items := s.taken()
	start, budget := len(items), maxWindows*s.view.Model.Window
	for ; start > 0 && budget > 0; start-- {
		budget -= items[start-1].Tokens
	}
	var out strings.Builder
	for i := range items[start:] {
		out.WriteString(labelled(s.view, &items[start+i]) + "\n\n")
	}
	if before = s.previous(); start > 0 {
		before = s.digest(before, items[:start])
	}
	return before, strings.TrimSpace(out.String())
}

func labelled(view *window.View, item *window.Item) string {
	m := view.Shown(item)
	if most := view.Model.Window * maxWindows; item.Tokens > most {
		m.Text = view.Fit(m.Text, most)
	}
	return label(m)
}

func label(m chat.Message) string {
	switch {
	case m.IsObservation():
		return "Result of " + m.Tool + ": " + m.Text
	case m.Role != chat.Assistant:
		return "User: " + m.Text
	}
	for _, call := range m.Calls {
		m.Text += "\n(calls " + call.Name + " with " + call.Arguments + ")"
	}
	return "Assistant: " + strings.TrimSpace(m.Text)
}
