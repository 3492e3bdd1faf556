//go:build unix

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// endless is a call that is not streamed, and ends only with the window.
var endless = engine.Call{Request: engine.Request{
	Messages: []chat.Message{{Role: chat.User, Text: "Go on."}},
	Options:  engine.Options{"stream": false, "ignore_eos": true, "logit_bias": [][]any{{"a", 1000}}},
}}

func TestAWholeAnswerIsAwaitedWhileTheEngineWorks(t *testing.T) {
	const stall = time.Second
	server := lab.StartTiny(t, "qwen3", 32768)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := (&engine.Client{URL: server.URL, Stall: stall}).Complete(ctx, endless)
		ended <- err
	}()
	select {
	case err := <-ended:
		t.Fatalf("it ended while the engine worked: %v", err)
	case <-time.After(2 * stall):
	}
	defer server.Freeze()()
	lab.Fails(t, <-ended, "it sent nothing for 1s")
}

func TestAWholeAnswerThatNeverComes(t *testing.T) {
	const stall = 200 * time.Millisecond
	var task atomic.Int32
	for name, c := range map[string]struct {
		slots  func() (status int, body string)
		stalls time.Duration // that must pass first
	}{
		"other requests come and go": {stalls: 1, slots: func() (int, string) {
			return http.StatusOK, fmt.Sprintf(`[{"id":0,"id_task":%d,"is_processing":true},{"id":1,"is_processing":false}]`, task.Add(1))
		}},
		"the slots are not shown": {stalls: 11, slots: func() (int, string) {
			return http.StatusNotImplemented, `{"error":{"code":501,"message":"This server does not support slots endpoint."}}`
		}},
	} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.Copy(io.Discard, r.Body); !strings.HasPrefix(r.URL.Path, "/slots") {
				<-r.Context().Done()
				return
			}
			status, body := c.slots()
			http.Error(w, body, status)
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		started := time.Now()
		_, err := (&engine.Client{URL: url, Stall: stall}).Complete(ctx, endless)
		lab.True(t, ctx.Err() == nil && errors.As(err, new(*chat.Error)) && time.Since(started) >= c.stalls*stall, "%s: %v after %s", name, err, time.Since(started))
		cancel()
	}
}
