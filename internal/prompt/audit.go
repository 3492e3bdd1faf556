package prompt

import (
	"context"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/summary"
	"precis/internal/window"
)

const auditPrompt = `[Part %d of %d of the log of your conversation with the user]
%s
[End of this part]

The user now asks: %s

Answer from this part alone, and leave nothing out. ` +
	`The other parts are answered apart. If this part has nothing on it, say so in a few words.`

// How the window is shared for each piece, in eighths. The one that is left is for the template and for error.
const (
	askingEighths     = 5 // the piece with the question
	answerEighths     = 2
	leastPieceEighths = 1 // with less, the pieces would be too many to be of use
)

func eighths(view *window.View, n int) int { return view.Model.Window * n / 8 }

// Audit answers a request made in audit mode whose unmasked history cannot fit. It asks the model about each piece of
// the log in turn, and the answers together are the reply, so nothing is lost to a summary. It reports false, and does
// nothing, for any other request. With an error, the reply holds whatever had arrived.
func (b *Builder) Audit(ctx context.Context, job Job) (reply chat.Message, answered bool, err error) {
	path := job.Log.Path()
	last := chat.LastMessage(path)
	if last == nil || !last.Message.IsRequest() || !job.Policy.For(path).Audit {
		return reply, false, nil
	}
	view, err := b.View(ctx, job)
	if err != nil {
		return reply, false, err
	}
	prompt, err := b.measure(ctx, job, view)
	if err != nil {
		return reply, false, err
	}
	if view.Compaction == nil && prompt.Fits() {
		return reply, false, nil
	}
	question := last.Message.Text
	pieces := logPieces(view.Originals(), eighths(view, askingEighths)-view.Count(question+auditPrompt))
	if pieces == nil {
		return reply, false, nil
	}
	reply = chat.Message{Role: chat.Assistant}
	say := func(text string) {
		reply.Text += text
		job.Log.Tell(News{Delta: &engine.Delta{Text: text}})
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		say(fmt.Sprintf("**Part %d of %d**\n\n", i+1, len(pieces)))
		job.tellProgress(&engine.Progress{Read: i, Total: len(pieces)})
		err = b.auditPiece(ctx, job, view, fmt.Sprintf(auditPrompt, i+1, len(pieces), pieces[i], question), say)
		say("\n\n")
	}
	return reply, true, err
}

func (b *Builder) auditPiece(ctx context.Context, job Job, view *window.View, text string, say func(string)) error {
	options := engine.Options{"max_tokens": eighths(view, answerEighths), "chat_template_kwargs": noThinking()}
	request := engine.Request{
		Model:    view.Model.Name,
		Messages: []chat.Message{{Role: chat.User, Text: view.Model.Template.Defuse(text)}},
		Options:  job.Options.With(options),
	}
	emit := func(d engine.Delta) { say(d.Text) }
	part, err := b.engine(job).Complete(ctx, engine.Call{Request: request, Size: view.Model.Window, Emit: emit})
	if part.Ending == chat.Cut {
		say(" […]")
	}
	return err
}

// logPieces returns all of view's messages but the last as labelled text, in pieces of at most so many tokens.
// It returns nil if that leaves no room to speak of.
func logPieces(view *window.View, tokens int) (pieces []string) {
	if tokens < eighths(view, leastPieceEighths) {
		return nil
	}
	var all strings.Builder
	for _, item := range view.Items[:len(view.Items)-1] {
		all.WriteString(summary.Label(*item.Original) + "\n\n")
	}
	rest := strings.TrimSpace(all.String())
	for rest != "" {
		piece := summary.FirstPiece(view, rest, tokens)
		pieces = append(pieces, piece)
		rest = strings.TrimSpace(rest[len(piece):])
	}
	return pieces
}
