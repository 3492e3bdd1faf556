package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/usage"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/turn"
)

// Arms are the ways of making room that are compared. The ceiling is each question with only its own fact before it.
var Arms = []string{"ceiling", "truncation", "masking", "summary", "precis", "precis-words", "precis-shift"}

// LoopArms are those for a tool loop: summaries alone, folds alone, and all of Précis without folds and with them.
var LoopArms = []string{"ceiling", "summary", "fold", "precis-unfolded", "precis"}

// FileArms are those for someone's own conversation.
var FileArms = []string{"ceiling", "truncation", "summary", "precis", "precis-words"}

const alone = `"ledger":0,"standing":0,"recall":0,"brief":0`

var settings = map[string]string{
	"truncation":      `{"masking":"off",` + alone + `}`,
	"masking":         `{"masking":"eager",` + alone + `}`,
	"summary":         `{"masking":"off",` + alone + `}`,
	"precis-shift":    `{"cache_shift":true}`,
	"fold":            `{` + alone + `}`,
	"precis-unfolded": `{"journal":0}`,
}

// answerTokens is enough for one short sentence.
const answerTokens = 32

// Outcome is one probe under one arm.
type Outcome struct {
	Probe
	InPrompt, Right bool
	Evidence        Rate // the passages that were in the prompt, for a probe from a file
	Copied          bool // the answer has words that code put in the prompt
	Answer          string
}

func (o *Outcome) see(built string) {
	if o.evidence == nil {
		o.InPrompt = o.isIn(built)
		return
	}
	o.Evidence = o.evidenceIn(built)
	o.InPrompt = o.Evidence.Good == o.Evidence.Of
}

// Test is one story before one engine.
type Test struct {
	Builder  *turn.Builder
	Policy   window.Policy
	Story    Story
	Progress func() // called after each chapter and each probe

	told map[string][]chat.Entry // the story's log under each policy
}

// Run asks each of probes on its own, after the whole story.
func (t *Test) Run(ctx context.Context, arm string, probes []Probe) (outcomes []Outcome, err error) {
	job := turn.Job{
		ID:      arm,
		Policy:  t.Policy,
		Changes: []byte(settings[arm]),
		Setup:   chat.Setup{System: "You are a helpful assistant. Answer in one short sentence."},
		Options: engine.Options{
			"temperature":          0,
			"max_tokens":           answerTokens,
			"chat_template_kwargs": map[string]any{"enable_thinking": false},
		},
	}
	builder := t.Builder
	if arm == "precis-words" { // the same, without embeddings
		builder = &turn.Builder{Engines: builder.Engines, Counters: builder.Counters, Logger: builder.Logger}
	}
	log, err := t.tell(ctx, arm, job)
	if err != nil {
		return nil, err
	}
	job.Log = &turn.ReplayLog{Entries: slices.Clip(log)}
	if err := builder.Settle(ctx, job, t.Progress); err != nil {
		return nil, err
	}
	for _, probe := range probes {
		memory := &turn.ReplayLog{Entries: slices.Clip(log)}
		if arm == "ceiling" {
			say(memory, t.Story.alone(probe)...)
		}
		say(memory, chat.Message{Role: chat.User, Text: probe.Question})
		outcome := Outcome{Probe: probe}
		job.Log = memory
		job.Sending = func(built turn.Prompt) { outcome.see(built.View.Text()) }
		reply, err := builder.Ask(ctx, job)
		if err != nil {
			return outcomes, err
		}
		outcome.Answer = reply.Text
		outcome.Right = probe.answeredBy(reply.Text)
		outcome.Copied = window.HasFraming(reply.Text)
		outcomes = append(outcomes, outcome)
		t.Progress()
	}
	return outcomes, nil
}

// alone returns the least conversation that has a probe's fact.
func (s *Story) alone(probe Probe) []chat.Message {
	plant := probe.plants[len(probe.plants)-1]
	if !s.Loop {
		return plant
	}
	turns := s.Chapters[0]
	return slices.Concat(turns[0].Messages, plant, turns[len(turns)-1].Messages)
}

func say(memory *turn.ReplayLog, messages ...chat.Message) {
	for _, m := range messages {
		memory.Add(chat.Said(m))
	}
}

