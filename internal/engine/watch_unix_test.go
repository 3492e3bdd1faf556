//go:build unix

package engine_test

import (
	"context"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// This test runs on the real clock, since a real engine must work meanwhile.
func TestAWholeAnswerIsAwaitedWhileTheEngineWorks(t *testing.T) {
	const stall = time.Second
	endless := engine.Call{Request: engine.Request{
		Messages: []chat.Message{{Role: chat.User, Text: "Go on."}},
		Options:  engine.Options{"stream": false, "ignore_eos": true, "logit_bias": [][]any{{"a", 1000}}},
	}}
	server := lab.StartTiny(t, "qwen3", 32768)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := (&engine.Client{URL: server.URL, Stall: stall}).Complete(ctx, endless)
		ended <- err
	}()
	select {
	case err := <-ended:
		t.Fatalf("it ended while the engine worked: %v", err)
	case <-time.After(2 * stall):
	}
	thaw := server.Freeze()
	defer thaw()
	lab.Fails(t, <-ended, "it sent nothing for 1s")
}
