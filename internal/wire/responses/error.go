package responses

import (
	"cmp"
	"errors"
	"net/http"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// paramError says which member of a request an error is about, and by what code this API knows that error.
type paramError struct{ param, code string }

func (b *paramError) Error() string { return b.param }

// Refuse returns an error about a member of the request. The code may be empty.
func Refuse(param, code, format string, args ...any) error {
	refusal := chat.Errorf(chat.CodeBadRequest, format, args...)
	refusal.Cause = &paramError{param: param, code: code}
	return refusal
}

// NewError returns the body of an answer for a failure with the given HTTP status.
func NewError(status int, failure *chat.Error) wire.Object {
	return wire.Object{"error": details(status, failure)}
}

func details(status int, failure *chat.Error) wire.Object {
	told := openai.ErrorDetails(status, failure)
	if blamed, ok := errors.AsType[*paramError](failure); ok {
		told["param"] = blamed.param
		told["code"] = cmp.Or(blamed.code, failure.Code)
	}
	return told
}

// failedCode returns the code of a response that failed. With no status to go by, a client decides from it whether to
// try again.
func failedCode(status int, failure *chat.Error) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		return "server_error"
	case failure.Code == chat.CodeTooLarge:
		return openai.ContextLengthExceeded
	}
	return "invalid_prompt"
}
