package fit

import (
	"fmt"

	"precis/internal/tokenizer/token"
	"precis/internal/tokenizer/vocab"
)

// Tokenizer reads a model's GGUF or tokenizer.json, and returns an [Options.Count] that counts as llama.cpp does.
// The function is safe for concurrent use, so many histories can share it.
func Tokenizer(path string) (func(text string) int, error) {
	packed, err := vocab.PackFile(path)
	if err != nil {
		return nil, fmt.Errorf("fit: read the vocabulary in %s: %w", path, err)
	}
	vocabulary, err := token.Load(packed)
	if err != nil {
		return nil, fmt.Errorf("fit: read the vocabulary in %s: %w", path, err)
	}
	return vocabulary.Count, nil
}
