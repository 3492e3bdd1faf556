package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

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
			all = append(all, readLoCoMo(name, gjson.ParseBytes(record)))
		}
	}
	slices.Sort(known)
	slices.SortFunc(all, func(a, b conversation) int { return cmp.Compare(a.name, b.name) })
	return all, checkAmong(known, "conversation", names...)
}

// readLoCoMo makes whoever speaks first the user.
func readLoCoMo(name string, record gjson.Result) conversation {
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
			t.isUsers = t.speaker == record.Get("session_1.0.speaker").Str
			c.turns = append(c.turns, t)
			byID[said.Get("dia_id").Str] = t
		}
	}
	for _, asked := range record.Get("qa").Array() {
		if q, usable := readLoCoMoQuestion(asked, byID); usable {
			c.questions = append(c.questions, q)
		}
	}
	return c
}

// readLoCoMoQuestion reports whether it has an answer, and evidence that is all in the conversation.
func readLoCoMoQuestion(asked gjson.Result, turns map[string]turn) (q question, usable bool) {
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
