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
	Gauge   Gauge   `json:"gauge"`
	Plan    Plan    `json:"plan"`
	Seconds float64 `json:"seconds"` // that the plan would take the engine; 0 if its speed is not known yet
}

// Preview returns the gauge and plan for draft under the settings in changes, which need not be saved.
// Rules.Count must be set; raw counts text with its control tokens live, and exact says whether both are exact.
// The path must be the same at each call.
func (b *Basis) Preview(path []chat.Entry, draft string, changes json.RawMessage, raw func(string) int, exact bool) (Preview, error) {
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
	if strings.TrimSpace(draft) != "" {
		next = view.withRequest(draft)
		request := next.Items[len(next.Items)-1].Tokens
		if load.Used += request; b.Seam != nil {
			load.Used = b.Seam.count(rules.Model.Template.Defuse(draft), raw) + lifted
		}
		gauge = gauge.withDraft(load.Used, request)
		gauge.Exact = gauge.Exact && exact && b.Seam != nil
		if request > view.Room(load.Fixed()) {
			return Preview{Gauge: gauge, Plan: Plan{Refused: true, Reason: view.TooLarge(request, load.Fixed()).Text}}, nil
		}
	}
	plan := next.Plan(load, BeforeCall)
	return Preview{Gauge: gauge, Plan: plan, Seconds: plan.Seconds(rules.Model.Speed)}, nil
}

// withRequest is With for one request, without counting every message again. The result's path lacks the request.
func (v *View) withRequest(text string) *View {
	next := *v
	request := Item{Seq: 1, Original: &chat.Message{Role: chat.User, Text: text}}
	if len(v.Path) > 0 {
		request.Seq += v.Path[len(v.Path)-1].Seq
	}
	next.Items, next.request = append(slices.Clip(v.Items), request), len(v.Items)
	for i := max(v.request, 0); i < len(next.Items); i++ {
		if item := &next.Items[i]; i == next.request || item.Original.Reasoning != "" {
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
	default:
		return ""
	}
	text += ", freeing about " + chat.Plural(p.Plan.Before-p.Plan.After, "token")
	switch {
	case p.Seconds >= 1:
		text += ", in about " + chat.Plural(int(p.Seconds+0.5), "second")
	case p.Seconds > 0:
		text += ", in under a second"
	}
	return text + "."
}
