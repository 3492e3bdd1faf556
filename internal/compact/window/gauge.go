package window

import (
	"slices"

	"precis/internal/chat"
)

// Gauge describes the next request.
type Gauge struct {
	Used      int   `json:"used"`
	Window    int   `json:"window"`
	Exact     bool  `json:"exact"`
	Parts     Parts `json:"parts"`
	Reserve   int   `json:"reserve"`
	Threshold int   `json:"threshold"`
	Cached    int   `json:"cached"` // about how much of the prompt the engine has read already
	// CompactFrom is the size from which a page offers to compact.
	CompactFrom int `json:"compact_from"`
	// Tools is nil unless tools are deferred.
	Tools *ToolsInView `json:"tools,omitempty"`
}

// ToolsInView says which of the deferred tools the model sees whole.
type ToolsInView struct {
	Names []string `json:"names"`
	Of    int      `json:"of"` // how many are deferred
}

// ToolsInView returns nil unless tools are deferred.
func (v *View) ToolsInView() *ToolsInView {
	if v.Deferral == nil {
		return nil
	}
	tools := &ToolsInView{Names: []string{}, Of: v.Deferral.Deferred}
	for _, name := range v.Offered().ToolNames() {
		if !slices.Contains(v.Deferral.Own, name) && !slices.Contains(tools.Names, name) {
			tools.Names = append(tools.Names, name)
		}
	}
	return tools
}

// Parts splits a prompt by what its tokens are. They add up to the gauge's Used.
type Parts struct {
	System  int `json:"system"`
	Tools   int `json:"tools"`
	Summary int `json:"summary"`
	Pinned  int `json:"pinned"`
	Masked  int `json:"masked"`
	Live    int `json:"live"`
	Draft   int `json:"draft"`
}

// Gauge returns the gauge of v, whose prompt the engine has counted as load.
func (v *View) Gauge(load Load) Gauge {
	fixed := load.Fixed()
	return Gauge{
		Used:        load.Used,
		Window:      v.Model.Window,
		Exact:       !load.Estimated && !v.Model.Estimated,
		Parts:       v.parts(load),
		Reserve:     v.Reserve(fixed),
		Threshold:   v.ThresholdInForce(fixed),
		Cached:      min(v.cached(fixed), load.Used),
		CompactFrom: v.OfWindow(v.Policy.CompactFrom),
		Tools:       v.ToolsInView(),
	}
}

// parts shares out the engine's count. The live messages get what is left, and with it the error of our estimates.
func (v *View) parts(load Load) (parts Parts) {
	left := load.Used
	take := func(tokens int) int {
		tokens = min(tokens, left)
		left -= tokens
		return tokens
	}
	parts.Tools = take(load.Tools)
	for offer := range v.laterOffers {
		parts.Tools += take(offer.Tokens.Unscaled())
	}
	parts.System = take(load.System)
	parts.Summary = take((v.summarySize - v.addedRules()).Unscaled())
	parts.Pinned = take(v.Pinned().Unscaled())
	parts.Masked = take(v.placeholders().Unscaled())
	if len(v.Items) == 0 {
		parts.System += left
	} else {
		parts.Live = left
	}
	return parts
}

func (v *View) placeholders() (tokens Estimate) {
	for i := range v.Items {
		if v.Items[i].isPlaceholder() {
			tokens += v.Items[i].Tokens
		}
	}
	return tokens
}

// cached returns how much of the view the engine held after its last reply, less all that follows an edit since.
func (v *View) cached(fixed int) int {
	if v.FirstUnanswered == 0 {
		return 0
	}
	reply := &v.Items[v.FirstUnanswered-1]
	usage := reply.Original.Usage
	if usage == nil || reply.Original.Service != v.Model.Service {
		return 0
	}
	held := usage.Prompt + usage.Reply
	if v.RecallLeft() {
		before := v.HeadSize() + Sum(v.Items[:v.FirstUnanswered-requestAndReply])
		held = min(held, fixed+before.Unscaled())
	}
	for i := len(v.Path) - 1; v.Path[i].Seq > reply.Seq; i-- {
		e := &v.Path[i]
		shiftedMask := e.Mask != nil && v.Shifts()
		trailingCut := e.Compaction != nil && e.Compaction.Trailing
		switch {
		case shiftedMask, trailingCut: // a deletion, across which the cache holds
		case e.Setup != nil && changesModel(v.Path[:i], e.Setup):
			held = 0
		case e.Compaction != nil, v.undoesEdit(e):
			held = min(held, fixed)
		case e.Mask != nil && len(e.Mask.Masked) > 0:
			held = min(held, fixed+v.sizeBefore(e.Mask.Masked[0].Seq))
		case e.Kind == chat.KindRestore:
			held = min(held, fixed+v.sizeBefore(e.Target))
		}
	}
	return held
}

func (v *View) undoesEdit(e *chat.Entry) bool {
	target := chat.Find(v.Path, e.Target)
	return e.Kind == chat.KindUndo && (e.ForWindow > 0 || target != nil && target.MakesRoom())
}

// changesModel reports whether a setup that follows a path has another model.
func changesModel(path []chat.Entry, setup *chat.Setup) bool {
	before := chat.SetupOf(path)
	return before.Engine != setup.Engine || before.Model != setup.Model
}

// sizeBefore returns the tokens of the conversation's part of the prompt before the message numbered seq.
func (v *View) sizeBefore(seq int) int {
	index := v.Index(seq)
	return (v.HeadSize() + Sum(v.Items[:index])).Unscaled()
}

// WithDraft returns g grown to used tokens by a draft. The other parts may shift, since a template may render
// earlier messages differently once a new request follows them.
func (g Gauge) WithDraft(used, draft int) Gauge {
	parts := &g.Parts
	settled := g.Used - parts.Live
	parts.Draft = max(min(draft, used-settled), 0)
	parts.Live = used - settled - parts.Draft
	if parts.Live < 0 {
		parts.System += parts.Live
		parts.Live = 0
	}
	g.Used = used
	return g
}
