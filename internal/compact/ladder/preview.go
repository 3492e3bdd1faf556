package ladder

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/recall"
	"precis/internal/compact/reduce"
	"precis/internal/compact/window"
)

// Previewer predicts what sending a draft would do, by running the ladder with stand-ins for the engine and the model.
// Its fields must not change after the first preview.
type Previewer struct {
	Basis window.Basis // its Rules.Count must be set
	Path  []chat.Entry // the branch that the basis was counted on
	Index *recall.Index
	Raw   func(string) int // counts text with its control tokens live
	Exact bool             // it and Rules.Count are exact

	files   []chat.Message
	counted *window.View // as the server counted it
	stage   *stage       // of the last preview
}

// Draft is what the user has not sent yet, besides its files.
type Draft struct {
	Text     string          `json:"text"`
	Audit    bool            `json:"audit"`    // its turn is to run in audit mode
	Settings json.RawMessage `json:"settings"` // those that the user has moved and not applied
	Unread   []string        `json:"unread"`   // the names of files whose text is not known
	// Recalled, unless it is nil, is what the server says that the text would recall.
	Recalled []chat.Passage `json:"recalled"`
	// Offer is the tools that the server says it would offer with those.
	Offer *chat.Offer `json:"offer"`
}

// Preview is what would happen if a draft were sent now.
type Preview struct {
	Gauge     window.Gauge   `json:"gauge"`
	Plan      planner.Plan   `json:"plan"`      // all the ladder's edits as one, but for the clips of what arrives
	Arrivals  []Arrival      `json:"arrivals"`  // the new documents
	Reading   window.Reading `json:"-"`         // the setting for those
	InParts   bool           `json:"in_parts"`  // audit mode would have the conversation read in parts
	Seconds   float64        `json:"seconds"`   // that the edits would take the engine; 0 if its speed is not known yet
	Recalled  int            `json:"recalled"`  // passages that the draft would bring back
	Unapplied bool           `json:"unapplied"` // all this holds under settings that sending does not use yet
	Unread    []string       `json:"unread"`    // the files that all this leaves out
	// Afterwards is the edit that a reply of the usual length would then bring about, if any.
	Afterwards *planner.Plan `json:"afterwards,omitempty"`
}

// Arrival is a new file or request that is too large to be shown whole.
type Arrival struct {
	Name    string  `json:"name"`
	Tokens  int     `json:"tokens"`
	Seconds float64 `json:"seconds"` // that reading all of it would take; 0 if the engine's speed is not known yet
}

// stage caches what stays the same from one keystroke to the next.
type stage struct {
	settings string
	audit    bool

	view    *window.View  // of the path, under those
	loaded  *window.View  // and with the files
	scratch []chat.Entry  // loaded's path, with room for a draft, so that no keystroke has to copy it
	index   *recall.Index // of that path
}

// Attach sets the files that go with every later draft.
func (p *Previewer) Attach(files []chat.Message) {
	p.files = files
	p.stage = nil
}

// Preview returns the gauge with a draft, and the edits that sending it would make.
func (p *Previewer) Preview(draft Draft) (Preview, error) {
	if err := p.updateStage(draft); err != nil {
		return Preview{}, err
	}
	r := dryRun{Previewer: p, text: draft.Text}
	r.preview.Unapplied = len(draft.Settings) > len("{}")
	r.preview.Unread = draft.Unread
	r.preview.Reading = p.stage.view.Policy.Reading
	if !r.preview.Unapplied && !draft.Audit && len(p.files) == 0 { // the server knew of none of these
		r.serverRecall = draft.Recalled
		r.serverOffer = draft.Offer
	}
	if strings.TrimSpace(r.text) == "" && len(p.files)+len(draft.Unread) > 0 {
		r.text = chat.FilesOnly
	}
	r.run()
	r.preview.Seconds = r.preview.Plan.Seconds(p.Basis.Rules.Model.Speed)
	r.preview.Gauge.Exact = r.preview.Gauge.Exact && len(draft.Unread) == 0
	return r.preview, nil
}

