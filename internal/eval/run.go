package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/prompt"
	"precis/internal/window"
)

// Arms are the ways of making room that are compared. The ceiling is each question with only its own fact before it.
var Arms = []string{"ceiling", "truncation", "masking", "summary", "precis", "precis-words", "precis-shift"}

const alone = `"ledger":0,"standing":0,"recall":0,"brief":0`

var settings = map[string]string{
	"truncation": `{"masking":"off",` + alone + `}`, "masking": `{"masking":"eager",` + alone + `}`, "summary": `{"masking":"off",` + alone + `}`,
	"precis-shift": `{"cache_shift":true}`,
}

// Outcome is one probe under one arm.
type Outcome struct {
	Probe
	InPrompt, Right bool
	Answer          string
}

// Test is one story before one engine.
type Test struct {
	Builder  *prompt.Builder
	Policy   window.Policy
	Story    Story
	Progress func() // called after each chapter and each probe

	told map[string][]chat.Entry // the story's log under each policy
}

// Run asks each of probes on its own, after the whole story.
func (t *Test) Run(ctx context.Context, arm string, probes []Probe) (outcomes []Outcome, err error) {
	job := prompt.Job{
		ID: arm, Policy: t.Policy, Changes: []byte(settings[arm]), Log: new(prompt.Memory), Setup: chat.Setup{System: "You are a helpful assistant. Answer in one short sentence."},
		Options: engine.Options{"temperature": 0, "max_tokens": 32, "chat_template_kwargs": map[string]any{"enable_thinking": false}},
	}
	room := t.Builder
	if arm == "precis-words" {
		room = &prompt.Builder{Engines: room.Engines, Counters: room.Counters, Logger: room.Logger}
	}
	log, err := t.tell(ctx, arm, job)
	for i := 0; i < len(probes) && err == nil; i++ {
		p, memory := probes[i], &prompt.Memory{Entries: slices.Clip(log)}
		if job.Log = memory; arm == "ceiling" {
			say(memory, p.plants[len(p.plants)-1]...)
		}
		say(memory, chat.Message{Role: chat.User, Text: p.Question})
		outcome := Outcome{Probe: p}
		job.Sending = func(built prompt.Prompt) { outcome.InPrompt = p.isIn(built.View.Text()) }
		var reply chat.Message
		reply, err = room.Ask(ctx, job)
		outcome.Answer, outcome.Right = reply.Text, p.answeredBy(reply.Text)
		outcomes = append(outcomes, outcome)
		t.Progress()
	}
	return outcomes, err
}

func say(memory *prompt.Memory, messages ...chat.Message) {
	for _, m := range messages {
		memory.Add(chat.Said(m))
	}
}

// tell returns the log of the whole story under an arm.
func (t *Test) tell(ctx context.Context, arm string, job prompt.Job) ([]chat.Entry, error) {
	arm = strings.TrimSuffix(arm, "-words") // it differs only in how it recalls
	if log := t.told[arm]; log != nil || arm == "ceiling" {
		return log, nil
	}
	memory, room := new(prompt.Memory), t.Builder
	job.Log = memory
	for _, chapter := range t.Story.Chapters {
		for _, turn := range chapter {
			if say(memory, turn.Messages...); turn.Pinned && strings.HasPrefix(arm, "precis") {
				memory.Add(chat.Entry{Kind: chat.KindPin, Target: len(memory.Entries) - len(turn.Messages) + 1})
			}
		}
		if arm == "truncation" || arm == "masking" {
			continue
		}
		if _, err := room.Make(ctx, job, window.Asked); err != nil {
			return nil, err
		}
		t.Progress()
	}
	if arm == "truncation" || arm == "masking" {
		return t.truncate(ctx, job, memory)
	}
	if n := len(slices.DeleteFunc(slices.Clone(memory.Entries), func(e chat.Entry) bool { return e.Compaction == nil })); n < Compactions {
		return nil, fmt.Errorf("only %d of %d compactions were worth making; lower --min-gain", n, Compactions)
	}
	if t.told == nil {
		t.told = map[string][]chat.Entry{}
	}
	t.told[arm] = memory.Entries
	return memory.Entries, nil
}

// truncate masks what the policy allows, and then drops the oldest turns until a question fits under the threshold.
func (t *Test) truncate(ctx context.Context, job prompt.Job, memory *prompt.Memory) ([]chat.Entry, error) {
	view, err := t.Builder.View(ctx, job)
	if err != nil {
		return nil, err
	}
	if plan := view.Plan(window.Load{}, window.TurnEnd); plan.Mask != nil {
		view = view.With(plan.Entry())
	}
	const fixed = 150 // tokens for the system prompt and a question
	start, room := len(view.Items), view.Threshold(fixed)-fixed
	for i := len(view.Items) - 1; i >= 0 && room >= view.Items[i].Tokens; i-- {
		if room -= view.Items[i].Tokens; view.Items[i].Original.IsRequest() {
			start = i
		}
	}
	memory.Entries = nil
	for i := range view.Items[start:] {
		say(memory, view.Shown(&view.Items[start+i]))
	}
	return memory.Entries, nil
}

// isIn reports whether a line of prompt has the value near its subject. A bare value in a list does not count.
func (p *Probe) isIn(built string) bool {
	const reach = 120
	for line := range strings.Lines(strings.ToLower(built)) {
		before, after, found := strings.Cut(line, strings.ToLower(p.value))
		if found && strings.Contains(chat.Tail(before, reach)+" "+chat.Head(after, reach), p.subject) {
			return true
		}
	}
	return false
}

func (p *Probe) answeredBy(answer string) bool {
	has := func(value string) bool {
		return strings.Contains(strings.ToLower(strings.ReplaceAll(answer, ",", "")), strings.ToLower(value))
	}
	return has(p.value) && (p.outdated == "" || !has(p.outdated))
}
