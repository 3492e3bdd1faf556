// Package bench replays recorded conversations under a policy, and works out what each step would cost the engine.
// It runs the real ladder but no model: every summary is a filler of typical size.
package bench

import (
	"context"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/ledger"
	"precis/internal/compact/planner"
	"precis/internal/compact/recall"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/usage"
	"precis/internal/compact/window"
)

// Result is one conversation under one policy.
type Result struct {
	usage.Account
	Needed, InView int // facts that calls used and had met before, and those of them that were in the prompt
	Refused        int // steps that could not be made to fit
}

// Figures are results over what they would be with an endless window.
type Figures struct {
	Prefill, Work, Sent, InView float64
	Summaries, Refused          int
}

// Sum returns the figures of results together.
func Sum(speed chat.Speed, results ...Result) Figures {
	var all Result
	floor := 0
	for _, r := range results {
		floor += r.Floor()
		all.Steps = append(all.Steps, r.Steps...)
		all.Written += r.Written
		all.Summaries += r.Summaries
		all.Needed += r.Needed
		all.InView += r.InView
		all.Refused += r.Refused
	}
	ratio := func(a, b int) float64 { return float64(a) / float64(max(b, 1)) }
	total := all.Total()
	prefill := ratio(total.Computed, floor)
	return Figures{
		Prefill:   prefill,
		Work:      prefill + ratio(all.Written, floor)*planner.ReplyCost(speed),
		Sent:      ratio(total.Context, total.Whole),
		InView:    1 - ratio(all.Needed-all.InView, all.Needed),
		Summaries: all.Summaries,
		Refused:   all.Refused,
	}
}

// summaryTokens is the size of a typical summary.
const summaryTokens = 300

type replay struct {
	Result
	rules  window.Rules
	ladder ladder.Ladder
	index  recall.Index
	path   []chat.Entry
	whole  int              // tokens in the prompt with nothing taken out
	cached []window.Section // what the engine has read
	met    map[string]bool  // the facts so far
}

// Replay runs messages as a client of the proxy would send them.
func Replay(messages []chat.Message, rules window.Rules) Result {
	fixed := rules.Count(rules.Setup.System) + rules.Count(string(rules.Setup.Tools))
	rules.Setup.Proxied = true
	r := &replay{rules: rules, whole: fixed, met: map[string]bool{}}
	r.Window = rules.Model.Window
	r.ladder = ladder.Ladder{
		Fixed:     fixed,
		Count:     ladder.Estimating(window.Load{System: fixed}, 1),
		Summarise: r.summarise,
		Recall:    func(_ context.Context, view *window.View) []chat.Passage { return r.index.Unasked(view) },
		Store: func(_ context.Context, e chat.Entry) ([]chat.Entry, error) {
			r.path = chat.Append(r.path, e)
			return r.path, nil
		},
	}
	for i, m := range messages {
		if m.Role == chat.Assistant && i > 0 && messages[i-1].Role != chat.Assistant {
			r.step(&m)
		}
		r.say(m)
	}
	return r.Result
}

func (r *replay) say(m chat.Message) {
	said := []chat.Entry{chat.Said(m)}
	toolcall.NameResults(&r.rules.Setup, r.path, said)
	r.path = chat.Append(r.path, said...)
	plain := r.rules
	plain.Policy = window.Default() // so that every policy is measured against the same whole
	r.whole += window.Replay(r.path[len(r.path)-1:], plain).Size().Unscaled()
	for fact := range ledger.Facts(m.Text + "\n" + ledger.Arguments(&m)) {
		r.met[fact] = true
	}
}

func (r *replay) summarise(_ context.Context, task ladder.Task) (ladder.Summary, error) {
	text := ladder.Filler(&r.rules, min(summaryTokens, task.Cut.SummaryTokens))
	r.Summaries++
	r.Written += r.rules.Count(text)
	read := r.ladder.Fixed + task.View.Size().Unscaled()
	r.Billed.Add(&chat.Usage{Prompt: read, Cached: read, Reply: r.rules.Count(text)})
	return ladder.Summary{Text: text}, nil
}

// step makes room for a reply, and notes what that cost and whether the reply's calls had their facts in view.
func (r *replay) step(reply *chat.Message) {
	prompt, err := r.ladder.Prepare(context.Background(), window.Replay(r.path, r.rules))
	if err != nil { // nothing here can fail, so it is a refusal, which comes with the prompt as far as it got
		r.Refused++
	}
	r.bill(prompt, reply)
	shown := prompt.View.Text() + r.rules.Setup.System
	for _, fact := range slices.Compact(slices.Sorted(ledger.Facts(ledger.Arguments(reply)))) {
		if !r.met[fact] {
			continue
		}
		r.Needed++
		if strings.Contains(shown, fact) {
			r.InView++
		}
	}
}

// bill notes a step, as the engine would tell of it.
func (r *replay) bill(prompt ladder.Prompt, reply *chat.Message) {
	step := usage.Step{
		Context:  prompt.Load.Used,
		Computed: r.read(prompt.View),
		Whole:    r.whole,
		Reply:    r.rules.Count(reply.Reasoning + reply.Text + ledger.Arguments(reply)),
		Stores:   r.rules.Model.Template.Structured,
	}
	r.Steps = append(r.Steps, step)
	usage := chat.Usage{Prompt: step.Context, Cached: max(step.Context-step.Computed, 0), Reply: step.Reply}
	if step.Stores {
		usage.Stored = usage.Prompt - usage.Cached
	}
	r.Billed.Add(&usage)
}

// read returns the tokens of view that the engine must compute, and has it cache them.
func (r *replay) read(view *window.View) int {
	computed := view.Reread(r.cached).Unscaled()
	if r.cached == nil {
		computed += r.ladder.Fixed
	}
	r.cached = view.Sections()
	return computed
}