func (p *Previewer) updateStage(draft Draft) error {
	if p.counted == nil {
		p.counted = window.Replay(p.Path, p.Basis.Rules)
	}
	last := p.stage
	if last != nil && last.settings == string(draft.Settings) && last.audit == draft.Audit {
		return nil
	}
	next := &stage{settings: string(draft.Settings), audit: draft.Audit, view: p.counted, index: p.Index}
	if len(draft.Settings) > len("{}") || draft.Audit {
		policy, err := p.Basis.Rules.Policy.With(draft.Settings)
		if err != nil {
			return err
		}
		rules := p.Basis.Rules
		rules.Policy = policy
		rules.Policy.Audit = policy.Audit || draft.Audit
		next.view = window.Replay(p.Path, rules)
	}
	next.scratch = slices.Grow(slices.Clip(p.Path), len(p.files)+1)
	for _, file := range p.files {
		next.scratch = chat.Append(next.scratch, chat.Said(file))
	}
	next.loaded = next.view.At(next.scratch)
	if len(p.files) > 0 { // selecting from a large one is too slow for every keystroke
		if clips := reduce.Arrivals(next.loaded, p.Basis.Load.Fixed()); clips != nil {
			next.scratch = slices.Grow(chat.Append(next.scratch, chat.Entry{Kind: chat.KindClip, Clips: clips}), 1)
			next.loaded = next.view.At(next.scratch)
		}
	}
	switch {
	case last != nil:
		next.index = last.index
	case len(p.files) > 0:
		next.index = new(recall.Index) // the lasting one must not learn what may never be sent
	}
	p.stage = next
	return nil
}

// dryRun is one preview while it is worked out.
type dryRun struct {
	*Previewer
	text         string
	serverRecall []chat.Passage // what the server would recall, if that is known
	serverOffer  *chat.Offer    // and what it would then offer, if anything
	passages     []chat.Passage // recalled before anything was counted
	estimate     func(context.Context, *window.View) (window.Load, error)
	preview      Preview
}

func (r *dryRun) hasRequest() bool { return strings.TrimSpace(r.text) != "" }

// run does what the server does with a request: admit it, try audit mode, and prepare its prompt.
func (r *dryRun) run() {
	view := r.stage.loaded
	fixed := r.Basis.Load.Fixed()
	if r.hasRequest() {
		view = view.At(chat.Append(r.stage.scratch, chat.Said(chat.Message{Role: chat.User, Text: r.text})))
		request := view.Item(chat.LastSeq(view.Path)).Tokens.Unscaled()
		if before := r.stage.view; !before.Admits(request, fixed) {
			r.measure(view)
			r.preview.Plan = planner.Plan{Refused: true, Reason: before.TooLarge(request, fixed).Text}
			return
		}
	}
	if view.Policy.Audit && len(view.Items) > 1 {
		r.preview.InParts = Prompt{View: view, Load: r.measure(view)}.AuditsInParts()
	}
	r.prepare(view)
}

func (r *dryRun) prepare(view *window.View) {
	l := Ladder{
		Fixed:      r.Basis.Load.Fixed(),
		Count:      r.count,
		Summarise:  LikelySummary,
		Carry:      LikelyCarry,
		Recall:     r.recall,
		Offer:      r.offer,
		Decided:    r.record,
		RejectedAt: r.Basis.RejectedAt,
	}
	end, err := l.Prepare(context.Background(), view)
	plan := &r.preview.Plan
	plan.Before = r.preview.Gauge.Used
	plan.After = plan.Before
	switch {
	case err != nil: // the stand-ins cannot fail, so it is a refusal
		*plan = planner.Plan{Refused: true, Reason: err.Error(), Before: plan.Before, After: plan.Before}
	case plan.Changes():
		plan.After = end.Load.Used
		plan.Reason = ""
	}
	if err == nil && r.hasRequest() {
		r.predictTurnEnd(end)
	}
}

// predictTurnEnd notes what the ladder would do first once the reply to a prompt has come.
func (r *dryRun) predictTurnEnd(prompt Prompt) {
	view := prompt.View
	reply := usualReply(view)
	if reply == 0 || prompt.Load.Used+reply < view.Threshold(prompt.Load.Fixed()) {
		return // most keystrokes, and quickly
	}
	view = view.With(chat.Said(chat.Message{Role: chat.Assistant, Text: Filler(&view.Rules, reply)}))
	load, _ := r.estimate(context.Background(), view) // an estimate cannot fail
	l := Ladder{RejectedAt: r.Basis.RejectedAt}
	if plan := l.plan(Prompt{View: view, Load: load}, planner.TurnEnd); plan.Cut != nil || plan.Mask != nil {
		r.preview.Afterwards = &plan
	}
}

// usualReply returns the mean size of the last few replies that ended a turn, or 0 if there are none.
func usualReply(view *window.View) int {
	const few = 3
	tokens, replies := 0, 0
	for i := len(view.Items) - 1; i >= 0 && replies < few; i-- {
		if m := view.Items[i].Original; m.Role == chat.Assistant && m.EndsTurn() {
			tokens += view.Count(m.Text)
			replies++
		}
	}
	return tokens / max(replies, 1)
}

// offer leaves the choice to the server, which alone has the schemas.
func (r *dryRun) offer(_ context.Context, view *window.View) *chat.Offer {
	hasBeenMade := r.estimate != nil || len(view.Path) > 0 && view.Path[len(view.Path)-1].Offer != nil
	if !r.hasRequest() || hasBeenMade {
		return nil
	}
	return r.serverOffer
}

