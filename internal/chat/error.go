package chat

import (
	"errors"
	"fmt"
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
	CodeNotAllowed = "not_allowed" // the user has yet to let the conversation go to a hosted service
	CodeRefused    = "refused"     // the model or its service declined to answer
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

// Explain returns err as an Error. Any other error becomes one with CodeInternal.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Code: CodeInternal, Cause: err, Text: "Something went wrong: " + err.Error()}
}
