package window

import (
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Stand-ins for the messages that a template needs and the log lacks.
const (
	noResult  = "[No result: the call was interrupted.]"
	noReply   = "[No reply was given.]"
	noRequest = "[The conversation starts here.]"
)

// Messages returns the view as a list that the strictest chat template accepts: at most one system message, first;
// user and assistant in turn; every call followed by its result; and no live control token.
// For a structured template, messages are not joined to make the roles alternate.
func (v *View) Messages() []chat.Message {
	s := v.shape(len(v.Items))
	s.answerCalls(noResult)
	return s.finish()
}

// Asking returns the messages before the one at index end, and then question. As far as the template allows,
// the result extends the prompt that the engine has cached: after a call, the question takes the place of the result,
// because a user message there would be refused, or would make the template drop the reasoning before it.
func (v *View) Asking(end int, question string) []chat.Message {
	s := v.shape(end)
	s.answerCalls("[Result not shown here.]")
	s.addNote(question)
	return s.finish()
}

// Shown returns item's message as the model gets it.
func (v *View) Shown(item *Item) chat.Message {
	m := *item.Original
	m.Text = item.Text()
	if v.Native != "" && m.Role != chat.Note {
		m.Logged = item.Original
	}
	v.dropForeignReasoning(&m)
	if !v.Setup.Proxied && m.Media != nil && !v.maySend(m.Media) {
		dropMedia(&m)
	}
	v.omit(&m, item.Seq)
	if m.Role != chat.Note && !item.isPlaceholder() { // what a note quotes is labelled already
		m.Text = escapeMarkers(m.Text)
	}
	switch {
	case item.Masked != nil:
		v.applyMask(&m, item)
	case v.hasHeader(item):
		m.Text = header(item) + "\n" + strings.TrimLeft(m.Text, "\r\n") // a blank line would change the header's last token
	}
	v.label(&m, item.Original)
	m.Calls = v.Deferral.wrapped(m.Calls)
	if m.Role == chat.Tool && v.Deferral.Defers(m.Tool) && item.Masked == nil && !v.hasHeader(item) {
		m.Text = resultLabel(m.Tool) + m.Text // or a small model takes it for the Caller's own, and calls the tool again
	}
	return m
}

// dropForeignReasoning takes the reasoning off a reply that another service gave. A service refuses the signatures of
// another, and a model is misled by thoughts that are not its own.
func (v *View) dropForeignReasoning(m *chat.Message) {
	serviceIsUnrecorded := m.Service == "" && m.IsSigned() // as in older logs: no local engine signs
	if !m.Generated || m.Service == v.Model.Service || serviceIsUnrecorded {
		return
	}
	m.DropReasoning()
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Extra = ""
	}
}

// Tools returns the tool schemas that go with Messages.
func (v *View) Tools() json.RawMessage {
	if !v.Model.Template.Tools {
		return nil
	}
	if v.Setup.LaterTools != nil && !v.Whole() {
		return v.Setup.LaterTools
	}
	return v.Setup.Tools
}

func (v *View) shape(end int) *shaper {
	s := &shaper{template: &v.Model.Template, native: v.Native, out: make([]chat.Message, 0, end+2)}
	if v.Setup.System != "" {
		s.push(chat.Message{Role: chat.System, Text: v.Setup.System})
	}
	v.walk(end, func(item *Item, _ int, m chat.Message) {
		if item == nil && s.template.Structured {
			s.addInBlocks(m.Text, v.Compaction.Compaction)
		} else {
			s.add(m)
		}
	})
	return s
}

// visitor is given each part of a view. The index is Nowhere for what the compaction put there,
// and the item is nil for the summary.
type visitor func(item *Item, index int, shown chat.Message)

// walk visits the conversation's part of the view in order, up to the item at index end.
func (v *View) walk(end int, visit visitor) {
	visitItems := func(from, to int) {
		for place := from; place < to; place++ {
			v.visitLists(visit, place)
			i := v.itemAt(place, end)
			visit(&v.Items[i], i, v.Shown(&v.Items[i]))
		}
	}
	if end == len(v.Items) {
		defer v.visitLists(visit, end)
	}
	if v.opening != nil {
		visit(v.opening, Nowhere, *v.opening.Original)
	}
	if v.Compaction == nil {
		visitItems(0, end)
		return
	}
	plain, later := v.Preamble.split()
	for _, item := range plain {
		visit(item, Nowhere, v.Shown(item))
	}
	ahead, behind := SummaryTexts(v.Compaction.Compaction)
	if ahead != "" {
		v.walkSummary(visit, later, ahead)
		later = nil
	}
	place := 0
	if behind != "" {
		place = v.Index(v.Compaction.Seq)
		place = min(place, end)
		visitItems(0, place)
		v.walkSummary(visit, later, behind)
	}
	for i := range v.Pins {
		visit(&v.Pins[i], Nowhere, *v.Pins[i].Original)
	}
	visitItems(place, end)
}

// walkSummary visits the text of a summary, after the request that goes with it, if any.
func (v *View) walkSummary(visit visitor, request *Item, text string) {
	if request != nil {
		m := v.Shown(request)
		m.Role = chat.Note
		m.Text = laterRequest + m.Text
		visit(request, Nowhere, m)
	}
	visit(nil, Nowhere, chat.Message{Role: chat.Note, Text: text})
}

// itemAt returns the index of the item that stands in a place. What is offered, recalled or noted for a request goes
// just before it, so that the user's own words come last.
func (v *View) itemAt(place, end int) int {
	request := place
	for request > 0 && v.Items[request].isBroughtIn() {
		request--
	}
	switch {
	case !v.Items[request].Original.IsRequest():
		return place
	case place+1 < end && v.Items[place+1].isBroughtIn():
		return place + 1
	}
	return request
}

// isBroughtIn reports whether the item is a note that was added for the sake of the message before it.
func (item *Item) isBroughtIn() bool {
	return item.IsOffer() || isNoteOf(item.Original, chat.KindRecall) || isNoteOf(item.Original, chat.KindNotes)
}
