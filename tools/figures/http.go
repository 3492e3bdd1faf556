package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

type object = map[string]any

// chatRequest returns the body of a request to OpenAI's Chat Completions.
func chatRequest(messages []chat.Message, maxTokens int) object {
	return object{"messages": openai.NewMessages(messages), "max_tokens": maxTokens}
}

func complete(ctx context.Context, url string, request object) (gjson.Result, error) {
	return send(ctx, http.MethodPost, url+"/v1/chat/completions", nil, request)
}

// send is exchange for an answer in JSON.
func send(ctx context.Context, method, url string, header http.Header, body object) (gjson.Result, error) {
	answer, err := exchange(ctx, method, url, header, body)
	return gjson.ParseBytes(answer), err
}

// exchange returns the answer to a request. Any status but 200 is an error.
func exchange(ctx context.Context, method, url string, header http.Header, body object) ([]byte, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &encoded)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		const shownBytes = 300
		err = statusError{response.StatusCode, url, chat.Line(string(answer), shownBytes)}
	}
	return answer, err
}

type statusError struct {
	status      int
	url, answer string
}

func (e statusError) Error() string {
	return fmt.Sprintf("%s answered %d: %s", e.url, e.status, e.answer)
}

// isRefusal reports whether a server is well, and would not take a request. That is a result, and no accident.
func isRefusal(err error) bool {
	failure, answered := errors.AsType[statusError](err)
	return answered && failure.status == http.StatusBadRequest
}
