package vocab

import (
	"fmt"
	"io"
	"math"
	"strings"

	"precis/internal/gguf"
	"precis/internal/token"
)

// splitterNames gives the splitter for each of llama.cpp's names. A star means that whole pieces skip the merges.
var splitterNames = map[string]string{
	"llama3": "llama3*", "llama-v3": "llama3*", "llama-bpe": "llama3*", "falcon3": "llama3*", "pixtral": "llama3*", "lfm2": "llama3*",
	"dbrx": "llama3", "smaug-bpe": "llama3", "glm4": "llama3", "chatglm-bpe": "llama3",
	"qwen2": "qwen2", "deepseek-r1-qwen": "qwen2", "stablelm2": "qwen2", "hunyuan": "qwen2", "qwen35": "qwen35",
	"gpt-2": "gpt2", "phi-2": "gpt2", "olmo": "gpt2", "mpt": "gpt2",
	"smollm": "smollm", "starcoder": "smollm", "refact": "smollm", "command-r": "smollm", "exaone": "smollm",
	"gpt-4o": "gpt-4o", "llama4": "gpt-4o", "tekken": "tekken*", "deepseek-v3": "deepseek-v3", "hunyuan-dense": "deepseek-v3",
}

func fromGGUF(file io.Reader) (*token.Source, error) {
	keys, err := gguf.Read(file)
	if err != nil {
		return nil, err
	}
	s := &token.Source{Tokens: keys.Texts("tokenizer.ggml.tokens")}
	for id, kind := range keys.Numbers("tokenizer.ggml.token_type") {
		const unknown, userDefined = 2, 4 // with control between them
		if unknown <= kind && kind <= userDefined && id < len(s.Tokens) {
			s.Specials = append(s.Specials, s.Tokens[id])
		}
	}
	switch model := keys.Text("tokenizer.ggml.model"); model {
	case "gpt2":
		name, known := splitterNames[keys.Text("tokenizer.ggml.pre")]
		if !known {
			return nil, fmt.Errorf("it splits text as %q, which Précis cannot", keys.Text("tokenizer.ggml.pre"))
		}
		s.Merges = keys.Texts("tokenizer.ggml.merges")
		s.Splitter, s.IgnoreMerges = strings.CutSuffix(name, "*")
	case "llama":
		prefix := keys.Numbers("tokenizer.ggml.add_space_prefix")
		s.SpacePrefix = len(prefix) == 0 || prefix[0] != 0
		for _, bits := range keys.Numbers("tokenizer.ggml.scores") {
			s.Scores = append(s.Scores, math.Float32frombits(uint32(bits)))
		}
	default:
		return nil, fmt.Errorf("its tokenizer is of the kind %q, which Précis does not know", model)
	}
	return s, nil
}
