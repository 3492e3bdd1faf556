package window_test

import (
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

func filler(tokens int) string { return strings.Repeat("word", tokens) }

// log builds a conversation, in which four bytes are a token.
type log struct {
	rules window.Rules
	path  []chat.Entry
}

func newLog(size int) *log {
	return &log{rules: window.Rules{
		Model:  chat.Model{Window: size, Template: chat.Template{Tools: true, ParallelCalls: true}},
		Policy: window.Default(),
		Setup:  chat.Setup{System: "Be brief."},
		Count:  func(text string) int { return len(text) / 4 },
	}}
}

func (l *log) add(entries ...chat.Entry) *log {
	l.path = chat.Extend(l.path, entries...)
	return l
}

func (l *log) user(text string) *log {
	return l.add(chat.Said(chat.Message{Role: chat.User, Text: text}))
}

func (l *log) reply(text string) *log {
	return l.add(chat.Said(chat.Message{Role: chat.Assistant, Text: text}))
}

func (l *log) view() *window.View { return window.Replay(l.path, l.rules) }

func (l *log) text() string { return l.view().Text() }
