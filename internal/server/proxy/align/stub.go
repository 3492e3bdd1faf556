package align

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

const (
	longestStub = 200 // bytes
	// plainStub is the length in bytes from which words without brackets, seen before, are unlikely to be a result.
	plainStub = 16
)

// knownStubs are the very words that agents put in place of an old result when they make room, with # for a number.
// Words that a person might type to blank something out, such as LangChain's "[cleared]", must not be among them.
var knownStubs = []string{
	"[Old tool result content cleared]",               // Claude Code, opencode, Qwen Code
	"[Old tool output cleared to save context space]", // Hermes Agent
	"Old environment output: (# lines omitted)",       // SWE-agent
}

func isKnownStub(text string) bool {
	return len(text) <= longestStub && slices.Contains(knownStubs, shape(strings.TrimSpace(text)))
}

// replacement is a result that has come back shorter, and so may be a stub.
type replacement struct {
	stored, sent int    // its indexes
	stub         string // what stands for the text that is gone
	partial      bool   // some of the text is left
}

// replacementOf returns what stands for was in now, and reports whether that is short enough to be a stub.
func replacementOf(was, now *chat.Message) (r replacement, ok bool) {
	before, after := strings.TrimSpace(was.Text), strings.TrimSpace(now.Text)
	if was.CallID != now.CallID || now.Media != nil || after != "" && strings.Contains(before, after) {
		return r, false
	}
	if isKnownStub(after) {
		return replacement{stub: after}, true
	}
	head := len(commonStart(after, before))
	tail := 0
	for head+tail < min(len(before), len(after)) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(after[len(after)-tail]) {
		tail--
	}
	between := after[head : len(after)-tail]
	if head+tail >= plainStub && len(after) < len(before)/2 && isMarked(between) {
		return replacement{stub: between, partial: true}, len(between) <= longestStub
	}
	return replacement{stub: after}, len(after) <= longestStub
}

// isMarked reports whether text has words, and the brackets or dots with which a program says that it left some out.
func isMarked(text string) bool {
	marked := strings.ContainsAny(text, openers+"…") || strings.Contains(text, "...")
	return marked && strings.ContainsFunc(text, unicode.IsLetter)
}

// isEnclosed reports whether text is words in one pair of brackets, and neither JSON nor markup.
func isEnclosed(text string) bool {
	if !startsWithAny(text, openers) {
		return false
	}
	closer := closers[strings.IndexByte(openers, text[0])]
	inside := strings.TrimLeft(text[1:], ".… ")
	first, _ := utf8.DecodeRuneInString(inside)
	return unicode.IsLetter(first) && strings.IndexByte(inside, closer) == len(inside)-1
}

// stubKind is the same for the stubs that one rule of a client makes.
func stubKind(text string) string {
	if isMarked(text) {
		return shape(text)
	}
	return text
}

// firstEdit returns the index in the request of the first replacement that is no stub, or -1. A stub is known by its
// form, or by standing for more than one result.
func (w *walker) firstEdit(run *run) int {
	replaced := map[string]int{}
	for _, r := range run.replaced {
		replaced[stubKind(r.stub)]++
	}
	for _, r := range run.replaced {
		if r.sent > run.lastReply || !w.isStub(r, replaced[stubKind(r.stub)] > 1) {
			return r.sent
		}
	}
	return -1
}

func (w *walker) isStub(r replacement, repeated bool) bool {
	was := w.stored[r.stored].message
	if was.IsResult() && isKnownStub(r.stub) {
		return true
	}
	if was.Role == chat.User { // it may be a person's words, so only both signs together will do
		return isMarked(r.stub) && (repeated || w.stoodBefore(r))
	}
	if repeated || r.partial || isEnclosed(r.stub) && !isEnclosed(strings.TrimSpace(was.Text)) {
		return true
	}
	return len(r.stub) >= plainStub && len(was.Text) > longestStub && w.stoodBefore(r)
}

// stoodBefore reports whether an earlier result is stored as such a stub, the first of which was taken for an edit.
func (w *walker) stoodBefore(r replacement) bool {
	kind := stubKind(r.stub)
	for _, s := range w.stored[:r.stored] {
		short := !s.isReply() && len(s.message.Text) <= longestStub
		if short && stubKind(strings.TrimSpace(s.message.Text)) == kind {
			return true
		}
	}
	return false
}
