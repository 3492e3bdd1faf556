package proxy

import (
	"context"
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/wire"
)

// manage carries out the request's context_management with masks and compactions. Room is made as usual besides, so a
// trigger that is larger than the window is never reached.
func (t *roundTrip) manage(ctx context.Context) error {
	asked := t.history.management
	if asked == nil {
		return nil
	}
	t.job.Setup.Omit.ReasoningBefore = startOfThinking(t.branch.Path(), asked.ThinkingTurns)
	if err := t.addSettings(settingsFor(asked)); err != nil {
		return err
	}
	if asked.Clearing == nil && asked.CompactAt <= 0 {
		return nil
	}
	if err := t.clear(ctx, asked.Clearing); err != nil || asked.CompactAt <= 0 {
		return err
	}
	built, err := t.proxy.builder.Prepare(ctx, t.job)
	if err == nil && built.Load.Used > asked.CompactAt {
		_, err = t.proxy.builder.Compact(ctx, t.job, planner.Asked)
	}
	return err
}

func settingsFor(asked *wire.Management) wire.Object {
	settings := wire.Object{}
	if asked.SummaryPrompt != "" {
		settings["summary_prompt"] = asked.SummaryPrompt
	}
	if asked.Clearing == nil {
		return settings
	}
	maskable := map[string]bool{}
	for _, tool := range asked.Clearing.Spared {
		maskable[tool] = false
	}
	settings["maskable"] = maskable
	settings["keep"] = asked.Clearing.Keep
	return settings
}

// addSettings adds settings to the job's. Those that it has already take precedence.
func (t *roundTrip) addSettings(settings wire.Object) error {
	_ = json.Unmarshal(t.job.Changes, &settings) // they have been checked, and may be empty
	changes := wire.Encode(settings)
	if _, err := window.Default().With(changes); err != nil {
		return badRequest("context_management cannot be followed: %v.", err)
	}
	t.job.Changes = changes
	return nil
}

// clear masks the old observations at once, if the prompt has passed the trigger.
func (t *roundTrip) clear(ctx context.Context, clearing *wire.Clearing) error {
	if clearing == nil {
		return nil
	}
	view, err := t.proxy.builder.View(ctx, t.job)
	if err != nil {
		return err
	}
	if view.Model.Template.Structured {
		return nil // masking at every step would invalidate the cache at every step; the planner clears when it pays
	}
	uses, freeable := observations(view)
	due := uses > clearing.Uses && freeable > 0 && freeable >= clearing.AtLeast
	if due && clearing.Tokens > 0 {
		gauge, err := t.proxy.builder.Gauge(ctx, t.job)
		if err != nil {
			return err
		}
		due = gauge.Used > clearing.Tokens
	}
	if !due {
		return nil
	}
	return t.addSettings(wire.Object{"masking": window.Eager})
}

// observations returns how many a view shows, and the tokens of those among them that may be masked.
func observations(view *window.View) (shown, freeable int) {
	for i := len(view.Items) - 1; i >= 0; i-- {
		item := &view.Items[i]
		if !item.Original.IsObservation() || item.Masked != nil {
			continue
		}
		shown++
		if shown > view.Policy.Keep && view.Policy.Masks(item.Original.Tool) {
			freeable += item.Tokens.Unscaled()
		}
	}
	return shown, freeable
}

// startOfThinking returns the request that starts the last so many turns with reasoning, or 0 if all are kept.
func startOfThinking(path []chat.Entry, turns int) int {
	thought := false
	for e := range chat.NewestMessages(path) {
		if turns <= 0 {
			break
		}
		thought = thought || e.Message.Reasoning != ""
		if !e.IsRequest() || !thought {
			continue
		}
		thought = false
		turns--
		if turns == 0 {
			return e.Seq
		}
	}
	return 0
}

// cleared counts the tool results and reasoning that view leaves out, for the answer's context_management. It returns
// nil if the request had none.
func cleared(asked *wire.Management, view *window.View) *wire.Cleared {
	if asked == nil {
		return nil
	}
	var c wire.Cleared
	counted := false // the turn that the item is in
	for i := range view.Items {
		item := &view.Items[i]
		m := item.Original
		switch {
		case m.IsRequest():
			counted = false
		case m.IsObservation() && item.Masked != nil && asked.Clearing != nil:
			c.Uses++
			c.UseTokens += item.Masked.Tokens - item.Masked.Left
		case m.Reasoning != "" && item.Seq < view.Setup.Omit.ReasoningBefore:
			if !counted {
				c.Turns++
			}
			counted = true
			c.ThinkingTokens += view.Count(m.Reasoning)
		}
	}
	return &c
}
