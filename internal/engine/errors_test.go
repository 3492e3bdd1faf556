package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"precis/internal/engine"
	"precis/internal/lab"
)

func TestAnEngineThatIsNotReadyIsExplained(t *testing.T) {
	const starting = "The engine is starting or loading a model, try again"
	keyed := lab.StartTiny(t, "llama2", 512, "--api-key", "k").URL
	loading := always(t, http.StatusServiceUnavailable, `{"error":{"message":"Loading model","code":503}}`)
	crashing := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	foreign := serve(t, http.NotFound)
	gone := httptest.NewServer(nil)
	gone.Close()
	for url, want := range map[string]string{
		gone.URL: starting + ". If this lasts",
		keyed:    "--engine-key",
		loading:  starting + ": it says that the model is still loading",
		crashing: starting,
		foreign:  "speaks neither as llama-server does",
	} {
		_, err := (&engine.Client{URL: url}).Model(t.Context(), "")
		lab.Fails(t, err, want)
		lab.Lacks(t, err.Error(), "dial tcp", "EOF")
	}
	modelOf(t, &engine.Client{URL: keyed, Key: "k"}, "")
}

func TestASilentEngineIsExplained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := engine.InMemory(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		_, err := client.Model(t.Context(), "")
		lab.Fails(t, err, "it sent nothing for 5m0s", "--engine-timeout")
	})
}

// refusing returns the error of a call that is refused with the given message.
func refusing(t *testing.T, message string) error {
	client := engine.InMemory(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, message), http.StatusBadRequest)
	})
	_, err := client.Complete(t.Context(), engine.Call{})
	return err
}

func TestEachEnginesOverflowIsRecognised(t *testing.T) {
	for _, c := range []struct {
		message        string
		prompt, window int
	}{
		{"This model's maximum context length is 2048 tokens.", 0, 2048},
		{"the prompt is longer than the context length currently available to the model; shorten the prompt", 0, 0},
		{"the input length exceeds the context length", 0, 0},
		{"input length (9000 tokens) exceeds the model's maximum context length (4096 tokens)", 9000, 4096},
		{"Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)", 9000, 4096},
		{"The number of tokens to keep from the initial prompt is greater than the context length.", 0, 0},
		{"However, the model is loaded with context length of only 4096 tokens", 0, 4096},
		{"prompt is too long: 250000 tokens > 200000 maximum", 250000, 200000},
		{"This model's maximum context length is 99999999999999999999 tokens.", 0, 0},
	} {
		overflow := engine.Overflow(refusing(t, c.message))
		lab.True(t, overflow != nil, "%q was missed", c.message)
		lab.Equal(t, "the prompt in "+c.message, overflow.Prompt, c.prompt)
		lab.Equal(t, "the window in "+c.message, overflow.Window, c.window)
	}
	for _, message := range []string{"Context size has been exceeded.", "max_tokens is too large"} {
		lab.True(t, engine.Overflow(refusing(t, message)) == nil, "%q was taken for an overflow", message)
	}
}
