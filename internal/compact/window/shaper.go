package window

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// shaper builds a list of messages that any chat template accepts, repairing them as they are added.
type shaper struct {
	template *chat.Template
	native   chat.Route
	out      []chat.Message
	more     []string        // texts still to be joined to the last message
	step     *chat.Message   // a reply with calls, held back until its results are known
	results  []*chat.Message // by the index of the call
	notes    []string        // held back with the step
	stable   int             // the messages of out that come before the changing end of a summary
	speaker  string          // the name on the last request
	voice    string          // and on the last reply that had one
}

// add takes a note, or a message as View.Shown returns it.
func (s *shaper) add(m chat.Message) {
	if m.Role == chat.Note {
		s.addNote(m.Text)
		return
	}
	if call := s.openCall(&m); call != Nowhere {
		result := m // a copy, so that only results are moved to the heap
		s.results[call] = &result
		return
	}
	s.answerCalls(noResult)
	if m.Role == chat.Assistant {
		s.noteNewVoice(&m)
	} else if m.IsRequest() {
		s.noteSpeaker(&m)
	}
	switch {
	case m.Role == chat.Assistant && len(m.Calls) > 0:
		step := m
		s.step = &step
		s.results = make([]*chat.Message, len(m.Calls))
	case m.Role == chat.Assistant:
		s.addReply(m)
	case m.Role == chat.Tool:
		s.addUser(asText(m))
	case m.Role == chat.System && s.keepsItsRole(&m):
		s.push(m)
	case m.Role == chat.System && m.Text == "": // it only sets what this engine does not take
	case m.Role == chat.System:
		m.Text = "[System] " + m.Text
		s.addUser(m)
	default:
		s.addUser(m)
	}
}

// keepsItsRole reports whether m, a system message among the others, goes on as one.
func (s *shaper) keepsItsRole(m *chat.Message) bool {
	hasPlace := s.native != "" || s.template.Structured && m.Blocks != nil
	return hasPlace && s.last() != nil
}

// addNote puts text at the end of a result or a request, or else before the next request.
func (s *shaper) addNote(text string) {
	last := s.last()
	switch {
	case text == "":
	case s.step != nil:
		s.notes = append(s.notes, text)
	case last != nil && last.Role == chat.Tool && !s.template.Structured:
		s.flush()
		last.Text += "\n" + text // one line break, as after a header, so that a mask stays a deletion
	default:
		s.addUser(chat.Message{Text: text})
	}
}

// openCall returns the index of the call that m answers, or Nowhere. It is the first open one, since ids may repeat.
func (s *shaper) openCall(m *chat.Message) int {
	if m.Role != chat.Tool {
		return Nowhere
	}
	for i := range s.results {
		if s.results[i] == nil && s.step.Calls[i].ID == m.CallID {
			return i
		}
	}
	return Nowhere
}

// answerCalls writes out the step that was held back, with standIn for each missing result.
func (s *shaper) answerCalls(standIn string) {
	if s.step == nil {
		return
	}
	step := *s.step
	step.Calls = slices.Clone(step.Calls)
	for i := range step.Calls {
		call := &step.Calls[i]
		s.repairCall(call, i)
		if s.results[i] == nil {
			s.results[i] = &chat.Message{Role: chat.Tool, Text: standIn}
		}
		s.results[i].CallID = call.ID
		s.results[i].Tool = call.Name
	}
	if s.template.ParallelCalls {
		s.addStep(step, s.results)
	} else {
		s.addCallByCall(step, s.results)
	}
	s.step = nil
	s.results = nil
	s.addNote(strings.Join(s.notes, "\n"))
	s.notes = nil
}

// addCallByCall makes a step of each call. The first has the reply's words.
func (s *shaper) addCallByCall(step chat.Message, results []*chat.Message) {
	for i, call := range step.Calls {
		single := chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}
		if i == 0 {
			single.Text = step.Text
			single.Reasoning = step.Reasoning
		}
		s.addStep(single, results[i:i+1])
	}
}

// repairCall makes a call acceptable, so that one cut-off reply cannot fail every later request.
func (s *shaper) repairCall(call *chat.Call, index int) {
	if !isObject(call.Arguments) {
		call.Arguments = "{}"
	}
	call.Name = s.template.Defuse(cmp.Or(call.Name, "unknown"))
	if call.ID == "" || s.template.ShortIDs || s.template.Defuse(call.ID) != call.ID {
		call.ID = shortID(call.ID + strconv.Itoa(index))
	}
}

// shortID returns nine letters and digits, which is what Mistral's templates demand of a call's id.
func shortID(from string) string {
	const (
		length     = 9
		alphabet   = 36
		neverShort = 1 << 63
	)
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(from)) // a hash takes everything
	return strconv.FormatUint(hash.Sum64()|neverShort, alphabet)[:length]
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
	if result.Failed {
		result.Text = asFailure(result.Text)
	}
	result.Text = resultLabel(result.Tool) + result.Text
	return result
}

func resultLabel(tool string) string { return "[Result of " + cmp.Or(tool, "a tool") + "]\n" }

func (s *shaper) addUser(m chat.Message) {
	if m.Role != chat.User {
		m.Blocks, m.Members, m.Items, m.Logged = nil, nil, nil, nil // they are those of its own role
	}
	m.Role = chat.User
	m.CallID = ""
	m.Tool = ""
	last := s.last()
	switch {
	case s.mayFollow(last, &m):
	case last != nil && last.Role == chat.User:
		s.merge(m)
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
	last := s.last()
	switch {
	case last == nil || len(s.out) == 1 && last.Role == chat.System:
		s.push(chat.Message{Role: chat.User, Text: noRequest})
	case last.Role == chat.Assistant && !s.mayFollow(last, &m):
		s.merge(m)
		last.Calls = m.Calls
		return
	}
	s.push(m)
}

// mayFollow reports whether m may stand after last whatever their roles. It may where the client put it there itself,
// since it knows what its own API takes.
func (s *shaper) mayFollow(last, m *chat.Message) bool {
	return s.template.Structured || last != nil && last.Logged != nil && m.Logged != nil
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

// merge adds m's text to the last message. The joining is left to flush, so that a long run of merges is not quadratic.
func (s *shaper) merge(m chat.Message) {
	if m.Text != "" {
		s.more = append(s.more, m.Text)
	}
	if last := s.last(); last.Name != m.Name {
		last.Name = "" // it would claim the other's words
	}
}

func (s *shaper) flush() {
	if len(s.more) > 0 {
		s.last().Text = join(s.last().Text, strings.Join(s.more, "\n\n"))
		s.more = nil
	}
}

func (s *shaper) finish() []chat.Message {
	s.flush()
	for i := range s.out {
		m := &s.out[i]
		m.Text = s.template.Defuse(m.Text)
		m.Reasoning = s.template.Defuse(m.Reasoning)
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
		plain := unescaper.Replace(text)
		if s.template.Defuse(plain) != plain {
			text = plain
		}
	}
	return s.template.Defuse(text)
}

// unescaper writes out the JSON escapes of the characters that control tokens are made of.
var unescaper = func() *strings.Replacer {
	pairs := []string{`\\`, `\\`, `\/`, "/"}
	for _, r := range "<>[]|/_-｜▁0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		hex := fmt.Sprintf("%04x", r)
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
