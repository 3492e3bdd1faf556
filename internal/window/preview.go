package window

import (
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Basis is what, with the log, lets a browser work out the gauge and the plan of a draft as the server will.
type Basis struct {
	Seq   int   `json:"seq"` // the end of the path that was counted
	Rules Rules `json:"rules"`
	Load  Load  `json:"load"`
	Seam  *Seam `json:"seam,omitempty"` // nil while a turn runs
	// Embeds says that the server also recalls by meaning, which a browser cannot foresee.
	Embeds bool `json:"embeds,omitempty"`

	counted *View // kept from one preview to the next
}

// Seam is the place in the rendered prompt where the next request will stand. A draft is counted between its
// neighbours, because tokens may form across its ends.
type Seam struct {
	Rest   int    `json:"rest"` // tokens in the prompt outside Before, the draft and After
	Before string `json:"before"`
	After  string `json:"after"`
	Trim   bool   `json:"trim"` // the template trims white space from a message
}

// Preview is what would happen if a draft were sent now.
type Preview struct {
	Gauge    Gauge   `json:"gauge"`
	Plan     Plan    `json:"plan"`
	Seconds  float64 `json:"seconds"`  // that the plan would take the engine; 0 if its speed is not known yet
	Recalled int     `json:"recalled"` // passages that the draft would bring back
}

// Drafter is what a preview needs besides the rules.
type Drafter struct {
	Raw    func(string) int                   // counts text with its control tokens live
	Exact  bool                               // it and Rules.Count are exact
	Recall func(*View, string) []chat.Passage // finds what a request brings back

	// Attached is the tokens of the text files that go with the draft. The server clips them, and alone reads
	// other files, so with any file the gauge is an estimate.
	Attached int
}

// Preview returns the gauge and plan for draft under the settings in changes, which need not be saved.
// Rules.Count must be set, and the path must be the same at each call.
func (b *Basis) Preview(path []chat.Entry, draft string, changes json.RawMessage, d Drafter) (Preview, error) {
	if b.counted == nil {
		b.counted = Replay(path, b.Rules)
	}
	counted, rules := b.counted, b.Rules
	var err error
	if rules.Policy, err = rules.Policy.With(changes); err != nil {
		return Preview{}, err
	}
	view, load := counted, b.Load
	if len(changes) > len("{}") {
		view = Replay(path, rules)
	}
	lifted := view.Size() - counted.Size() // audit mode lifts masks
	load.Used += lifted
	gauge, next := view.Gauge(load), view
	gauge.Exact = gauge.Exact && lifted == 0
	var passages []chat.Passage
	if strings.TrimSpace(draft) != "" || d.Attached > 0 {
		passages = d.Recall(view, draft)
		next = view.withRequest(draft, passages)
		request, added := next.Items[next.request].Tokens, sum(next.Items[next.request:])
		if draft = unforged(draft); passages != nil {
			draft = join(Quote(passages), draft)
		}
		if load.Used += added; b.Seam != nil {
			load.Used = b.Seam.count(rules.Model.Template.Defuse(draft), d.Raw) + lifted
		}
		attached := min(d.Attached, view.arrivalRoom(load.Fixed()))
		load.Used += attached
		gauge = gauge.withDraft(load.Used, added+attached)
		gauge.Exact = gauge.Exact && attached == 0 && d.Exact && b.Seam != nil && (!b.Embeds || view.Whole())
		if request > view.Room(load.Fixed()) {
			return Preview{Gauge: gauge, Plan: Plan{Refused: true, Reason: view.TooLarge(request, load.Fixed()).Text}}, nil
		}
	}
	plan := next.Plan(load, BeforeCall)
	return Preview{Gauge: gauge, Plan: plan, Seconds: plan.Seconds(rules.Model.Speed), Recalled: len(passages)}, nil
}

// withRequest is With for one request and what it recalls, without counting every message again. The result's path lacks the request.
func (v *View) withRequest(text string, passages []chat.Passage) *View {
	next := *v
	request := Item{Seq: 1, Original: &chat.Message{Role: chat.User, Text: text}}
	if len(v.Path) > 0 {
		request.Seq += v.Path[len(v.Path)-1].Seq
	}
	next.Items, next.request = append(slices.Clip(v.Items), request), len(v.Items)
	if passages != nil {
		next.addNote(&chat.Entry{Seq: request.Seq + 1, Kind: chat.KindRecall}, Quote(passages))
	}
	for i := max(v.request, 0); i < len(next.Items); i++ {
		if item := &next.Items[i]; i >= next.request || item.Original.Reasoning != "" {
			item.Tokens = next.size(item, i)
		}
	}
	return &next
}

func (s *Seam) count(draft string, raw func(string) int) int {
	if s.Trim {
		draft = strings.Trim(draft, " \t\n\v\f\r")
	}
	return s.Rest + raw(s.Before+draft+s.After)
}

// withDraft returns g grown to used tokens by a draft. The other parts may shift, since a template may render
// earlier messages differently once a new request follows them.
func (g Gauge) withDraft(used, draft int) Gauge {
	p := &g.Parts
	p.Draft = max(min(draft, used-(g.Used-p.Live)), 0)
	p.Live += used - g.Used - p.Draft
	if p.Live < 0 {
		p.System, p.Live = p.System+p.Live, 0
	}
	g.Used = used
	return g
}

// Describe says in a sentence what the preview's plan would do, or returns "" if it would do nothing.
func (p *Preview) Describe() string {
	var text string
	switch plan := &p.Plan; {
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
	return text + ", freeing about " + chat.Plural(p.Plan.Before-p.Plan.After, "token") + Wait(p.Seconds) + "."
}

// Wait words the end of a sentence about work that takes so many seconds, where 0 means not known.
func Wait(seconds float64) string {
	switch {
	case seconds >= 1:
		return ", in about " + chat.Plural(int(seconds+0.5), "second")
	case seconds > 0:
		return ", in under a second"
	}
	return ""
}
