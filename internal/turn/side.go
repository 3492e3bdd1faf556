package turn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// Sampling for side questions. Small models loop at temperature 0, and make things up at their default.
const (
	sideTemperature = 0.3
	repeatPenalty   = 1.1
)

// sideClient sends an engine the questions that are no part of the conversation, such as for a summary.
type sideClient struct {
	job        Job
	view       *window.View
	client     *engine.Client
	model      chat.Model
	restore    func(engine.Restorer)
	background bool // nobody waits for the answer
	quiet      bool // the engine's progress is not passed on, since the asker reports its own
	// mayHaveThought says that an answer was cut or empty, so thinking must be turned off even if that misses the cache.
	mayHaveThought bool
	hasThought     bool // an answer came with reasoning
}

func (a *sideClient) ask(ctx context.Context, question summary.Request) (chat.Message, error) {
	request := engine.Request{
		Model:    a.model.Name,
		Messages: question.Messages,
		Tools:    question.Tools,
		Options:  a.options(question),
	}
	switch {
	case question.OnTop && a.model.Template.Structured:
		request = a.job.sideRequest(a.view, question.Messages, question.Tokens)
	case question.OnTop:
		request.Passthrough = a.job.passthrough(a.view)
	}
	size, err := a.client.Count(ctx, request)
	if err != nil {
		return chat.Message{}, err
	}
	size += request.Media() * a.model.PerMedia
	if size+question.Tokens > a.model.Window {
		return chat.Message{}, summary.ErrNoFit
	}
	reply, err := a.complete(ctx, size, question.Tokens, engine.Call{
		Request:    request,
		Size:       size + question.Tokens,
		Background: a.background,
		Emit:       a.emit,
		Owner:      a.job.ID,
		Restore:    a.restore,
	})
	if overflow := engine.Overflow(err); overflow != nil {
		a.client.RecordWindow(a.model, overflow.Window)
		return reply, summary.ErrNoFit
	}
	if errors.Is(err, engine.ErrMayBeBilled) {
		a.job.Charge(ctx, a.model, reply.Usage)
		return reply, summary.ErrBrokeOff
	}
	if err == nil && a.model.Paid && reply.Text == "" && (reply.Ending == chat.Cut || reply.Ending == chat.Refused) {
		a.job.Charge(ctx, a.model, reply.Usage)
		return reply, summary.ErrNoAnswer
	}
	if err == nil {
		a.client.RecordSpeed(a.model, reply.Usage)
		a.mayHaveThought = a.mayHaveThought || reply.Ending == chat.Cut || reply.Text == ""
		a.hasThought = a.hasThought || reply.Reasoning != ""
	}
	return reply, err
}

// errLongEnough ends an answer that has used for words what it was allowed for thinking.
var errLongEnough = errors.New("the answer has reached its limit")

// complete runs the call of a side question, whose prompt and answer have so many tokens. A model that may think gets
// room for that besides, as far as the window has it.
func (a *sideClient) complete(ctx context.Context, prompt, answer int, call engine.Call) (chat.Message, error) {
	limit := answer
	if a.mayThink() {
		limit = max(min(answer+thinkingAllowance, roomFor(a.model, prompt)), answer)
	}
	call.Options = call.Options.With(engine.Options{"max_tokens": limit})
	call.Passthrough.SideTokens = limit
	if limit == answer || a.model.Paid { // a reply that is cut off has no usage, and so would be missing from the bill
		return a.client.Complete(ctx, call)
	}
	call.Size = prompt + limit
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	emit, written := call.Emit, 0
	call.Emit = func(d engine.Delta) {
		if d.Text != "" { // a local engine streams a token at a time
			written++
		}
		if written > answer {
			stop(errLongEnough)
		}
		if emit != nil {
			emit(d)
		}
	}
	reply, err := a.client.Complete(ctx, call)
	if errors.Is(err, errLongEnough) {
		reply.Ending, err = chat.Cut, nil
	}
	return reply, err
}

// mayThink reports whether the model may reason before it answers, although it is asked not to. A service's models
// show no sign of that, and some local ones have no switch for it.
func (a *sideClient) mayThink() bool {
	hasThought := func(e chat.Entry) bool { return e.IsReply() && e.Message.Reasoning != "" }
	return a.model.Paid || a.hasThought || slices.ContainsFunc(a.view.Path, hasThought)
}

func (a *sideClient) emit(d engine.Delta) {
	if !a.quiet {
		a.job.notifyProgress(d.Progress)
	}
}

// options returns the options for a question. Of the job's own, it keeps only those that affect the rendered prompt.
func (a *sideClient) options(question summary.Request) engine.Options {
	keepsPrompt := question.OnTop && a.model.Template.EarlySwitch && !a.mayHaveThought
	options := a.job.withoutThinking(keepsPrompt).With(engine.Options{
		"max_tokens":     question.Tokens,
		"temperature":    sideTemperature,
		"repeat_penalty": repeatPenalty,
	})
	if question.Choice {
		options = a.forChoices(options, question.Schema)
	}
	if a.view.Policy.CacheShift {
		options["n_cache_reuse"] = minShiftChunk
	}
	if question.Tools != nil {
		options["tool_choice"] = "none"
	}
	return options
}

// forChoices adapts options to a question whose answers are choices, which may repeat and should be deterministic.
// A paid service gets no schema: its models follow the example, and some services reject one.
func (a *sideClient) forChoices(options engine.Options, schema json.RawMessage) engine.Options {
	options["temperature"] = 0
	delete(options, "repeat_penalty")
	if schema != nil && !a.model.Paid {
		format := engine.Options{"name": "answers", "schema": schema}
		options["response_format"] = engine.Options{"type": "json_schema", "json_schema": format}
	}
	return options
}

// noThinking returns the template arguments that turn thinking off.
func noThinking() engine.Options { return engine.Options{"enable_thinking": false} }

func (job Job) notifyProgress(progress *engine.Progress) {
	if progress != nil {
		job.Log.Notify(Update{Delta: &engine.Delta{Progress: progress}})
	}
}
