package vocab_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
	"precis/internal/tokenizer/vocab"
)

func load(t testing.TB, path string) *token.Vocabulary {
	packed := lab.Must(vocab.PackFile(path))(t)
	return lab.Must(token.Load(packed))(t)
}

// samples returns n texts of the kinds that tokenizers differ on.
func samples(n int) []string {
	r := lab.Seed(1)
	texts := make([]string, n)
	for i := range texts {
		texts[i] = r.Sample()
	}
	return texts
}

// oddSamples are texts that samples never gives.
var oddSamples = []string{
	"half \xe4\xb8 a \xff character",
	"lone \xed\xa0\x80 surrogate",
	"rare 㐀a𠮷b\uf900c々d Han",
	"<|turn>user\n<s>struck</s><turn|><|tool_response>",
	strings.Repeat("a", 3000),
	strings.Repeat(" ", 3000),
	strings.Repeat("\n", 3000),
}

// counted is an engine's count of each of some texts.
type counted map[string]int

func countAll(t *testing.T, client *engine.Client, texts []string) counted {
	counts := counted{}
	for _, text := range texts {
		counts[text] = lab.Must(client.CountText(t.Context(), "", text))(t)
	}
	return counts
}

// miscounted returns the texts that v counts otherwise, the shortest first.
func (c counted) miscounted(v *token.Vocabulary) []string {
	var wrong []string
	for text, want := range c {
		if v.Count(text) != want {
			wrong = append(wrong, text)
		}
	}
	slices.SortFunc(wrong, func(a, b string) int { return len(a) - len(b) })
	return wrong
}

func (c counted) require(t *testing.T, what string, v *token.Vocabulary) {
	t.Helper()
	if wrong := c.miscounted(v); len(wrong) > 0 {
		t.Errorf("%s miscounts %d texts, such as %q: %d, want %d", what, len(wrong), wrong[0], v.Count(wrong[0]), c[wrong[0]])
	}
}

func TestCountsEqualTheEngines(t *testing.T) {
	texts := slices.Concat(oddSamples, samples(3000))
	for _, family := range slices.Concat(lab.Families, lab.Borrowers) {
		if family == "llama3.2" {
			continue // Llama 3.1's vocabulary
		}
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			client := &engine.Client{URL: lab.StartTiny(t, family, 512).URL}
			counts := countAll(t, client, texts)
			fromGGUF := load(t, lab.Model(t, family))
			counts.require(t, "the GGUF", fromGGUF)
			counts.require(t, "tokenizer.json", load(t, lab.Must(lab.Tokenizer(family))(t)))
			check := lab.Must(vocab.Probe(t.Context(), client))(t)
			lab.OK(t, check(fromGGUF))
		})
	}
}

// newerNames came to llama.cpp after the oldest build that the tests run on, which refuses them.
var newerNames = []string{"granite-embed-multi-311m", "mellum2", "talkie"}

func TestEveryNameOfASplitterCountsAsTheEngines(t *testing.T) {
	texts := samples(150)
	for name, splitter := range vocab.SplitterOfEachName() {
		if slices.Contains(newerNames, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := lab.Telltale{Splitter: name, Characters: splitter == "gemma4", Texts: texts}.Write(t)
			client := &engine.Client{URL: lab.Start(t, model, 512).URL}
			counts := countAll(t, client, texts)
			counts.require(t, "the GGUF", load(t, model))
		})
	}
}

// withSplitter loads a packed vocabulary with another splitter, whose name comes after the first line and its length.
func withSplitter(t *testing.T, packed []byte, splitter string) *token.Vocabulary {
	start := bytes.IndexByte(packed, '\n') + 1
	end := start + 1 + int(packed[start])
	changed := slices.Concat(packed[:start], []byte{byte(len(splitter))}, []byte(splitter), packed[end:])
	return lab.Must(token.Load(changed))(t)
}

func TestTheProbesCatchEveryWrongSplitter(t *testing.T) {
	splitters := slices.Compact(slices.Sorted(maps.Values(vocab.SplitterOfEachName())))
	for _, family := range []string{"kimi-k2", "gpt-oss"} { // the second splits as MiniMax does
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			client := &engine.Client{URL: lab.StartTiny(t, family, 512).URL}
			check := lab.Must(vocab.Probe(t.Context(), client))(t)
			packed := lab.Must(vocab.PackFile(lab.Model(t, family)))(t)
			var passed []string
			for _, splitter := range splitters {
				if check(withSplitter(t, packed, splitter)) == nil {
					passed = append(passed, splitter)
				}
			}
			lab.True(t, len(passed) == 1, "%q passed the probes, want the right one alone", passed)
		})
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(`{"model":{"type":"BPE","vocab":{"a":0,"b":1,"ab":2},"merges":["a b"]}}`))
	f.Add([]byte(`{"added_tokens":[{"content":"<s>"}],"model":{"byte_fallback":true,"vocab":{"▁":0,"b":1,"▁b":2}}}`))
	f.Add([]byte(`{"added_tokens":[{"content":"<|tool_response>"}],` +
		`"model":{"byte_fallback":true,"vocab":{"▁":0,"b":1,"▁b":2},"merges":[["▁","b"]]}}`))
	f.Add([]byte("GGUF\x03\x00\x00\x00" +
		"\x00\x00\x00\x00\x00\x00\x00\x00" + // no tensors
		"\x01\x00\x00\x00\x00\x00\x00\x00" + // one key
		"\x14\x00\x00\x00\x00\x00\x00\x00tokenizer.ggml.model" +
		"\x08\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00llama"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if packed, err := vocab.Pack(bytes.NewReader(file)); err == nil {
			lab.Must(token.Load(packed))(t).Count("ab b<s>")
		}
	})
}
