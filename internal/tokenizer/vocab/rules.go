package vocab

import (
	"fmt"
	"slices"

	"precis/internal/tokenizer/token"
)

// rule is how llama.cpp treats the vocabularies whose tokenizer.ggml.pre is one of some names.
// They are read from its src/llama-vocab.cpp; docs/counting.md says how to add one.
type rule struct {
	splitter      string // package token's name for the pre-tokenizer
	ignoreMerges  bool
	wholeNewlines bool
	names         []string
}

var rules = []rule{
	{splitter: "gpt2", names: []string{
		"gpt-2", "phi-2", "olmo", "mpt", "jais", "trillion", "granite-docling", "exaone4", "gigachat", "a.x-4.0",
		"mellum", "modern-bert", "roberta-bpe",
		"jina-es", "jina-de", "jina-v1-en", "jina-v2-es", "jina-v2-de", "jina-v2-code",
	}},
	{splitter: "smollm", names: []string{
		"smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "minerva-7b", "mellum2",
	}},
	{splitter: "llama3", ignoreMerges: true, names: []string{
		"llama3", "llama-v3", "llama-bpe", "falcon3", "falcon-h1", "pixtral", "midm-2.0", "lfm2", "jina-v5-nano",
	}},
	{splitter: "llama3", names: []string{"dbrx", "smaug-bpe", "glm4", "chatglm-bpe"}},
	{splitter: "qwen2", names: []string{
		"qwen2", "deepseek-r1-qwen", "kormo", "f2llmv2", "megrez", "stablelm2", "hunyuan", "solar-open", "grok-2",
		"bailingmoe", "bailingmoe2", "llada-moe", // whose expression is spelt otherwise, but matches the same
	}},
	{splitter: "qwen35", names: []string{"qwen35"}},
	{splitter: "tekken", ignoreMerges: true, names: []string{"tekken"}},
	{splitter: "gpt-4o", names: []string{"gpt-4o", "llama4", "kanana2", "talkie", "minimax-m2"}},
	{splitter: "kimi-k2", names: []string{"kimi-k2"}},
	{splitter: "deepseek-v3", names: []string{"deepseek-v3", "hunyuan-dense", "joyai-llm"}},
	{splitter: "gemma4", wholeNewlines: true, names: []string{"gemma4", "granite-embed-multi-311m"}},
	{splitter: "gemma4", names: []string{"sarvam-moe"}},
}

// applyRule makes s split and merge as llama.cpp does under this name.
func applyRule(s *token.Source, name string) error {
	for _, r := range rules {
		if slices.Contains(r.names, name) {
			s.Splitter = r.splitter
			s.IgnoreMerges = r.ignoreMerges
			s.WholeNewlines = r.wholeNewlines
			return nil
		}
	}
	return fmt.Errorf("it splits text as %q, which Précis cannot", name)
}
