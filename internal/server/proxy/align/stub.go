package align

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

// knownStubs are the very words that agents put in place of an old result when they make room, with # for a number.
// Words that a person might type to blank something out, such as LangChain's "[cleared]", must not be among them.
var knownStubs = []string{
	"[Old tool result content cleared]",               // Claude Code, opencode, Qwen Code
	"[Old tool output cleared to save context space]", // Hermes Agent
	"Old environment output: (# lines omitted)",       // SWE-agent
}

func isKnownStub(text string) bool {
	return len(text) <= maxStub && slices.Contains(knownStubs, normalizeNumbers(strings.TrimSpace(text)))
}

// stub is a short text that the request has in place of a stored result, or of a part of one.
type stub struct {
	at      pair
	text    string
	partial bool // the start or the end of the result is left
}

// candidateStub reports whether the request's message of a pair may be a stub for the stored one. A user message may
// hold a result too, for a client without tool calls, but not in the opening, before the first reply.
func (m *prefixMatcher) candidateStub(at pair, pastOpening bool) (s stub, found bool) {
	was := m.stored[at.stored].message
	mayBeResult := was.Role == chat.Tool || was.Role == chat.User && pastOpening
	if !m.knownStubs || !mayBeResult || was.Role != m.filter.request.Messages[at.sent].Role {
		return s, false
	}
	now := m.filter.request.Read(at.sent)
	before, after := strings.TrimSpace(was.Text), strings.TrimSpace(now.Text)
	onlyLostText := after != "" && strings.Contains(before, after)
	switch {
	case was.CallID != now.CallID || now.Media != nil || onlyLostText:
		return s, false
	case isKnownStub(after):
		return stub{at: at, text: after}, was.IsResult() || m.keepsDropped
	case !m.keepsDropped:
		return s, false
	}
	s = stub{at: at, text: after}
	marker := changedPart(before, after)
	if len(after)-len(marker) >= minTelling && len(after) < len(before)/2 && marksOmission(marker) {
		s.text, s.partial = marker, true
	}
	return s, len(s.text) <= maxStub
}

// changedPart returns after without the start and the end that it shares with before.
func changedPart(before, after string) string {
	head := len(commonStart(after, before))
	tail := 0
	for head+tail < min(len(before), len(after)) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(after[len(after)-tail]) {
		tail--
	}
	return after[head : len(after)-tail]
}

// firstFalseStub returns the request's index of the first candidate in p that is an edit after all, or -1. That
// includes any which no stored reply follows: a client does not clear what the model has yet to answer.
func (m *prefixMatcher) firstFalseStub(p *prefix) int {
	lastReply := overlapOf(m.stored, p.equal).lastReply
	uses := map[string]int{}
	for _, s := range p.stubs {
		uses[stubTemplate(s.text)]++
	}
	for _, s := range p.stubs {
		if s.at.sent > lastReply || !m.isStub(s, uses[stubTemplate(s.text)] > 1) {
			return s.at.sent
		}
	}
	return -1
}

// isStub judges a candidate by two signs: its form, and whether it also stands for other results.
func (m *prefixMatcher) isStub(s stub, repeated bool) bool {
	was := m.stored[s.at.stored].message
	switch {
	case was.IsResult() && isKnownStub(s.text):
		return true
	case was.Role == chat.User: // it may be a person's words, so it needs both signs
		return marksOmission(s.text) && (repeated || m.storedEarlier(s))
	case repeated, s.partial, isBracketed(s.text) && !isBracketed(strings.TrimSpace(was.Text)):
		return true
	}
	return len(s.text) >= minTelling && len(was.Text) > maxStub && m.storedEarlier(s)
}

// storedEarlier reports whether an earlier message is stored as the same stub, whose first use was taken for an edit.
func (m *prefixMatcher) storedEarlier(s stub) bool {
	template := stubTemplate(s.text)
	return slices.ContainsFunc(m.stored[:s.at.stored], func(earlier storedMessage) bool {
		text := earlier.message.Text
		return !earlier.isReply() && len(text) <= maxStub && stubTemplate(strings.TrimSpace(text)) == template
	})
}

// stubTemplate is the same for the stubs that one rule of a client makes, whatever sizes they state.
func stubTemplate(text string) string {
	if marksOmission(text) {
		return normalizeNumbers(text)
	}
	return text
}

// marksOmission reports whether text has words, and the brackets or dots with which a program says that it left some
// text out.
func marksOmission(text string) bool {
	marked := strings.ContainsAny(text, openers+"…") || strings.Contains(text, "...")
	return marked && strings.ContainsFunc(text, unicode.IsLetter)
}

// isBracketed reports whether text is words in one pair of brackets, and neither JSON nor markup.
func isBracketed(text string) bool {
	if !startsWithAny(text, openers) {
		return false
	}
	closer := closers[strings.IndexByte(openers, text[0])]
	inside := strings.TrimLeft(text[1:], ".… ")
	first, _ := utf8.DecodeRuneInString(inside)
	return unicode.IsLetter(first) && strings.IndexByte(inside, closer) == len(inside)-1
}
