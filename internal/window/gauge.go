package window

// maxReserve caps the room kept for a reply in a large window.
const maxReserve = 8192

// Load is the engine's count of a view's prompt.
type Load struct {
	Used   int `json:"used"`   // the whole prompt
	System int `json:"system"` // the system prompt, with the template's own opening and closing
	Tools  int `json:"tools"`  // the tool schemas
	// Estimated says that the engine did not count Used, because the view is many times the window.
	Estimated bool `json:"estimated,omitempty"`
}

// Fixed returns the tokens that no plan can free.
func (l Load) Fixed() int { return l.System + l.Tools }

// Reserve returns the room kept for the reply. It shrinks when the fixed part leaves little.
func (r *Rules) Reserve(fixed int) int {
	return max(min(share(r.Model.Window, r.Policy.Reserve), maxReserve, (r.Model.Window-fixed)/3), 1)
}

// Limit returns the size of the largest prompt that may be sent.
func (r *Rules) Limit(fixed int) int { return r.Model.Window - r.Reserve(fixed) }

// Threshold returns the size of prompt from which room is made.
func (r *Rules) Threshold(fixed int) int {
	return min(share(r.Model.Window, r.Policy.Threshold), r.Limit(fixed))
}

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
	g := Gauge{
		Used: load.Used, Window: v.Model.Window, Exact: !load.Estimated && !v.Model.Estimated,
		Reserve: v.Reserve(fixed), Threshold: v.Threshold(fixed), CompactFrom: share(v.Model.Window, v.Policy.CompactFrom),
	}
	masked := 0
	for i := range v.Items {
		if item := &v.Items[i]; item.Masked != nil && item.Original.IsObservation() {
			masked += item.Tokens
		}
	}
	g.Cached = min(v.cached(fixed), load.Used)
	left := load.Used
	take := func(n int) int {
		n = min(n, left)
		left -= n
		return n
	}
	g.Parts = Parts{Tools: take(load.Tools), System: take(load.System), Summary: take(v.summary), Pinned: take(v.Pinned()), Masked: take(masked)}
	if len(v.Items) == 0 {
		g.Parts.System += left
	} else {
		g.Parts.Live = left
	}
	return g
}

// cached returns how much of the view the engine held after its last reply, less all that follows an edit since.
func (v *View) cached(fixed int) int {
	if v.unread == 0 || v.Items[v.unread-1].Original.Usage == nil {
		return 0
	}
	reply := &v.Items[v.unread-1]
	held := reply.Original.Usage.Prompt + reply.Original.Usage.Reply
	for i := len(v.Path) - 1; v.Path[i].Seq > reply.Seq; i-- {
		switch e := &v.Path[i]; {
		case v.Shifts() && e.Mask != nil, e.Compaction != nil && e.Compaction.Trailing:
		case e.Compaction != nil:
			held = min(held, fixed)
		case e.Mask != nil && len(e.Mask.Masked) > 0:
			first, _ := v.index(e.Mask.Masked[0].Seq)
			held = min(held, fixed+v.head()+sum(v.Items[:first]))
		}
	}
	return held
}
