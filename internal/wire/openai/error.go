package openai

import (
	"net/http"

	"precis/internal/chat"
	"precis/internal/wire"
)

// ContextLengthExceeded is the code that clients look for in the error about a prompt that is too large.
const ContextLengthExceeded = "context_length_exceeded"

// NewError returns the body of an answer, or of an event, for a failure with the given HTTP status.
func NewError(status int, failure *chat.Error) wire.Object {
	return wire.Object{"error": ErrorDetails(status, failure)}
}

// ErrorDetails returns what is within that body.
func ErrorDetails(status int, failure *chat.Error) wire.Object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	code := failure.Code
	if code == chat.CodeTooLarge && status == http.StatusBadRequest {
		code = ContextLengthExceeded
	}
	switch status {
	case http.StatusUnauthorized:
		code = "invalid_api_key"
	case http.StatusPaymentRequired:
		code = "insufficient_quota"
	case http.StatusTooManyRequests:
		if code != chat.CodeBusy {
			code = "rate_limit_exceeded"
		}
	}
	return wire.Object{"message": failure.Text, "type": kind, "param": nil, "code": code}
}
