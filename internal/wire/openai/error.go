package openai

import (
	"net/http"

	"precis/internal/chat"
	"precis/internal/wire"
)

// NewError returns the body of an answer, or of an event, for a failure with the given HTTP status.
func NewError(status int, failure *chat.Error) wire.Object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	code := failure.Code
	if code == chat.CodeTooLarge && status == http.StatusBadRequest {
		code = "context_length_exceeded" // which clients look for
	}
	return wire.Object{"error": wire.Object{"message": failure.Text, "type": kind, "param": nil, "code": code}}
}
