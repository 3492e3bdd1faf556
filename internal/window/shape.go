package window

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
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

// Tools returns the tool schemas that go with Messages.
func (v *View) Tools() json.RawMessage {
	if !v.Model.Template.Tools {
		return nil
	}
	return v.Setup.Tools
}

func (v *View) shape(end int) *shaper {
	s := &shaper{template: &v.Model.Template, out: make([]chat.Message, 0, end+2)}
	if v.Setup.System != "" {
		s.push(chat.Message{Role: chat.System, Text: v.Setup.System})
	}
	v.walk(end, func(_ *Item, _ int, m chat.Message) { s.add(m) })
	return s
}

// walk visits the conversation's part of the view in order, up to the item at index end.
// The index is -1 for what the compaction put there, and the item is nil for the summary.
func (v *View) walk(end int, visit func(item *Item, i int, shown chat.Message)) {
	summaryAt, trailing := 0, v.Compaction != nil && v.Compaction.Compaction.Trailing
	if trailing {
		summaryAt, _ = v.index(v.Compaction.Seq)
	}
	if v.Brief != nil {
		visit(v.Brief, -1, v.Shown(v.Brief))
	} else if v.Request != nil {
		visit(v.Request, -1, v.Shown(v.Request))
	}
	for i := range end + 1 {
		if v.Compaction != nil && i == min(summaryAt, end) {
			if v.Brief != nil && v.Request != nil {
				m := v.Shown(v.Request)
				m.Role, m.Text = chat.Note, laterRequest+m.Text
				visit(v.Request, -1, m)
			}
			visit(nil, -1, chat.Message{Role: chat.Note, Text: v.SummaryText()})
			for j := range v.Pins {
				visit(&v.Pins[j], -1, *v.Pins[j].Original)
			}
		}
		if j := v.place(i, end); i < end {
			visit(&v.Items[j], j, v.Shown(&v.Items[j]))
		}
	}
}

// place returns the index of the item that stands i-th. What is recalled for a request goes just before it,
// so that the user's own words come last.
func (v *View) place(i, end int) int {
	swapped := func(i int) bool {
		return i >= 0 && i+1 < end && v.Items[i+1].Original.Role == chat.Note && v.Items[i+1].Original.Name == string(chat.KindRecall) && v.Items[i].Original.IsRequest()
	}
	switch {
	case swapped(i):
		return i + 1
	case swapped(i - 1):
		return i - 1
	}
	return i
}

// shaper mends a list of messages as they are added.
type shaper struct {
	template *chat.Template
	out      []chat.Message
	more     []string        // texts still to be joined to the last message
	step     *chat.Message   // a reply with calls, held back until its results are known
	results  []*chat.Message // by the index of the call
	notes    []string        // held back with the step
}

func (s *shaper) add(m chat.Message) {
	if m.Role != chat.Note {
		m.Text = unforged(m.Text)
	}
	if m.Role == chat.Tool && s.takeResult(m) {
		return
	}
	if m.Role == chat.Note {
		s.addNote(m.Text)
		return
	}
	s.answerCalls(noResult)
	switch {
	case m.Role == chat.Assistant && len(m.Calls) > 0:
		step := m
		s.step, s.results = &step, make([]*chat.Message, len(m.Calls))
	case m.Role == chat.Assistant:
		s.addReply(m)
	case m.Role == chat.Tool:
		s.addUser(asText(m))
	case m.Role == chat.System:
		m.Text = "[System] " + m.Text
		s.addUser(m)
	default:
		s.addUser(m)
	}
}

// addNote puts text at the end of a result or a request, or else before the next request.
func (s *shaper) addNote(text string) {
	switch last := s.last(); {
	case text == "":
	case s.step != nil:
		s.notes = append(s.notes, text)
	case last != nil && last.Role == chat.Tool:
		s.flush()
		last.Text += "\n" + text // one line break, as after a header, so that a mask stays a deletion
	default:
		s.addUser(chat.Message{Text: text})
	}
}

// takeResult gives m to the first open call with its id, since ids may repeat.
func (s *shaper) takeResult(m chat.Message) bool {
	for i := range s.results {
		if s.results[i] == nil && s.step.Calls[i].ID == m.CallID {
			s.results[i] = &m
			return true
		}
	}
	return false
}

