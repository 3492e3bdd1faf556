package engine

import (
	"io"
	"net/http"
	"net/http/httptest"
)

// InMemory returns a client whose requests go straight to handler, so that a test can run on synctest's clock.
func InMemory(handler http.HandlerFunc) *Client {
	return &Client{URL: "http://engine.test", transport: direct(handler)}
}

type direct http.HandlerFunc

func (handler direct) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil {
		request.Body = io.NopCloser(http.NoBody)
	}
	answer := httptest.NewRecorder()
	handler(answer, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return answer.Result(), nil
}
