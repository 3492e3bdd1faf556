package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/turn"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// maxLookups limits the lookups in one request. A lookup is a reply that calls only server tools, such as recall.
const maxLookups = 4

// offerServerTools adds the server tools where the client cannot notice them: it has tools of its own, leaves the
// choice of tool to the model, and asks for one reply.
func (r *request) offerServerTools() {
	choice, _ := json.Marshal(r.options["tool_choice"]) // it came from JSON
	modelChooses := slices.Contains([]string{"null", `"auto"`, `"none"`}, string(choice))
	oneReply := r.options["n"] == nil
	if r.setup.Tools != nil && modelChooses && !r.narrowed && oneReply {
		r.served = turn.AllServerTools().Except(func(name string) bool { return openai.FindTool(r.setup.Tools, name) != nil })
	}
}

// ask calls the model, and answers its lookups, until a reply is for the client. It returns that reply twice: as it is
// to be stored, and as the client sees it, which includes the text of the lookups before it.
func (t *roundTrip) ask(ctx context.Context) (reply, seen chat.Message, err error) {
	job := t.reportIgnored(t.job)
	for lookups := 0; ; lookups++ {
		if lookups == maxLookups {
			job.Options = job.Options.With(engine.Options{"tool_choice": "none"})
		}
		if reply, err = t.askOnce(ctx, job); err != nil {
			return reply, seen, err
		}
		served, own := job.ServerTools.Split(reply.Calls)
		earlier := seen
		seen = reply
		seen.Text = t.history.joined(earlier.Text, reply.Text)
		seen.Reasoning = earlier.Reasoning + reply.Reasoning
		seen.Calls = own
		switch {
		case served != nil && own != nil:
			lookup, rest := splitReply(reply, served, own)
			return rest, seen, t.lookUp(ctx, job, lookup)
		case served == nil, reply.Ending != "", lookups == maxLookups:
			reply.Calls = own
			return reply, seen, nil
		}
		if err := t.lookUp(ctx, job, reply); err != nil {
			return reply, seen, err
		}
		t.client.nextReply()
	}
}

// splitReply splits a reply that calls both server tools and the client's into two, so that in the log each call is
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

// lookUp runs the calls of a lookup, and stores it with their results.
func (t *roundTrip) lookUp(ctx context.Context, job turn.Job, reply chat.Message) error {
	entries := []chat.Entry{chat.Said(reply)}
	for _, call := range reply.Calls {
		text, err := job.ServerTools.Run(ctx, t.proxy.builder, job, call)
		entries = append(entries, chat.Said(tool.Observation(call, text, err)))
	}
	return job.Log.Append(ctx, entries...)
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