// tell returns the log of the whole story under an arm.
func (t *Test) tell(ctx context.Context, arm string, job turn.Job) (log []chat.Entry, err error) {
	arm = strings.TrimSuffix(arm, "-words") // it differs only in how it recalls
	if log := t.told[arm]; log != nil || arm == "ceiling" {
		return log, nil
	}
	if arm == "truncation" || arm == "masking" {
		return t.truncated(ctx, job)
	}
	switch {
	case t.Story.Loop:
		log, err = t.lived(ctx, job, planner.BeforeCall)
	case t.Story.Given:
		log, err = t.lived(ctx, job, planner.TurnEnd)
	default:
		log, err = t.compacted(ctx, job, strings.HasPrefix(arm, "precis"))
	}
	if t.told == nil {
		t.told = map[string][]chat.Entry{}
	}
	t.told[arm] = log
	return log, err
}

func tellChapter(memory *turn.ReplayLog, chapter []Turn, pins bool) {
	for _, turn := range chapter {
		request := len(memory.Entries) + 1
		say(memory, turn.Messages...)
		if pins && turn.Pinned {
			memory.Add(chat.Entry{Kind: chat.KindPin, Target: request})
		}
	}
}

// compacted returns the log of the story with a compaction after each chapter.
func (t *Test) compacted(ctx context.Context, job turn.Job, pins bool) ([]chat.Entry, error) {
	memory := new(turn.ReplayLog)
	job.Log = memory
	for _, chapter := range t.Story.Chapters {
		tellChapter(memory, chapter, pins)
		if _, err := t.Builder.Compact(ctx, job, planner.Asked); err != nil {
			return nil, err
		}
		t.Progress()
	}
	made := usage.AccountOf(memory.Entries, 0).Summaries
	if made < Compactions {
		return nil, fmt.Errorf("only %d of %d compactions were worth making; lower --min-gain", made, Compactions)
	}
	return memory.Entries, nil
}

// lived returns the log of the story with room made after each turn or step, as it is in real use.
func (t *Test) lived(ctx context.Context, job turn.Job, moment planner.Moment) ([]chat.Entry, error) {
	memory := new(turn.ReplayLog)
	job.Log = memory
	for _, turn := range t.Story.Chapters[0] {
		say(memory, turn.Messages...)
		if _, err := t.Builder.Compact(ctx, job, moment); err != nil {
			return nil, err
		}
		t.Progress()
	}
	if !slices.ContainsFunc(memory.Entries, func(e chat.Entry) bool { return e.MakesRoom() }) {
		return nil, errors.New("the whole conversation fits the window; start the engine with a smaller --ctx-size")
	}
	return memory.Entries, nil
}

// truncated returns what a client without our ladder would keep of the story: it masks what the policy allows,
// and then drops the oldest turns until a question fits under the threshold.
func (t *Test) truncated(ctx context.Context, job turn.Job) ([]chat.Entry, error) {
	whole := new(turn.ReplayLog)
	tellChapter(whole, slices.Concat(t.Story.Chapters...), false)
	job.Log = whole
	view, err := t.Builder.View(ctx, job)
	if err != nil {
		return nil, err
	}
	if plan := planner.New(view, window.Load{}, planner.TurnEnd).Plan(); plan.Mask != nil {
		view = view.With(plan.Entry())
	}
	const fixed = 150 // tokens for the system prompt and a question
	left := view.Threshold(fixed) - fixed
	start := len(view.Items)
	for i, item := range slices.Backward(view.Items) {
		left -= item.Tokens.Unscaled()
		if left < 0 {
			break
		}
		if item.Original.IsRequest() {
			start = i
		}
	}
	kept := new(turn.ReplayLog)
	for _, item := range view.Items[start:] {
		say(kept, view.Shown(&item))
	}
	return kept.Entries, nil
}

// isIn reports whether a line of prompt has the value near its subject. A bare value in a list does not count.
// In a tool loop the subject may be in a call and the value in its result, so lines do not matter.
func (p *Probe) isIn(built string) bool {
	reach := 120 // bytes: about a sentence
	if p.inLoop {
		reach = 600 // about a step
		built = strings.ReplaceAll(built, "\n", " ")
	}
	for line := range strings.Lines(strings.ToLower(built)) {
		before, after, found := strings.Cut(line, strings.ToLower(p.value))
		if found && strings.Contains(chat.Tail(before, reach)+" "+chat.Head(after, reach), p.subject) {
			return true
		}
	}
	return false
}

func (p *Probe) answeredBy(answer string) bool {
	if p.answer != "" {
		return p.agreesWith(answer)
	}
	has := func(value string) bool {
		return strings.Contains(strings.ToLower(strings.ReplaceAll(answer, ",", "")), strings.ToLower(value))
	}
	outdated := p.outdated != "" && has(p.outdated)
	return has(p.value) && !outdated
}
