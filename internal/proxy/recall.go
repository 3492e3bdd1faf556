package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/prompt"
	"precis/internal/recall"
	"precis/internal/tool"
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
	r.recall = r.setup.Tools != nil && nameFree && modelChooses && oneReply
}

// ask gets replies until one is for the client, and answers their calls to the recall tool itself. It returns that
// reply as the log is to have it, and as the client sees it: with the words of those before.
// Such a call beside one of the client's is dropped, since its result would come between that call and the client's.
func (t *turn) ask(ctx context.Context) (reply, seen chat.Message, err error) {
	job := t.job
	isRecall := func(call chat.Call) bool { return job.Recall && call.Name == recall.ToolName }
	for lookups := 0; ; lookups++ {
		if lookups == maxLookups {
			job.Options = job.Options.With(engine.Options{"tool_choice": "none"})
		}
		if reply, err = t.askOnce(ctx, job); err != nil {
			return reply, seen, err
		}
		own := slices.DeleteFunc(slices.Clone(reply.Calls), isRecall)
		earlier := seen
		seen = reply
		seen.Text = t.history.joined(earlier.Text, reply.Text)
		seen.Reasoning = earlier.Reasoning + reply.Reasoning
		seen.Calls = own
		onlyLooksUp := len(reply.Calls) > 0 && len(own) == 0 && reply.Ending == ""
		if !onlyLooksUp || lookups == maxLookups {
			reply.Calls = own
			return reply, seen, nil
		}
		entries := []chat.Entry{chat.Said(reply)}
		for _, call := range reply.Calls {
			text, err := t.proxy.room.Recall(ctx, job, call)
			entries = append(entries, chat.Said(tool.Observation(call, text, err)))
		}
		if err := job.Log.Append(ctx, entries...); err != nil {
			return reply, seen, err
		}
		t.client.again()
	}
}

// joined returns the words of two replies as the client will send them back.
func (r *request) joined(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + r.joint + second
}

// askOnce gets one reply, as far as any stop sequence.
func (t *turn) askOnce(ctx context.Context, job prompt.Job) (chat.Message, error) {
	reply, err := t.proxy.room.Ask(ctx, job)
	if stop, met := errors.AsType[stopMet](err); met {
		return stop.cut(reply, t.sent), nil
	}
	return reply, err
}