func (r *dryRun) recall(_ context.Context, view *window.View) []chat.Passage {
	if !r.hasRequest() || r.preview.InParts {
		return nil
	}
	if slices.ContainsFunc(view.ItemsFrom(view.FirstUnanswered), (*window.Item).IsSelected) {
		// Indexing a new document is too slow for a keystroke, and its passages mostly fill their share.
		const frame = 64
		return []chat.Passage{{Text: Filler(&view.Rules, view.DocumentBudget()-frame), Place: new(chat.Place)}}
	}
	earlier := *view // without the request, which would be its own best match
	earlier.Path = r.stage.scratch
	isFirst := r.estimate == nil
	var passages []chat.Passage
	if isFirst && r.serverRecall != nil {
		passages = append(passages, r.serverRecall...)
	} else {
		passages = r.stage.index.ForRequest(&earlier, r.text)
	}
	if isFirst {
		r.passages = passages
	}
	r.preview.Recalled += len(passages)
	return passages
}

// count is the ladder's. Its first prompt is counted as the engine would, and those after an edit in proportion.
func (r *dryRun) count(ctx context.Context, view *window.View) (window.Load, error) {
	if r.estimate != nil {
		return r.estimate(ctx, view)
	}
	if r.hasRequest() { // and not after a stop, when those of the last one are still unanswered
		r.noteArrivals(view)
	}
	load := r.measure(view)
	r.estimate = Estimating(load, view.Scale(load))
	return load, nil
}

// measure counts a view in which the draft has just arrived, and makes it the preview's gauge.
func (r *dryRun) measure(view *window.View) window.Load {
	before := r.stage.view
	load := r.Basis.Load
	unmasked := (before.Size() - r.counted.Size()).Unscaled() // audit mode lifts masks
	load.Used += unmasked
	gauge := before.Gauge(load)

	said, files := r.growth(view)
	opening := view.OpeningOfferSize() - before.OpeningOfferSize()
	said += opening
	load.Tools += opening
	gauge.Tools = view.ToolsInView()
	seam := r.Basis.Seam
	if r.preview.Arrivals != nil {
		seam = nil // the passages are not known yet
	}
	if r.hasRequest() && seam != nil {
		request := view.WithOffer(r.serverOffer, view.RequestText(r.text, r.passages))
		load.Used = seam.Count(request, r.Raw) + unmasked + files
	} else {
		load.Used += said + files
	}
	gauge.Exact = gauge.Exact && unmasked == 0 && files == 0
	if r.hasRequest() {
		recallIsKnown := !r.Basis.Embeds && view.Deferral == nil && !view.Remembers() || r.serverRecall != nil
		// What the model takes a request for decides whether it gets passages of a document.
		mayGetPassages := slices.ContainsFunc(before.Documents(), func(d window.Document) bool { return d.Recent })
		gauge.Exact = gauge.Exact && r.Exact && seam != nil && recallIsKnown && !mayGetPassages
	}
	if r.hasRequest() || files != 0 {
		gauge = gauge.WithDraft(load.Used, said+files)
	}
	r.preview.Gauge = gauge
	return load
}

// growth returns the tokens that the request adds to view with what it recalls, and those that files add.
// The files that an edit keeps were counted whole, so their clips take some away.
func (r *dryRun) growth(view *window.View) (said, files int) {
	const blankLine = 1 // a file and the request are one message, with a blank line between them
	before := r.stage.view.Items
	for i := range view.Items {
		item := &view.Items[i]
		switch {
		case i < len(before) && item.Clip != before[i].Clip:
			files += (item.Tokens - before[i].Tokens).Unscaled()
		case i < len(before):
		case item.Original.IsObservation():
			files += item.Tokens.Unscaled() - view.Model.Template.PerMessage + blankLine
		default:
			said += item.Tokens.Unscaled()
		}
	}
	return said, files
}

func (r *dryRun) noteArrivals(view *window.View) {
	for _, item := range slices.Backward(view.Items) {
		if item.Original.Role == chat.Assistant {
			break
		}
		if item.Clip != nil {
			arrival := Arrival{Name: item.Original.Title(), Tokens: item.Clip.Missing + item.Tokens.Unscaled()}
			if speed := view.Model.Speed.Prompt; speed > 0 {
				arrival.Seconds = float64(arrival.Tokens) / speed
			}
			r.preview.Arrivals = slices.Insert(r.preview.Arrivals, 0, arrival)
		}
	}
}

func (r *dryRun) record(d Decision) {
	if !d.Arrival {
		merge(&r.preview.Plan, d.Plan)
	}
}

func merge(all *planner.Plan, next planner.Plan) {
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
