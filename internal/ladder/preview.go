package ladder

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/recall"
	"precis/internal/window"
)

// Previewer foresees what sending a draft would do, by running the ladder with stand-ins for the engine and the model.
// Its fields must not change after the first preview.
type Previewer struct {
	Basis window.Basis // its Rules.Count must be set
	Path  []chat.Entry // the branch that the basis was counted on
	Index *recall.Index
	Raw   func(string) int // counts text with its control tokens live
	Exact bool             // it and Rules.Count are exact

	counted *window.View // as the server counted it
	changed *window.View // under the settings in changes
	changes string
	scratch []chat.Entry // Path, with room for a draft, so that no keystroke has to copy it
}

// Draft is what the user has not sent yet.
type Draft struct {
	Text     string
	Settings json.RawMessage // those that the user has moved, which need not be saved
	// Attached is the tokens of the text files that go with it. The server clips them, and alone reads
	// other files, so with any file the gauge is an estimate.
	Attached int
}

// Preview is what would happen if a draft were sent now.
type Preview struct {
	Gauge    window.Gauge `json:"gauge"`
	Plan     window.Plan  `json:"plan"`     // all the ladder's edits as one
	Seconds  float64      `json:"seconds"`  // that they would take the engine; 0 if its speed is not known yet
	Recalled int          `json:"recalled"` // passages that the draft would bring back
}

// Preview returns the gauge with a draft, and the edits that sending it would make.
func (p *Previewer) Preview(draft Draft) (Preview, error) {
	view, err := p.viewUnder(draft.Settings)
	if err != nil {
		return Preview{}, err
	}
	unmasked := (view.Size() - p.counted.Size()).Unscaled() // audit mode lifts masks
	next := Prompt{View: view, Load: p.Basis.Load}
	next.Load.Used += unmasked
	preview := Preview{Gauge: view.Gauge(next.Load)}
	preview.Gauge.Exact = preview.Gauge.Exact && unmasked == 0

	if strings.TrimSpace(draft.Text) != "" || draft.Attached > 0 {
		next = p.add(&preview, next, draft, unmasked)
		request := next.View.Item(chat.LastSeq(p.Path) + 1).Tokens.Unscaled()
		if fixed := next.Load.Fixed(); request > view.LargestRequest(fixed) {
			preview.Plan = window.Plan{Refused: true, Reason: view.TooLarge(request, fixed).Text}
			return preview, nil
		}
	}
	preview.Plan = foresee(next)
	preview.Seconds = preview.Plan.Seconds(view.Model.Speed)
	return preview, nil
}

// viewUnder returns the view of the path under changed settings.
func (p *Previewer) viewUnder(changes json.RawMessage) (*window.View, error) {
	if p.counted == nil {
		const draftEntries = 2 // the request, and what it recalls
		p.counted = window.Replay(p.Path, p.Basis.Rules)
		p.scratch = slices.Grow(slices.Clip(p.Path), draftEntries)
	}
	if len(changes) <= len("{}") {
		return p.counted, nil
	}
	if string(changes) != p.changes {
		policy, err := p.Basis.Rules.Policy.With(changes)
		if err != nil {
			return nil, err
		}
		rules := p.Basis.Rules
		rules.Policy = policy
		p.changed = window.Replay(p.Path, rules)
		p.changes = string(changes)
	}
	return p.changed, nil
}

// add returns the prompt with a draft and what it recalls, and puts them in the preview's gauge.
func (p *Previewer) add(preview *Preview, before Prompt, draft Draft, unmasked int) Prompt {
	view := before.View
	passages := p.Index.ForRequest(view, draft.Text)
	path := chat.Append(p.scratch, chat.Said(chat.Message{Role: chat.User, Text: draft.Text}))
	if passages != nil {
		path = chat.Append(path, chat.Entry{Kind: chat.KindRecall, Passages: passages})
	}
	after := Prompt{View: view.At(path), Load: before.Load}
	added := 0
	for _, item := range after.View.Items[len(view.Items):] {
		added += item.Tokens.Unscaled()
	}
	seam := p.Basis.Seam
	if seam != nil {
		after.Load.Used = seam.Count(view.RequestText(draft.Text, passages), p.Raw) + unmasked
	} else {
		after.Load.Used += added
	}
	attached := min(draft.Attached, view.ArrivalBudget(after.Load.Fixed()))
	after.Load.Used += attached

	countedExactly := p.Exact && seam != nil && attached == 0
	recallIsForeseen := !p.Basis.Embeds || view.Whole()
	preview.Gauge = preview.Gauge.WithDraft(after.Load.Used, added+attached)
	preview.Gauge.Exact = preview.Gauge.Exact && countedExactly && recallIsForeseen
	preview.Recalled = len(passages)
	return after
}

// foresee goes down the ladder from a prompt, and returns all its edits as one plan.
func foresee(start Prompt) window.Plan {
	all := window.Plan{Before: start.Load.Used}
	l := Ladder{
		Fixed:     start.Load.Fixed(),
		Count:     Estimating(start.Load, start.View.Scale(start.Load)),
		Summarise: LikelySummary,
		Carry:     LikelyCarry,
		Decided:   func(d Decision) { merge(&all, d.Plan) },
	}
	end, err := l.Descend(context.Background(), start.View, window.BeforeCall)
	if err != nil { // the stand-ins cannot fail, so it is a refusal
		return window.Plan{Refused: true, Reason: err.Error(), Before: all.Before, After: all.Before}
	}
	all.After = all.Before
	if all.Changes() {
		all.After = end.Load.Used
		all.Reason = ""
	}
	return all
}

func merge(all *window.Plan, next window.Plan) {
	all.Mask = append(all.Mask, next.Mask...)
	all.Clips = append(all.Clips, next.Clips...)
	all.Forced = all.Forced || next.Forced
	all.Reason = next.Reason
	all.Reread = max(all.Reread, next.Reread) // the engine reads once, after the last edit
	all.Written += next.Written
	all.Ledger += next.Ledger
	if next.Cut != nil {
		all.Cut = next.Cut
		all.Standing = next.Standing
	}
}

// Describe says in a sentence what the preview's plan would do, or returns "" if it would do nothing.
func (p *Preview) Describe() string {
	plan := &p.Plan
	var text string
	switch {
	case plan.Refused:
		return plan.Reason
	case plan.Cut != nil:
		text = "Sending will summarise everything above the line"
	case plan.Mask != nil:
		text = "Sending will mask " + chat.Plural(len(plan.Mask), "dimmed message")
	case plan.Clips != nil:
		text = "Sending will clip " + chat.Plural(len(plan.Clips), "message")
	case p.Recalled > 0:
		return "Sending will recall " + chat.Plural(p.Recalled, "passage") + " that the model no longer sees."
	default:
		return ""
	}
	return text + ", freeing about " + chat.Plural(plan.Before-plan.After, "token") + window.Wait(p.Seconds) + "."
}
