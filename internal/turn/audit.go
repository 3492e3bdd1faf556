package turn

import (
	"context"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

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
	question := last.Message.Text
	tokens := prompt.AuditPiece(question)
	if tokens == 0 {
		return reply, false, nil
	}
	pieces := splitLog(view.Originals(), tokens)
	if pieces == nil {
		return reply, false, nil
	}
	b.notifyGauge(ctx, job, prompt.Prompt)
	reply = chat.Message{Role: chat.Assistant}
	say := func(text string) {
		reply.Text += text
		job.Log.Notify(Update{Delta: &engine.Delta{Text: text}})
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		say(fmt.Sprintf("**Part %d of %d**\n\n", i+1, len(pieces)))
		job.notifyProgress(&engine.Progress{Read: i, Total: len(pieces)})
		err = b.auditPiece(ctx, job, view, fmt.Sprintf(ladder.AuditPrompt, i+1, len(pieces), pieces[i], question), say)
		say("\n\n")
	}
	return reply, true, err
}

func (b *Builder) auditPiece(ctx context.Context, job Job, view *window.View, text string, say func(string)) error {
	options := engine.Options{"max_tokens": ladder.AuditAnswer(view), "chat_template_kwargs": noThinking()}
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

// splitLog returns all of view's messages but the last as labelled text, in pieces of at most so many tokens.
func splitLog(view *window.View, tokens int) (pieces []string) {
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
