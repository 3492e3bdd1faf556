// Package reading answers a request from texts that are too large for the window. Judge has the model say how much of
// them the request needs. Where that is all, a Reader has it go through them in parts. The package does no I/O: it is
// handed its ways of asking and of storing.
package reading

import (
	"context"
	"path"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/excerpt"
	"precis/internal/compact/window"
)

// Question is what the model is asked.
type Question struct {
	Turns  []chat.Message // the first and the last are the user's
	Tokens int            // the most that the answer may take
	OnTop  bool           // it is best asked after the cached prompt, which it would else push out
}

// Ask returns the model's answer. It fails with a Refusal if the question is at fault.
type Ask func(context.Context, Question) (chat.Message, error)

// Judge decides how the latest request is answered.
type Judge struct {
	View *window.View
	Ask  Ask
	// MayRewrite says that the reply may be the parts alone: nobody waits for a tool call or for JSON.
	MayRewrite bool
}

// Decide returns the reading that the latest request needs next, or nil if it needs no new one. The model is asked once
// for each request. If it gives no usable answer, the request gets passages.
func (j Judge) Decide(ctx context.Context) (*chat.Reading, error) {
	v := j.View
	documents := v.Documents()
	if earlier := chat.ProgressOf(v.Path); earlier.Reading != nil {
		return nextReading(earlier, documents), nil
	}
	crowding := j.crowding()
	if v.Request() == nil || documents == nil && crowding == nil {
		return nil, nil
	}
	reading := &chat.Reading{Need: chat.NeedPassages}
	kind, err := j.findRequest(ctx, reading)
	if need, isKnown := needs[kind]; isKnown && v.Policy.Reading != window.ReadPassages {
		reading.Need = need
	}
	switch {
	case v.Policy.Reading == window.ReadWhole && !reading.InParts(),
		v.Policy.Reading == window.ReadAsNeeded && reading.Need == chat.NeedPassages && wordsFindNothing(v, reading):
		reading.Need = chat.NeedSearch
	case reading.Need == chat.NeedRewrite && !j.MayRewrite:
		reading.Need = chat.NeedNotes
	case reading.Need == chat.NeedRewrite:
		documents = slices.SortedFunc(slices.Values(append(documents, crowding...)), bySeq)
	}
	if documents == nil {
		reading.Need = chat.NeedPassages
	}
	reading.Documents = meant(v, documents, reading, kind == comparison)
	return reading, err
}

func bySeq(a, b window.Document) int { return a.Seq - b.Seq }

// nextReading returns the reading of what a tool has brought since the last one was finished, if the request needs all.
func nextReading(earlier chat.Progress, documents []window.Document) *chat.Reading {
	if !earlier.Noted {
		return nil
	}
	next := chat.Reading{Need: earlier.Reading.Need, Question: earlier.Reading.Question}
	for _, d := range documents {
		if d.Seq > earlier.Seq {
			next.Documents = append(next.Documents, d.Seq)
		}
	}
	if next.Documents == nil {
		return nil
	}
	return &next
}

// crowding returns the user's new texts if they fit the window, but a rewrite of them would not fit beside them.
func (j Judge) crowding() (texts []window.Document) {
	v := j.View
	var tokens window.Estimate
	for _, item := range v.ItemsFrom(v.FirstUnanswered) {
		m := item.Original
		if (m.IsRequest() || m.Tool == chat.Attachment) && item.Clip == nil && window.IsLong(m) {
			texts = append(texts, window.Document{Seq: item.Seq, Message: m, Recent: true})
			tokens += item.Tokens
		}
	}
	if !j.MayRewrite || tokens.Unscaled()*(1+rewriteGrowth) < v.Model.Window {
		return nil
	}
	return texts
}

// findRequest returns the kind of the latest request. If its message holds a document too, it notes in the reading
// where the request stands: at the first end that the model takes for one, or else in a program's system prompt.
func (j Judge) findRequest(ctx context.Context, reading *chat.Reading) (kind string, err error) {
	v := j.View
	if !window.IsLong(v.Request().Original) {
		return kindOf(ctx, v, j.Ask, v.Request().Original.Text)
	}
	ends := excerpt.Questions(v.Request().Original.Text)
	places := ends[:]
	if v.Setup.Proxied && v.Setup.System != "" && len(v.Setup.System) <= maxRequest {
		places = append(places, chat.Span{})
	}
	reading.Question = &ends[0]
	for _, place := range places {
		if kind, err = kindOf(ctx, v, j.Ask, v.QuestionAt(&place)); kind != noRequest {
			reading.Question = &place
			return kind, err
		}
	}
	return "", nil
}

// meant returns the numbers of the documents that a reading is of. Passages come from all that are recent. What is
// read whole is those that came with the request or that it names, or else the newest.
func meant(v *window.View, documents []window.Document, r *chat.Reading, all bool) (seqs []int) {
	take := func(wanted func(window.Document) bool) {
		for _, d := range documents {
			if wanted(d) {
				seqs = append(seqs, d.Seq)
			}
		}
	}
	switch r.Need {
	case chat.NeedNothing:
		take(func(d window.Document) bool { return d.Seq >= chat.TurnStart(v.Path) })
		return seqs
	case chat.NeedPassages:
		take(func(d window.Document) bool { return d.Recent })
		return seqs
	}
	question := strings.ToLower(v.QuestionAt(r.Question))
	take(func(d window.Document) bool {
		name, isFile := d.Message.FileName()
		isNamed := isFile && strings.Contains(question, strings.ToLower(path.Base(name)))
		return all || isNamed || d.Seq >= chat.TurnStart(v.Path)
	})
	if seqs == nil {
		newest := documents[len(documents)-1].Seq
		take(func(d window.Document) bool { return !repliesBetween(v.Path, d.Seq, newest) })
	}
	return seqs
}

func repliesBetween(path []chat.Entry, from, to int) bool {
	return slices.ContainsFunc(path, func(e chat.Entry) bool { return from < e.Seq && e.Seq < to && e.IsReply() })
}
