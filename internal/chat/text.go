package chat

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Error is a failure that a person can act on. Code is for programs; Text names the cause and the next step.
type Error struct {
	Code  string
	Text  string
	Cause error // for the server's log alone
}

// The codes of an Error.
const (
	CodeBadRequest = "bad_request"
	CodeNotFound   = "not_found"
	CodeTooLarge   = "too_large"
	CodeBusy       = "busy"
	CodeNotReady   = "engine_not_ready"
	CodeEngine     = "engine_error"
	CodeStorage    = "storage"
	CodeInternal   = "internal"
)

// Errorf returns an Error with a formatted text.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Text: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Text }
func (e *Error) Unwrap() error { return e.Cause }

// Head returns at most n bytes from the start of s, ending on a whole character.
func Head(s string, n int) string {
	if n >= len(s) {
		return s
	}
	n = max(n, 0)
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Tail returns at most n bytes from the end of s, starting on a whole character.
func Tail(s string, n int) string {
	i := max(len(s)-max(n, 0), 0)
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}

// Line returns the start of s on one line of at most n characters, with an ellipsis if there was more.
func Line(s string, n int) string {
	start := Head(s, 8*n)
	runes := []rune(strings.Join(strings.Fields(start), " "))
	if len(runes) <= n && len(start) == len(s) {
		return string(runes)
	}
	return strings.TrimSpace(string(runes[:min(len(runes), n-1)])) + "…"
}

// Number writes n with thousands separators.
func Number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes n and a noun that takes an s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Explain returns err as an Error. One that no code expected is described in general words, with its own.
func Explain(err error) *Error {
	if known := new(Error); errors.As(err, &known) {
		return known
	}
	return &Error{Code: CodeInternal, Cause: err, Text: "Something went wrong: " + err.Error()}
}
