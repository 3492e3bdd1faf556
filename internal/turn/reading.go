package turn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/reading"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// readDocuments does what the latest request needs done with texts that are too large for the window, before its
// prompt is prepared. If that has produced the whole reply, it reports true. Otherwise the reply holds what its
// listeners have been told ahead of the model's words, which is mostly nothing.
func (b *Builder) readDocuments(ctx context.Context, job Job) (reply chat.Message, answered bool, err error) {
	path := job.Log.Path()
	if last := chat.LastMessage(path); last == nil || last.IsReply() { // a reply is being continued
		return reply, false, nil
	}
	isLong := func(e chat.Entry) bool { return e.Message != nil && window.IsLong(e.Message) }
	if !slices.ContainsFunc(path, isLong) && !job.Policy.For(path).Audit {
		return reply, false, nil // most requests, and quickly
	}
	view, err := b.arrive(ctx, job)
	if err != nil {
		return reply, false, err
	}
	if view, err = b.decideReading(ctx, job, view); err != nil {
		return reply, false, err
	}
	if !chat.ProgressOf(view.Path).AwaitsParts() {
		return reply, false, nil
	}
	return b.readInParts(ctx, job, view)
}

// decideReading stores the reading that the latest request needs, if it needs a new one, and returns the view with it.
func (b *Builder) decideReading(ctx context.Context, job Job, view *window.View) (*window.View, error) {
	decided, err := b.auditReading(ctx, job, view)
	if decided == nil && err == nil {
		judge := reading.Judge{View: view, Ask: b.asker(job, view), MayRewrite: job.wantsOnlyWords()}
		decided, err = judge.Decide(ctx)
	}
	if decided == nil || err != nil {
		return view, err
	}
	if err := reading.CheckCost(view, decided); err != nil {
		return view, err
	}
	if err := job.Log.Append(ctx, chat.Entry{Kind: chat.KindReading, Reading: decided}); err != nil {
		return view, err
	}
	return b.View(ctx, job) // with the engine's speed, which the judging may have been the first to show
}

// wantsOnlyWords reports whether nobody waits for a tool call or for JSON, so that a reading may be the whole reply.
func (job Job) wantsOnlyWords() bool {
	isAgents := job.Setup.Proxied && job.Setup.Tools != nil
	return !isAgents && modelChooses(job.Options)
}

// auditReading returns the reading of the whole conversation, if a new request in the chat's audit mode needs one.
func (b *Builder) auditReading(ctx context.Context, job Job, view *window.View) (*chat.Reading, error) {
	isNew := chat.LastMessage(view.Path).IsRequest() && chat.ProgressOf(view.Path).Reading == nil
	if !view.Policy.Audit || job.Setup.Proxied || !isNew {
		return nil, nil
	}
	prompt, err := b.measure(ctx, job, view)
	if err != nil || !prompt.AuditsInParts() {
		return nil, err
	}
	return &chat.Reading{Need: chat.NeedNotes, Audit: true}, nil
}

// readInParts finishes the view's reading. Its results are those of readDocuments.
func (b *Builder) readInParts(ctx context.Context, job Job, view *window.View) (chat.Message, bool, error) {
	prompt, err := b.measure(ctx, job, view)
	if err != nil {
		return chat.Message{}, false, err
	}
	job.Log.Notify(Update{Stage: Thinking})
	b.notifyGauge(ctx, job, prompt.Prompt)
	if job.Sending != nil {
		job.Sending(prompt)
	}
	voice := newVoice(job, prompt)
	started := time.Now()
	reader := reading.Reader{
		View:     view,
		Ask:      b.asker(job, view),
		Store:    func(ctx context.Context, e chat.Entry) error { return job.Log.Append(ctx, e) },
		Say:      voice.say,
		Progress: func(p reading.Progress) { job.notifyProgress(partProgress(p, time.Since(started), view)) },

		MayAnswer: job.wantsOnlyWords(),
	}
	outcome, err := reader.Read(ctx)
	switch {
	case outcome.Answered && (err == nil || errors.Is(err, errReplyLimit)):
		return voice.reply, true, voice.end()
	case err != nil:
		return voice.reply, true, err
	case modelChooses(job.Options) && !relaysOwnEvents(view): // else the reply must be the model's alone
		err = voice.say(reading.Apology(outcome.Failed...))
	}
	return voice.reply, false, err
}

// partProgress adds the time left, by the pace so far, or before the first part by the engine's speed.
func partProgress(p reading.Progress, elapsed time.Duration, view *window.View) *engine.Progress {
	const notesDivisor = 6 // a text has about so many times the tokens of the notes on it
	speed := view.Model.Speed
	progress := &engine.Progress{Part: p.Part, Of: p.Parts}
	switch {
	case p.Done > 0:
		progress.Seconds = int(elapsed.Seconds() * float64(p.Left) / float64(p.Done))
	case speed.Prompt > 0:
		read := float64(p.Left / chat.RoughBytesPerToken)
		written := read
		if view.Reading.Need != chat.NeedRewrite {
			written /= notesDivisor
		}
		progress.Seconds = int(read / speed.Prompt)
		if speed.Reply > 0 {
			progress.Seconds += int(written / speed.Reply)
		}
	}
	return progress
}

// asker returns the way to put a reading's questions to the job's engine.
func (b *Builder) asker(job Job, view *window.View) reading.Ask {
	side := sideClient{job: job, view: view, client: b.Client(job), model: view.Model, quiet: true}
	ask := func(ctx context.Context, request summary.Request) (chat.Message, error) {
		answer, err := side.ask(ctx, request)
		if !errors.Is(err, summary.ErrBrokeOff) { // which is charged already
			job.Charge(ctx, view.Model, answer.Usage)
		}
		return answer, err
	}
	return func(ctx context.Context, q reading.Question) (answer chat.Message, err error) {
		alone := summary.Request{Tokens: q.Tokens, Choice: true, Messages: q.Turns}
		err = summary.ErrNoFit
		if q.OnTop && view.Size().Unscaled() < view.Model.Window {
			onTop := alone
			onTop.Messages = append(view.Asking(view.FirstUnanswered, q.Turns[0].Text), q.Turns[1:]...)
			onTop.Tools, onTop.OnTop = view.Tools(), true
			side.restore = b.restorer(job, view.Model)
			answer, err = ask(ctx, onTop)
			side.restore = nil
		}
		if errors.Is(err, summary.ErrNoFit) {
			answer, err = ask(ctx, alone)
		}
		switch {
		case errors.Is(err, summary.ErrNoFit):
			err = reading.ErrNoFit
		case errors.Is(err, summary.ErrBrokeOff):
			err = chat.Errorf(chat.CodeEngine, "The service's answer broke off. Try again: what has been read is kept.")
		case engine.IsRejection(err):
			err = reading.Refusal(strings.ToLower(err.Error()[:1]) + strings.TrimSuffix(err.Error()[1:], "."))
		}
		return answer, err
	}
}
