package prompt

import (
	"context"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/window"
)

const auditPrompt = `[Part %d of %d of the log of your conversation with the user]
%s
[End of this part]

The user now asks: %s

Answer from this part alone, and leave nothing out. The other parts are answered apart. If this part has nothing on it, say so in a few words.`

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
	if prompt, err := b.measure(ctx, job, view); err != nil || view.Compaction == nil && prompt.fits() {
		return reply, false, err
	}
	pieces := logPieces(originals(view), view.Model.Window*5/8-view.Count(last.Message.Text+auditPrompt))
	if pieces == nil {
		return reply, false, nil
	}
	reply = chat.Message{Role: chat.Assistant}
	say := func(d engine.Delta) {
		reply.Text += d.Text
		job.Log.Tell(News{Delta: &engine.Delta{Text: d.Text}})
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		say(engine.Delta{Text: fmt.Sprintf("**Part %d of %d**\n\n", i+1, len(pieces))})
		job.Log.Tell(News{Delta: &engine.Delta{Progress: &engine.Progress{Read: i, Total: len(pieces)}}})
		err = b.auditPiece(ctx, job, view, fmt.Sprintf(auditPrompt, i+1, len(pieces), pieces[i], last.Message.Text), say)
		say(engine.Delta{Text: "\n\n"})
	}
	return reply, true, err
}

func (b *Builder) auditPiece(ctx context.Context, job Job, view *window.View, text string, say func(engine.Delta)) error {
	model := view.Model
	request := engine.Request{Model: model.Name, Messages: []chat.Message{{Role: chat.User, Text: model.Template.Defuse(text)}}, Options: job.Options.With(engine.Options{
		"max_tokens": model.Window / 4, "chat_template_kwargs": engine.Options{"enable_thinking": false},
	})}
	part, err := b.engine(job).Complete(ctx, engine.Call{Request: request, Size: model.Window, Emit: say})
	if part.Ending == chat.Cut {
		say(engine.Delta{Text: " […]"})
	}
	return err
}

// logPieces returns all of view's messages but the last as labelled text, in pieces of at most so many tokens.
// It returns nil if that leaves no room to speak of.
func logPieces(view *window.View, tokens int) (pieces []string) {
	var all strings.Builder
	for _, item := range view.Items[:len(view.Items)-1] {
		all.WriteString(label(*item.Original) + "\n\n")
	}
	for rest := strings.TrimSpace(all.String()); rest != "" && tokens >= view.Model.Window/8; {
		piece := wholeSentences(rest, len(view.Fit(rest, tokens)))
		pieces, rest = append(pieces, piece), strings.TrimSpace(rest[len(piece):])
	}
	return pieces
}
