package vocab_test

import (
	"bytes"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/token"
	"precis/internal/vocab"
)

func load(t testing.TB, path string) *token.Vocabulary {
	return lab.Must(token.Load(lab.Must(vocab.PackFile(path))(t)))(t)
}

func TestCountsEqualTheEngines(t *testing.T) {
	for _, family := range lab.Families {
		if family == "llama3.2" {
			continue // Llama 3.1's vocabulary
		}
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			client := &engine.Client{URL: lab.StartTiny(t, family, 512).URL}
			fromGGUF, fromJSON := load(t, lab.Must(lab.Tiny(family))(t)), load(t, lab.Must(lab.Tokenizer(family))(t))
			r, wrong := lab.Seed(1), 0
			samples := []string{"half \xe4\xb8 a \xff character", "lone \xed\xa0\x80 surrogate", strings.Repeat("a", 3000), strings.Repeat(" ", 3000)}
			for range 3000 {
				samples = append(samples, r.Sample())
			}
			for _, sample := range samples {
				want := lab.Must(client.CountText(t.Context(), "", sample))(t)
				if a, b := fromGGUF.Count(sample), fromJSON.Count(sample); a != want || b != want {
					if wrong++; wrong <= 3 {
						t.Errorf("%q: %d from the GGUF and %d from tokenizer.json, want %d", sample, a, b, want)
					}
				}
			}
			lab.Equal(t, "wrong counts", wrong, 0)
		})
	}
}

func TestABadFileGivesOneLineAndTheEstimate(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "smollm2", 512).URL}
	model := lab.Must(client.Model(t.Context(), ""))(t)
	gguf, json := lab.Must(os.ReadFile(model.Path))(t), lab.Must(os.ReadFile(lab.Must(lab.Tokenizer("smollm2"))(t)))(t)
	model.Path = ""
	for want, content := range map[string][]byte{
		"cut off or damaged":   gguf[:200000],
		"is cut off":           json[:200000],
		"neither a GGUF nor":   []byte("PK\x03\x04 an archive"),
		"a tokenizer.json":     nil,
		`the kind \"Unigram`:   []byte(`{"model":{"type":"Unigram","vocab":[["a",0]]}}`),
		"impossible id":        []byte(`{"model":{"type":"BPE","vocab":{"a":999999999999}}}`),
		"GGUF of version 9":    []byte("GGUF\x09\x00\x00\x00"),
		"is another model's":   lab.Must(os.ReadFile(lab.Must(lab.Tiny("llama2"))(t)))(t),
		"no such file on this": {0},
	} {
		var log bytes.Buffer
		counters := &vocab.Counters{File: filepath.Join(t.TempDir(), "file"), Logger: slog.New(slog.NewTextHandler(&log, nil))}
		if len(content) != 1 {
			lab.OK(t, os.WriteFile(counters.File, content, 0o600))
		}
		counters.For(t.Context(), client, model)
		lab.True(t, counters.For(t.Context(), client, model).Estimate != nil, "%s: no estimate", want)
		lab.Contains(t, log.String(), want, "--tokenizer")
		lab.Equal(t, "lines", strings.Count(log.String(), "\n"), 1)
	}
}

func TestTheEstimateIsWithinATenthAfterThreeTurns(t *testing.T) {
	for _, family := range []string{"qwen3", "llama2", "smollm2"} {
		client := &engine.Client{URL: lab.StartTiny(t, family, 512).URL}
		model := lab.Must(client.Model(t.Context(), ""))(t)
		model.Path = ""
		for _, kind := range []string{"english", "code", "chinese"} {
			counters := &vocab.Counters{Logger: slog.New(slog.DiscardHandler)}
			texts := strings.Split(string(lab.Must(os.ReadFile("testdata/"+kind+".txt"))(t)), "\n---\n")
			counters.Learn(t.Context(), client, model, texts[:6]...)
			next := strings.Join(texts[6:], "\n")
			got, want := counters.For(t.Context(), client, model).Count(next), lab.Must(client.CountText(t.Context(), "", next))(t)
			off := 100 * float64(got-want) / float64(want)
			t.Logf("%s, %s: %+.1f%%", family, kind, off)
			lab.True(t, math.Abs(off) <= 10, "%s, %s: estimated %d, counted %d", family, kind, got, want)
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(`{"model":{"type":"BPE","vocab":{"a":0,"b":1,"ab":2},"merges":["a b"]}}`))
	f.Add([]byte(`{"added_tokens":[{"content":"<s>"}],"model":{"byte_fallback":true,"vocab":{"▁":0,"b":1,"▁b":2}}}`))
	f.Add([]byte("GGUF\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x14\x00\x00\x00\x00\x00\x00\x00" +
		"tokenizer.ggml.model\x08\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00llama"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if packed, err := vocab.Pack(bytes.NewReader(file)); err == nil {
			lab.Must(token.Load(packed))(t).Count("ab b<s>")
		}
	})
}
