package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// conversation is one of LoCoMo's: two people who talk in many sessions, and questions about what they said.
type conversation struct {
	name      string
	turns     []turn
	questions []question
}

type turn struct {
	speaker, text string
	photo         string // the caption of one that was shared
	date          string // of its session
	opensSession  bool
}

type question struct {
	text, answer string
	category     int64
	evidence     []turn
}

// LoCoMo's categories of question, by its numbers.
const (
	ofTime       = 2
	unanswerable = 5
)

// locomo returns the named conversations.
func (s *setup) locomo(ctx context.Context, names []string) (all []conversation, _ error) {
	content, err := s.read(ctx, s.sources.locomo)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	var known []string
	for _, file := range archive.File {
		name, isJSON := strings.CutSuffix(path.Base(file.Name), ".json")
		if !isJSON {
			continue
		}
		known = append(known, name)
		if slices.Contains(names, name) {
			record, err := fs.ReadFile(archive, file.Name)
			if err != nil {
				return nil, err
			}
			all = append(all, readConversation(name, gjson.ParseBytes(record)))
		}
	}
	slices.Sort(known)
	slices.SortFunc(all, func(a, b conversation) int { return cmp.Compare(a.name, b.name) })
	return all, checkAmong(known, "conversation", names...)
}

func readConversation(name string, record gjson.Result) conversation {
	c := conversation{name: name}
	byID := map[string]turn{}
	for number := 1; record.Get(fmt.Sprint("session_", number)).IsArray(); number++ {
		session := fmt.Sprint("session_", number)
		date := record.Get(session + "_date_time").Str
		for i, said := range record.Get(session).Array() {
			t := turn{
				speaker:      said.Get("speaker").Str,
				text:         strings.TrimSpace(said.Get("text").Str),
				photo:        said.Get("blip_caption").Str,
				date:         date,
				opensSession: i == 0,
			}
			c.turns = append(c.turns, t)
			byID[said.Get("dia_id").Str] = t
		}
	}
	for _, asked := range record.Get("qa").Array() {
		if q, usable := readQuestion(asked, byID); usable {
			c.questions = append(c.questions, q)
		}
	}
	return c
}

// readQuestion reports whether a question has an answer, and evidence that is all in the conversation.
func readQuestion(asked gjson.Result, turns map[string]turn) (q question, usable bool) {
	q = question{
		text:     asked.Get("question").Str,
		answer:   asked.Get("answer").String(),
		category: asked.Get("category").Int(),
	}
	for _, id := range asked.Get("evidence").Array() {
		t, found := turns[id.Str]
		if !found {
			return q, false
		}
		q.evidence = append(q.evidence, t)
	}
	return q, q.category != unanswerable && q.evidence != nil
}

// line is the turn as a model reads it.
func (t turn) line() string {
	line := t.speaker + ": " + t.text
	if t.photo != "" {
		line += " [photo: " + t.photo + "]"
	}
	return line
}

func (t turn) datedLine() string { return "(" + t.date + ")\n" + t.line() }

// messages makes the first speaker the user, and the other the assistant. Each session opens with its date.
// A last word of the user's is left out, so that a request can follow.
func (c conversation) messages() (messages []chat.Message) {
	for _, t := range c.turns {
		role, text := chat.Assistant, t.line()
		if t.speaker == c.turns[0].speaker {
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
	return messages[:len(messages)-len(messages)%2]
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
