package vocab

import (
	"io"
	"math"

	"precis/internal/tokenizer/gguf"
	"precis/internal/tokenizer/token"
)

// The types of token that llama.cpp recognises before any splitting.
const (
	typeUnknown     = 2
	typeControl     = 3
	typeUserDefined = 4
)

func fromGGUF(file io.Reader) (*token.Source, error) {
	keys, err := gguf.Read(file)
	if err != nil {
		return nil, err
	}
	s := &token.Source{
		Tokens: keys.Texts("tokenizer.ggml.tokens"),
		Merges: keys.Texts("tokenizer.ggml.merges"),
	}
	types := keys.Numbers("tokenizer.ggml.token_type")
	for id := range min(len(types), len(s.Tokens)) {
		switch types[id] {
		case typeUnknown, typeControl, typeUserDefined:
			s.Specials = append(s.Specials, s.Tokens[id])
		}
	}
	switch model := keys.Text("tokenizer.ggml.model"); model {
	case "gpt2":
		err = applyRule(s, keys.Text("tokenizer.ggml.pre"))
	case "gemma4": // whatever tokenizer.ggml.pre says
		err = applyRule(s, "gemma4")
	case "llama":
		readScores(s, keys)
	default:
		err = unknownKind(model)
	}
	return s, err
}

func readScores(s *token.Source, keys gguf.Metadata) {
	prefix := keys.Numbers("tokenizer.ggml.add_space_prefix")
	s.SpacePrefix = len(prefix) == 0 || prefix[0] != 0
	for _, bits := range keys.Numbers("tokenizer.ggml.scores") {
		s.Scores = append(s.Scores, math.Float32frombits(uint32(bits)))
	}
}
