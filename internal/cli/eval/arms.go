package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/engine"
	"precis/internal/turn"
)

// arm is one of the strategies that are compared. It holds a job's conversation, and decides what the model gets.
type arm interface {
	add(context.Context, chat.Message) error
	// ask returns the model's next reply, and does not add it.
	ask(context.Context) (chat.Message, error)
}

// verbatim sends every message as it is. None of Précis's rules has a part in it.
type verbatim struct {
	client   *engine.Client
	model    string
	tools    json.RawMessage
	messages []chat.Message
}

func (t *verbatim) add(_ context.Context, m chat.Message) error {
	t.messages = append(t.messages, m)
	return nil
}

func (t *verbatim) request() engine.Request {
	messages := append([]chat.Message{{Role: chat.System, Text: jobSystem}}, t.messages...)
	return engine.Request{Model: t.model, Messages: messages, Tools: t.tools, Options: jobOptions()}
}

func (t *verbatim) count(ctx context.Context) (int, error) { return t.client.Count(ctx, t.request()) }

func (t *verbatim) ask(ctx context.Context) (chat.Message, error) {
	return t.client.Complete(ctx, engine.Call{Request: t.request()})
}

// rehearsal is a dry run without a model. Its empty replies are all replaced by the expected ones, so it ends up with
// the conversation of a perfect run.
type rehearsal struct{ verbatim }

func (*rehearsal) ask(context.Context) (chat.Message, error) { return chat.Message{}, nil }

// count leaves out the last answer, since some templates render only a conversation that waits for one.
func (r *rehearsal) count(ctx context.Context) (int, error) {
	waiting := r.verbatim
	if last := len(r.messages) - 1; r.messages[last].Role == chat.Assistant {
		waiting.messages = r.messages[:last]
	}
	return waiting.count(ctx)
}

// truncating drops the oldest turns, and then the oldest steps, but never the newest request.
type truncating struct {
	verbatim
	window int
}

// keptPercent is how full the window is after truncation. Dropping only one step would miss the cache at every step.
const keptPercent = 75

func (t *truncating) ask(ctx context.Context) (chat.Message, error) {
	for limit := t.window - replyTokens; ; limit = t.window * keptPercent / 100 {
		tokens, err := t.count(ctx)
		if err != nil {
			return chat.Message{}, err
		}
		if tokens <= limit || !t.dropOldest() {
			return t.verbatim.ask(ctx)
		}
	}
}

// dropOldest drops the oldest step, and its request if that has no other step. It reports false if only the newest
// step is left.
func (t *truncating) dropOldest() bool {
	const stepLength = 2 // a call and its result
	switch {
	case len(t.messages) <= 1+stepLength && !slices.ContainsFunc(t.messages[1:], isRequest):
		return false
	case t.messages[1].Calls != nil:
		t.messages = slices.Delete(t.messages, 1, 1+stepLength)
	default: // a request and its answer
		t.messages = t.messages[2:]
	}
	return true
}

func isRequest(m chat.Message) bool { return m.IsRequest() }

// throughPrecis makes room at the same moments as the chat does, and answers calls to server tools.
type throughPrecis struct {
	trial *Trial
	job   turn.Job
	log   turn.ReplayLog
	asked bool // room has been made for the reply that comes next
}

// maxLookups limits the consecutive replies that call a server tool.
const maxLookups = 2

func newThroughPrecis(ctx context.Context, t *Trial, c Case) (*throughPrecis, error) {
	for _, client := range t.Small.Engines.Main().Clients {
		model, err := client.Model(ctx, "")
		if err != nil {
			return nil, err
		}
		client.RecordWindow(model, t.Window)
	}
	p := &throughPrecis{trial: t}
	p.job = turn.Job{
		ID:          fmt.Sprintf("%s-%d", c.Name, c.Seed),
		Log:         &p.log,
		Policy:      t.Policy,
		Setup:       chat.Setup{System: jobSystem, Tools: c.tools},
		Options:     jobOptions(),
		ServerTools: turn.AllServerTools(),
	}
	return p, nil
}

func (p *throughPrecis) add(ctx context.Context, m chat.Message) (err error) {
	switch {
	case m.IsRequest() && p.log.Entries != nil:
		_, err = p.trial.Small.Compact(ctx, p.job, planner.TurnEnd)
	case m.Role == chat.Assistant && !p.asked:
		_, err = p.trial.Small.Prepare(ctx, p.job)
	}
	p.asked = false
	say(&p.log, m)
	return err
}

func (p *throughPrecis) ask(ctx context.Context) (chat.Message, error) {
	builder := p.trial.Small
	tools := p.job.ServerTools
	p.asked = true
	for lookups := 0; ; lookups++ {
		if err := builder.Settle(ctx, p.job, func() {}); err != nil {
			return chat.Message{}, err
		}
		reply, err := builder.Ask(ctx, p.job)
		if err != nil || lookups == maxLookups || len(reply.Calls) == 0 || !tools.Has(reply.Calls[0].Name) {
			return reply, err
		}
		p.trial.Replied(reply, reply.Calls[0].Name)
		reply.Calls = reply.Calls[:1]
		served := builder.Serve(ctx, p.job, nil, reply.Calls[0])
		reply.Generated = true
		say(&p.log, reply, tool.Observation(reply.Calls[0], served.Text, served.Err))
	}
}