// answerCalls writes out the step that was held back, with standIn for each missing result.
func (s *shaper) answerCalls(standIn string) {
	if s.step == nil {
		return
	}
	step, results := *s.step, s.results
	s.step, s.results = nil, nil
	defer func() {
		s.addNote(strings.Join(s.notes, "\n"))
		s.notes = nil
	}()
	step.Calls = slices.Clone(step.Calls)
	for i := range step.Calls {
		call := &step.Calls[i]
		s.mend(call, i)
		if results[i] == nil {
			results[i] = &chat.Message{Role: chat.Tool, Text: standIn}
		}
		results[i].CallID, results[i].Tool = call.ID, call.Name
	}
	if s.template.ParallelCalls {
		s.addStep(step, results)
		return
	}
	for i, call := range step.Calls {
		s.addStep(chat.Message{Role: chat.Assistant, Text: step.Text, Reasoning: step.Reasoning, Calls: []chat.Call{call}}, results[i:i+1])
		step.Text, step.Reasoning = "", ""
	}
}

// mend makes a call acceptable, so that one cut-off reply cannot fail every later request.
func (s *shaper) mend(call *chat.Call, index int) {
	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
		call.Arguments = "{}"
	}
	call.Name = s.template.Defuse(cmp.Or(call.Name, "unknown"))
	if call.ID == "" || s.template.ShortIDs || s.template.Defuse(call.ID) != call.ID {
		h := fnv.New64a()
		_, _ = h.Write([]byte(call.ID + strconv.Itoa(index)))
		call.ID = strconv.FormatUint(h.Sum64()|1<<63, 36)[:9]
	}
}

func (s *shaper) addStep(step chat.Message, results []*chat.Message) {
	if s.template.Tools {
		s.addReply(step)
		for _, result := range results {
			s.push(*result)
		}
		return
	}
	for _, call := range step.Calls {
		step.Text = join(step.Text, "[Called "+call.Name+" with "+call.Arguments+"]")
	}
	step.Calls = nil
	s.addReply(step)
	for _, result := range results {
		s.addUser(asText(*result))
	}
}

func asText(result chat.Message) chat.Message {
	result.Text = "[Result of " + cmp.Or(result.Tool, "a tool") + "]\n" + result.Text
	return result
}

func (s *shaper) addUser(m chat.Message) {
	m.Role, m.CallID, m.Tool = chat.User, "", ""
	switch last := s.last(); {
	case last != nil && last.Role == chat.User:
		s.merge(m.Text)
		last.Media = append(slices.Clip(last.Media), m.Media...)
		return
	case last != nil && last.Role == chat.Tool:
		s.push(chat.Message{Role: chat.Assistant, Text: noReply})
	}
	s.push(m)
}

func (s *shaper) addReply(m chat.Message) {
	if strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
		return
	}
	switch last := s.last(); {
	case last == nil || last.Role == chat.System:
		s.push(chat.Message{Role: chat.User, Text: noRequest})
	case last.Role == chat.Assistant:
		s.merge(m.Text)
		last.Calls = m.Calls
		return
	}
	s.push(m)
}

func (s *shaper) last() *chat.Message {
	if len(s.out) == 0 {
		return nil
	}
	return &s.out[len(s.out)-1]
}

func (s *shaper) push(m chat.Message) {
	s.flush()
	s.out = append(s.out, m)
}

// merge adds text to the last message. The joining is left to flush, so that a long run of merges is not quadratic.
func (s *shaper) merge(text string) {
	if text != "" {
		s.more = append(s.more, text)
	}
}

func (s *shaper) flush() {
	if len(s.more) > 0 {
		s.last().Text, s.more = join(s.last().Text, strings.Join(s.more, "\n\n")), nil
	}
}

func (s *shaper) finish() []chat.Message {
	s.flush()
	for i := range s.out {
		m := &s.out[i]
		m.Text, m.Reasoning = s.template.Defuse(m.Text), s.template.Defuse(m.Reasoning)
		m.Name = s.template.Defuse(m.Name)
		for j := range m.Calls {
			m.Calls[j].Arguments = s.defuseJSON(m.Calls[j].Arguments)
		}
	}
	return s.out
}

// defuseJSON also finds control tokens behind escapes, since templates parse arguments and write them out again.
func (s *shaper) defuseJSON(text string) string {
	if strings.Contains(text, `\u`) || strings.Contains(text, `\/`) {
		if plain := unescaper.Replace(text); s.template.Defuse(plain) != plain {
			text = plain
		}
	}
	return s.template.Defuse(text)
}

var unescaper = func() *strings.Replacer {
	pairs := []string{`\\`, `\\`, `\/`, "/"}
	for _, r := range "<>[]|/_-｜▁0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		hex := strconv.FormatInt(int64(r)|1<<16, 16)[1:]
		pairs = append(pairs, `\u`+hex, string(r), `\u`+strings.ToUpper(hex), string(r))
	}
	return strings.NewReplacer(pairs...)
}()

func join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}
