package summary

import (
	"context"
	"errors"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// MaxWindows bounds how many windows' worth of history one compaction has the model read, and so how long a user
// waits. What is older still enters as a digest.
const MaxWindows = 10

// slackDivisor leaves a sixteenth of the window for the template, our headings and the error of the estimate.
const slackDivisor = 16

const pieceOpening = "[Next part of the conversation]"

// inPieces summarises a history that no one request can hold: each request has the summary so far and the next piece.
func (w *Writer) inPieces(ctx context.Context) (string, error) {
	summary, rest := w.transcript()
	summary = w.Bound(summary)
	total := len(rest)
	summaries := 2 * w.Cut.SummaryTokens // the one so far, and the next
	pieceTokens := w.Model.Window - summaries - w.View.Count(w.instruction(0)) - w.Model.Window/slackDivisor
	for rest != "" {
		piece := firstPiece(w.View, rest, pieceTokens)
		if piece == "" {
			return "", ErrNoFit
		}
		if w.Progress != nil {
			w.Progress(total-len(rest), total)
		}
		next, err := w.askTwice(ctx, func(instruction string) Request { return w.pieceRequest(summary, piece, instruction) })
		if errors.Is(err, ErrNoFit) {
			pieceTokens = pieceTokens * 3 / 4 // the estimate was too low
			continue
		}
		if err != nil {
			return "", err
		}
		summary = next
		_, rest, _ = strings.Cut(rest, piece)
		rest = strings.TrimSpace(rest)
	}
	return summary, nil
}

// firstPiece returns the start of a transcript that takes at most so many tokens. It ends before a message of the
// user's, or else before any message, unless that would lose more than half. Failing those it ends at a sentence.
func firstPiece(view *window.View, transcript string, tokens int) string {
	fits := view.Fit(transcript, tokens)
	if fits == transcript {
		return fits
	}
	for _, label := range []string{"\n\nUser: ", "\n\nAssistant", "\n\nResult of "} {
		if end := strings.LastIndex(chat.Head(transcript, len(fits)+len(label)), label); end > len(fits)/2 {
			return transcript[:end]
		}
	}
	return chat.WholeSentences(transcript, len(fits))
}

func (w *Writer) pieceRequest(summary, piece, instruction string) Request {
	text := pieceOpening + "\n" + piece + "\n[End of this part]\n\n" + instruction
	if summary != "" {
		text = "[Summary of the conversation so far]\n" + summary + "\n\n" + text
	}
	return Request{Messages: []chat.Message{{Role: chat.User, Text: w.Model.Template.Defuse(text)}}}
}

// transcript returns the newest of the messages taken as labelled text, and a summary of all that came before them.
func (w *Writer) transcript() (before, text string) {
	items := w.Cut.Taken(w.View)
	most := MaxWindows * w.View.Model.Window
	start := len(items)
	for budget := most; start > 0 && budget > 0; start-- {
		budget -= items[start-1].Tokens.Unscaled()
	}
	var out strings.Builder
	if c := w.View.Compaction; c != nil && start == 0 {
		var journal string
		before, journal = c.Compaction.Parts()
		out.WriteString(journal)
	}
	for _, item := range items[start:] {
		m := w.View.Shown(&item)
		if item.Tokens.Unscaled() > most {
			m.Text = w.View.Fit(m.Text, most)
		}
		out.WriteString(m.Labelled() + "\n\n")
	}
	if start > 0 {
		before = w.Digest(items[:start])
	}
	return before, strings.TrimSpace(out.String())
}
