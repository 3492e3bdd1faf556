// Package bench replays recorded conversations under a policy, and works out what each step would cost the engine.
// It runs the real rules but no model: every summary is a filler of typical size.
package bench

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/ledger"
	"precis/internal/prompt"
	"precis/internal/window"
)

// Result is one conversation under one policy.
type Result struct {
	window.Account
	Needed, InView int // facts that calls used and had met before, and those of them that were in the prompt
	Refused        int // steps that could not be made to fit
}

// Figures are results over what they would be with an endless window.
type Figures struct {
	Prefill, Work, Sent, InView float64
	Summaries, Refused          int
}

// Sum returns the figures of results together.
func Sum(speed chat.Speed, results ...Result) (f Figures) {
	var floor, computed, written, sent, whole, needed, inView int
	for _, r := range results {
		total := r.Total()
		floor, computed, written, sent, whole = floor+r.Floor(), computed+total.Computed, written+r.Written, sent+total.Context, whole+total.Whole
		needed, inView, f.Summaries, f.Refused = needed+r.Needed, inView+r.InView, f.Summaries+r.Summaries, f.Refused+r.Refused
	}
	ratio := func(a, b int) float64 { return float64(a) / float64(max(b, 1)) }
	f.Prefill, f.Sent, f.InView = ratio(computed, floor), ratio(sent, whole), 1-ratio(needed-inView, needed)
	f.Work = f.Prefill + ratio(written, floor)*window.ReplyCost(speed)
	return f
}

type replay struct {
	Result
	rules        window.Rules
	path         []chat.Entry
	fixed, whole int
	cached       []window.Section // what the engine has read
	met          map[string]bool
}

// Replay runs messages as a client of the proxy would send them.
func Replay(messages []chat.Message, rules window.Rules) Result {
	r := &replay{rules: rules, met: map[string]bool{}, fixed: rules.Count(rules.Setup.System) + rules.Count(string(rules.Setup.Tools))}
	r.Window, r.whole = rules.Model.Window, r.fixed
	plain := rules
	plain.Policy = window.Default()
	for i, m := range messages {
		if m.Role == chat.Assistant && i > 0 && messages[i-1].Role != chat.Assistant {
			r.step(&m)
		}
		r.add(chat.Said(m))
		r.whole += window.Replay(r.path[len(r.path)-1:], plain).Size()
		for fact := range ledger.Facts(m.Text + "\n" + ledger.Arguments(&m)) {
			r.met[fact] = true
		}
	}
	return r.Result
}

func (r *replay) add(e chat.Entry) {
	e.Parent, e.Seq = len(r.path), len(r.path)+1
	r.path = append(r.path, e)
}

func (r *replay) step(reply *chat.Message) {
	view := r.makeRoom()
	r.Steps = append(r.Steps, window.Step{Context: r.fixed + view.Size(), Computed: r.read(view), Whole: r.whole})
	shown := view.Text() + r.rules.Setup.System
	for _, fact := range slices.Compact(slices.Sorted(ledger.Facts(ledger.Arguments(reply)))) {
		if r.met[fact] {
			if r.Needed++; strings.Contains(shown, fact) {
				r.InView++
			}
		}
	}
}

func (r *replay) makeRoom() *window.View {
	const mostRungs, summaryTokens, sentence = 12, 300, "The work went on as it was planned. "
	if clips := window.Replay(r.path, r.rules).Arrivals(r.fixed); clips != nil {
		r.add(chat.Entry{Kind: chat.KindClip, Clips: clips})
	}
	for range mostRungs {
		view := window.Replay(r.path, r.rules)
		plan := view.Plan(window.Load{Used: r.fixed + view.Size(), System: r.fixed}, window.BeforeCall)
		if plan.Refused {
			r.Refused++
		}
		if !plan.Changes() {
			break
		}
		entry := plan.Entry()
		if c := entry.Compaction; c != nil {
			c.Summary = view.Fit(strings.Repeat(sentence, summaryTokens), min(summaryTokens, plan.Cut.SummaryTokens))
			r.Summaries, r.Written = r.Summaries+1, r.Written+view.Count(c.Summary)
		}
		prompt.Carry(view, &entry, &plan)
		if r.add(entry); plan.Cut != nil && plan.After <= view.Limit(r.fixed) {
			break
		}
	}
	return window.Replay(r.path, r.rules)
}

// read returns the tokens of view that the engine must compute, and has it cache them.
func (r *replay) read(view *window.View) int {
	computed := view.Reread(r.cached)
	if r.cached == nil {
		computed += r.fixed
	}
	r.cached = view.Sections()
	return computed
}
