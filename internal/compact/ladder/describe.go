package ladder

import (
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
)

// Describe says what sending would do, or returns "" if there is nothing to say.
func (p *Preview) Describe() string {
	var sentences []string
	opening := "Sending will "
	if p.Unapplied {
		sentences = append(sentences, "These settings are not applied yet.")
		opening = "With them, sending would "
	}
	actions := p.actions()
	switch {
	case p.Plan.Refused:
		sentences = append(sentences, p.Plan.Reason)
	case len(actions) > 0:
		sentences = append(sentences, opening+chat.Listed(actions)+p.gain()+".")
	case p.Unapplied:
		sentences = append(sentences, opening+"compact nothing.")
	}
	if p.Afterwards != nil {
		sentences = append(sentences, "If the reply is as long as the last ones, "+describeNext(p.Afterwards)+".")
	}
	if p.Arrivals != nil {
		sentences = append(sentences, p.describeArrivals())
	}
	if len(p.Unread) > 0 {
		sentences = append(sentences, "Not counted until it is sent: "+chat.Listed(p.Unread)+".")
	}
	return strings.Join(sentences, " ")
}

// describeArrivals says what becomes of the new documents.
func (p *Preview) describeArrivals() string {
	var names []string
	tokens, seconds := 0, 0.0
	for _, a := range p.Arrivals {
		names = append(names, a.Name)
		tokens += a.Tokens
		seconds += a.Seconds
	}
	verb, whole := "does", "reads all of it in parts"
	if len(names) > 1 {
		verb, whole = "do", "reads all of them in parts"
	}
	if seconds >= 1 {
		whole += " (" + chat.Duration(int(seconds)) + " or more)"
	}
	fate := "gets the passages that you ask about, or " + whole + " if your message needs that"
	switch p.Reading {
	case window.ReadWhole:
		fate = whole
	case window.ReadPassages:
		fate = "gets only the passages that you ask about"
	}
	return fmt.Sprintf("At %s, %s %s not fit: the model %s.", chat.Plural(tokens, "token"), chat.Listed(names), verb, fate)
}

// actions returns a phrase for each thing that the server would do.
func (p *Preview) actions() (actions []string) {
	plan := &p.Plan
	if p.InParts {
		actions = append(actions, "have the conversation read in parts, since audit mode cannot fit it in one prompt")
	}
	if p.Recalled > 0 {
		actions = append(actions, "recall "+chat.Plural(p.Recalled, "passage")+" from out of the model's view")
	}
	if plan.Clips != nil {
		actions = append(actions, "leave out part of "+chat.Plural(len(plan.Clips), "message"))
	}
	if plan.Mask != nil {
		actions = append(actions, "leave out "+chat.Plural(len(plan.Mask), "dimmed message"))
	}
	if plan.Folds() {
		actions = append(actions, "compact the steps above the line")
	}
	if plan.Summarises() {
		actions = append(actions, "compact everything above the line into a summary")
	}
	return actions
}

// describeNext words an edit that is to follow a reply.
func describeNext(plan *planner.Plan) string {
	switch {
	case plan.Summarises():
		return "older messages will then be compacted into a summary"
	case plan.Folds():
		return "older steps will then be compacted"
	}
	return "older messages will then be left out"
}

func (p *Preview) gain() string {
	if !p.Plan.Changes() {
		return ""
	}
	return ", freeing about " + chat.Plural(max(p.Plan.Before-p.Plan.After, 0), "token") + Wait(p.Seconds)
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
