package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/engine"
	"precis/internal/turn"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// maxLookups bounds the replies in one request that only call the recall tool.
const maxLookups = 4

// offerRecall allows the recall tool where one more tool changes nothing for the client: it has tools of its own,
// none by that name, and leaves the choice to the model.
func (r *request) offerRecall() {
	choice, _ := json.Marshal(r.options["tool_choice"]) // it came from JSON
	modelChooses := slices.Contains([]string{"null", `"auto"`, `"none"`}, string(choice))
	nameFree := openai.FindTool(r.setup.Tools, recall.ToolName) == nil
	oneReply := r.options["n"] == nil
	r.recall = r.setup.Tools != nil && nameFree && modelChooses && !r.narrowed && oneReply
}

// ask gets replies until one is for the client, and answers their calls to the recall tool itself. It returns that
// reply as the log is to have it, and as the client sees it: with the words of those before.
func (t *roundTrip) ask(ctx context.Context) (reply, seen chat.Message, err error) {
	job := t.tellingIgnored(t.job)
	for lookups := 0; ; lookups++ {
		if lookups == maxLookups {
			job.Options = job.Options.With(engine.Options{"tool_choice": "none"})
		}
		if reply, err = t.askOnce(ctx, job); err != nil {
			return reply, seen, err
		}
		recalls, own := sortCalls(job, reply.Calls)
		earlier := seen
		seen = reply
		seen.Text = t.history.joined(earlier.Text, reply.Text)
		seen.Reasoning = earlier.Reasoning + reply.Reasoning
		seen.Calls = own
		switch {
		case recalls != nil && own != nil:
			lookup, rest := splitReply(reply, recalls, own)
			return rest, seen, t.lookUp(ctx, job, lookup)
		case recalls == nil, reply.Ending != "", lookups == maxLookups:
			reply.Calls = own
			return reply, seen, nil
		}
		if err := t.lookUp(ctx, job, reply); err != nil {
			return reply, seen, err
		}
		t.client.again()
	}
}

// sortCalls returns the calls to the recall tool, and the client's own.
func sortCalls(job turn.Job, calls []chat.Call) (recalls, own []chat.Call) {
	for _, call := range calls {
		if job.Recall && call.Name == recall.ToolName {
			recalls = append(recalls, call)
		} else {
			own = append(own, call)
		}
	}
	return recalls, own
}

// splitReply makes two steps of a reply with both kinds of call, so that each call is followed by its result. The
// lookup has the words and the thoughts, which are signed for that place, and the rest has the cost.
func splitReply(reply chat.Message, recalls, own []chat.Call) (lookup, rest chat.Message) {
	signed := func(calls []chat.Call) []chat.Call { // Gemini signs only a step's first call, and refuses a step without
		calls = slices.Clone(calls)
		calls[0].Extra = cmp.Or(calls[0].Extra, reply.Calls[0].Extra)
		return calls
	}
	lookup = reply
	lookup.Calls, lookup.Usage, lookup.Ending = signed(recalls), nil, ""
	rest = chat.Message{Role: chat.Assistant, Calls: signed(own), Usage: reply.Usage, Ending: reply.Ending}
	lookup.Blocks, rest.Blocks = anthropic.SplitBlocks(reply.Blocks, own)
	return lookup, rest
}

// lookUp stores a reply that only calls the recall tool, and the results.
func (t *roundTrip) lookUp(ctx context.Context, job turn.Job, reply chat.Message) error {
	entries := []chat.Entry{chat.Said(reply)}
	for _, call := range reply.Calls {
		text, err := t.proxy.room.Recall(ctx, job, call)
		entries = append(entries, chat.Said(tool.Observation(call, text, err)))
	}
	return job.Log.Append(ctx, entries...)
}

// joined returns the words of two replies as the client will send them back.
func (r *request) joined(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + r.joint + second
}

// askOnce gets one reply, as far as any stop sequence.
func (t *roundTrip) askOnce(ctx context.Context, job turn.Job) (chat.Message, error) {
	reply, err := t.proxy.room.Ask(ctx, job)
	if stop, met := errors.AsType[stopMet](err); met {
		return stop.cut(reply, t.sent), nil
	}
	return reply, err
}
