package proxy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/turn"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// maxLookups limits the lookups in one request. A lookup is a reply whose calls the proxy answers itself: those of
// server tools such as recall, and those that must not reach a deferred tool.
const maxLookups = 4

var errNoFittingCall = chat.Errorf(chat.CodeEngine,
	"In %d tries the model made no call that fits a tool's schema. Try again, or name the tool in tool_choice.",
	maxLookups+1)

// noMoreCalls ends the last prompt of a request whose lookups have found no call that fits.
const noMoreCalls = "No tool can be called now. Tell the user in plain words what could not be done."

// offerServerTools adds the server tools where the client cannot notice them: it has tools of its own, leaves the
// choice of tool to the model, and asks for one reply.
func (r *request) offerServerTools() {
	if r.narrowed { // what the client has chosen needs no search
		r.setup.Tools = openai.NoneDeferred(r.setup.Tools)
	}
	modelChooses := slices.Contains([]string{"", "auto", "none"}, r.options.Get("tool_choice").String())
	if r.setup.Tools != nil && modelChooses && !r.narrowed && turn.OneReply(r.options) {
		r.served = turn.AllServerTools().Except(func(name string) bool { return openai.FindTool(r.setup.Tools, name) != nil })
	}
}

// hides reports whether a call of a tool is kept from the client while the engine streams it.
func (r *request) hides(tool string) bool { return r.defers || r.served.Has(tool) }

// ask calls the model, and answers its lookups, until a reply is for the client. It returns that reply twice: as it is
// to be stored, and as the client sees it, which includes the text of the lookups before it.
func (t *roundTrip) ask(ctx context.Context) (reply, seen chat.Message, err error) {
	job := t.reportIgnored(t.job)
	mustCall := job.Options.Get("tool_choice").Str == "required"
	for lookups := 0; ; lookups++ {
		if lookups == maxLookups && !mustCall {
			job.Options = job.Options.With(engine.Options{"tool_choice": "none"})
			if t.sent.View.Deferral != nil {
				job.EphemeralText = joinTexts(job.EphemeralText, noMoreCalls)
			}
		}
		if reply, err = t.askOnce(ctx, job); err != nil {
			return reply, seen, err
		}
		served, results, own := t.serve(ctx, job, reply.Calls)
		if reply.Ending == chat.Cut && own == nil && len(served) > 1 {
			// The client's limit has fallen on lookups, which it knows nothing of. The whole ones are answered.
			served, results = served[:len(served)-1], results[:len(results)-1]
			reply.Calls, reply.Ending = served, ""
		}
		earlier := seen
		seen = reply
		seen.Text = t.history.joined(earlier.Text, reply.Text)
		seen.Reasoning = earlier.Reasoning + reply.Reasoning
		seen.Calls = own
		switch {
		case served != nil && own != nil:
			lookup, rest := splitReply(reply, served, own)
			return rest, seen, storeLookup(ctx, job, lookup, results)
		case served != nil && lookups == maxLookups && (mustCall || t.history.defers && seen.Text == ""):
			return reply, seen, errNoFittingCall
		case served == nil, reply.Ending != "", lookups == maxLookups:
			reply.Calls = own
			return reply, seen, nil
		}
		if err := storeLookup(ctx, job, reply, results); err != nil {
			return reply, seen, err
		}
		t.client.nextReply()
	}
}

// serve answers the calls that are the proxy's to answer, and returns them with their results, and then the others.
func (t *roundTrip) serve(
	ctx context.Context, job turn.Job, calls []chat.Call,
) (served []chat.Call, results []chat.Entry, own []chat.Call) {
	for _, call := range calls {
		result := t.proxy.builder.Serve(ctx, job, t.sent.View, call)
		if result == nil {
			own = append(own, call)
			continue
		}
		served = append(served, call)
		results = append(results, chat.Said(tool.Observation(call, result.Text, result.Err)))
	}
	return served, results, own
}

// splitReply splits a reply that has calls for both the proxy and the client into two, so that in the log each call is
// followed by its result. The lookup keeps the text and the reasoning, whose signature is valid only in that position.
// The rest keeps the usage.
func splitReply(reply chat.Message, served, own []chat.Call) (lookup, rest chat.Message) {
	signed := func(calls []chat.Call) []chat.Call { // Gemini signs only a step's first call, and refuses a step without
		calls = slices.Clone(calls)
		calls[0].Extra = cmp.Or(calls[0].Extra, reply.Calls[0].Extra)
		return calls
	}
	lookup = reply
	lookup.Calls, lookup.Usage, lookup.Ending = signed(served), nil, ""
	rest = chat.Message{Role: chat.Assistant, Calls: signed(own), Usage: reply.Usage, Ending: reply.Ending}
	lookup.Blocks, rest.Blocks = anthropic.SplitBlocks(reply.Blocks, own)
	return lookup, rest
}

func storeLookup(ctx context.Context, job turn.Job, reply chat.Message, results []chat.Entry) error {
	return job.Log.Append(ctx, append([]chat.Entry{chat.Said(reply)}, results...)...)
}

// joined returns the text of two replies as the client will resend it: as one message.
func (r *request) joined(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + r.separator + second
}

// askOnce gets one reply, cut at the first stop sequence.
func (t *roundTrip) askOnce(ctx context.Context, job turn.Job) (chat.Message, error) {
	reply, err := t.proxy.builder.Ask(ctx, job)
	if stop, met := errors.AsType[stopMet](err); met {
		return stop.cut(reply, t.sent), nil
	}
	return reply, err
}
