package vocab_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
	"precis/internal/tokenizer/vocab"
)

var quiet = slog.New(slog.DiscardHandler)

// startRemote starts an engine whose model file cannot be read from here.
func startRemote(t *testing.T, family string) (*engine.Client, chat.Model) {
	client := &engine.Client{URL: lab.StartTiny(t, family, 512).URL}
	model := lab.Must(client.Model(t.Context(), ""))(t)
	model.Path = ""
	return client, model
}

// readFrom returns the content of the file that one of lab's functions has for a family.
func readFrom(t *testing.T, find func(string) (string, error), family string) []byte {
	path := lab.Must(find(family))(t)
	return lab.Must(os.ReadFile(path))(t)
}

// turns returns the messages of a conversation in testdata.
func turns(t *testing.T, kind string) []string {
	content := lab.Must(os.ReadFile(filepath.Join("testdata", kind+".txt")))(t)
	return strings.Split(string(content), "\n---\n")
}

func TestABadFileGivesOneLineAndTheEstimate(t *testing.T) {
	const cut = 200_000 // bytes, well inside either file's vocabulary
	client, model := startRemote(t, "smollm2")
	for want, content := range map[string][]byte{
		"cut off or damaged":   readFrom(t, lab.Tiny, "smollm2")[:cut],
		"is cut off":           readFrom(t, lab.Tokenizer, "smollm2")[:cut],
		"neither a GGUF nor":   []byte("PK\x03\x04 an archive"),
		"nor a tokenizer.json": {},
		`the kind \"Unigram`:   []byte(`{"model":{"type":"Unigram","vocab":[["a",0]]}}`),
		"impossible id":        []byte(`{"model":{"type":"BPE","vocab":{"a":999999999999}}}`),
		"GGUF of version 9":    []byte("GGUF\x09\x00\x00\x00"),
		"is another model's":   readFrom(t, lab.Tiny, "llama2"),
		"no such file on this": nil,
	} {
		path := filepath.Join(t.TempDir(), "file")
		if content != nil {
			lab.OK(t, os.WriteFile(path, content, 0o600))
		}
		var log bytes.Buffer
		counters := &vocab.Counters{File: path, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		counters.For(t.Context(), client, model)
		again := counters.For(t.Context(), client, model)
		lab.True(t, again.Estimate != nil, "%s: no estimate", want)
		lab.Contains(t, log.String(), want, "--tokenizer")
		lab.Equal(t, "lines", strings.Count(log.String(), "\n"), 1)
	}
}

// Each file has the engine's own tokens and merges, so only the guess at how they are applied is wrong.
func TestAWrongGuessGivesTheEstimate(t *testing.T) {
	for running, given := range map[string]string{"kimi-k2": "llama3.1", "gemma4": "gemma3"} {
		t.Run(running, func(t *testing.T) {
			t.Parallel()
			client, model := startRemote(t, running)
			counters := &vocab.Counters{File: lab.Model(t, given), Logger: quiet}
			counter := counters.For(t.Context(), client, model)
			lab.Equal(t, "vocabulary", counter.Vocabulary, "")
			lab.Contains(t, counter.Why, "does not count as the engine does")
		})
	}
}

func TestTheEstimateIsWithinATenthAfterThreeTurns(t *testing.T) {
	const lessons = 6 // three turns' messages
	for _, family := range []string{"qwen3", "llama2", "smollm2"} {
		client, model := startRemote(t, family)
		for _, kind := range []string{"english", "code", "chinese"} {
			texts := turns(t, kind)
			counters := &vocab.Counters{Logger: quiet}
			counters.Learn(t.Context(), client, model, texts[:lessons]...)
			next := strings.Join(texts[lessons:], "\n")
			got := counters.For(t.Context(), client, model).Count(next)
			want := lab.Must(client.CountText(t.Context(), "", next))(t)
			off := 100 * float64(got-want) / float64(want)
			t.Logf("%s, %s: %+.1f%%", family, kind, off)
			lab.True(t, math.Abs(off) <= 10, "%s, %s: estimated %d, counted %d", family, kind, got, want)
		}
	}
}

// startUncounting starts an engine that only lists its model, as a hosted one does, and so cannot count.
func startUncounting(t *testing.T) (*engine.Client, chat.Model) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"hosted","max_model_len":4096}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client := &engine.Client{URL: server.URL, Estimate: token.Usual().Count}
	model := lab.Must(client.Model(t.Context(), "hosted"))(t)
	lab.True(t, model.Estimated, "the engine is taken for one that counts")
	return client, model
}

func TestAnEngineThatCannotCountTeachesNothing(t *testing.T) {
	client, model := startUncounting(t)
	counters := &vocab.Counters{Logger: quiet}
	counters.Learn(t.Context(), client, model, turns(t, "code")...)
	estimate := counters.For(t.Context(), client, model).Estimate
	for feature, usual := range token.Usual() {
		lab.True(t, math.Abs(estimate[feature]-usual) < 1e-9, "cost %d went from %v to %v", feature, usual, estimate[feature])
	}
}

func TestAnEngineThatCannotCountTakesTheUsersVocabulary(t *testing.T) {
	client, model := startUncounting(t)
	counters := &vocab.Counters{File: lab.Model(t, "smollm2"), Logger: quiet}
	counter := counters.For(t.Context(), client, model)
	lab.True(t, counters.Packed(counter.Vocabulary) != nil, "no vocabulary: %s", counter.Why)
}

func TestAModelInUseOutlastsNewerOnes(t *testing.T) {
	client, inUse := startUncounting(t)
	counters := &vocab.Counters{Logger: quiet}
	first := counters.For(t.Context(), client, inUse).Estimate
	for i := range 2 * vocab.KeptModels {
		other := inUse
		other.ID = fmt.Sprint("other ", i)
		counters.For(t.Context(), client, other)
		lab.True(t, counters.For(t.Context(), client, inUse).Estimate == first, "loaded again after %s", other.ID)
	}
}
