package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"precis/internal/chat"
)

// conversation is a long talk of many sessions, with questions about what was said.
type conversation struct {
	name      string
	turns     []turn
	questions []question
}

type turn struct {
	text    string
	isUsers bool

	// Only LoCoMo has these.
	speaker      string
	photo        string // the caption of one that was shared
	date         string // of its session
	opensSession bool
}

type question struct {
	text, answer string
	category     int64
	evidence     []turn
}

// line is the turn as a model reads it.
func (t turn) line() string {
	line := t.text
	if t.speaker != "" {
		line = t.speaker + ": " + line
	}
	if t.photo != "" {
		line += " [photo: " + t.photo + "]"
	}
	return line
}

func (t turn) datedLine() string { return "(" + t.date + ")\n" + t.line() }

var acknowledgement = chat.Message{Role: chat.Assistant, Text: "I see."}

// messages joins the turns in a row of one speaker. The last is the assistant's, so that a request can follow.
func (c conversation) messages() (messages []chat.Message) {
	for _, t := range c.turns {
		role, text := chat.Assistant, t.line()
		if t.isUsers {
			role = chat.User
		}
		if t.opensSession {
			text = t.datedLine()
		}
		if last := len(messages) - 1; last >= 0 && messages[last].Role == role {
			messages[last].Text += "\n" + text
		} else {
			messages = append(messages, chat.Message{Role: role, Text: text})
		}
	}
	if messages[len(messages)-1].Role == chat.User {
		messages = append(messages, acknowledgement)
	}
	return messages
}

// spread leaves the conversations so many questions in all, at even steps through each one's own.
func spread(all []conversation, questions int) {
	for i := range all {
		c := &all[i]
		share := min((questions+i)/len(all), len(c.questions))
		chosen := make([]question, share)
		for j := range chosen {
			chosen[j] = c.questions[j*len(c.questions)/share]
		}
		c.questions = chosen
	}
}

// mixed returns the questions in a fixed order of which every start is evenly spread too. LoCoMo's own order is by
// category, so a run that stopped early would have asked only some kinds.
func mixed(questions []question) (all []question) {
	places := make([]int, len(questions))
	for i := range places {
		places[i] = i
	}
	turned := func(place int) float64 { return math.Mod(float64(place)*math.Phi, 1) }
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(turned(a), turned(b)) })
	for _, place := range places {
		all = append(all, questions[place])
	}
	return all
}

// describe names the questions that were chosen from a set.
func describe(set string, conversations []conversation) string {
	var names []string
	questions := 0
	for _, c := range conversations {
		names = append(names, c.name)
		questions += len(c.questions)
	}
	return fmt.Sprintf("%s from %s (%s)", chat.Plural(questions, "question"), set, strings.Join(names, ", "))
}
