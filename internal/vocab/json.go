package vocab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"precis/internal/plain"
	"precis/internal/token"
)

// maxJSON is the most bytes of a tokenizer.json, far above any real one.
const maxJSON = 256 << 20

// tokenizerJSON is Hugging Face's tokenizer.json.
type tokenizerJSON struct {
	Added []struct {
		Content string
	} `json:"added_tokens"`
	Normalizer json.RawMessage
	Pre        json.RawMessage `json:"pre_tokenizer"`
	Model      struct {
		Type         string
		Vocab        map[string]int
		Merges       []any
		ByteFallback bool `json:"byte_fallback"`
		IgnoreMerges bool `json:"ignore_merges"`
	}
}

func fromJSON(file io.Reader) (*token.Source, error) {
	var t tokenizerJSON
	err := json.NewDecoder(plain.Reader(io.LimitReader(file, maxJSON))).Decode(&t)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut off or damaged")
	case t.Model.Type != "" && t.Model.Type != "BPE":
		return nil, fmt.Errorf("its tokenizer is of the kind %q, which Précis does not know", t.Model.Type)
	case err != nil || len(t.Model.Vocab) == 0:
		return nil, errors.New("it is neither a GGUF nor a tokenizer.json")
	}
	s := &token.Source{Tokens: make([]string, len(t.Model.Vocab)+len(t.Added))}
	for text, id := range t.Model.Vocab {
		if id < 0 || id >= len(s.Tokens) {
			return nil, fmt.Errorf("its token %q has the impossible id %d", text, id)
		}
		s.Tokens[id] = text
	}
	if t.Model.ByteFallback {
		t.sentencePiece(s)
	} else {
		t.byteLevel(s)
	}
	return s, nil
}

func (t *tokenizerJSON) sentencePiece(s *token.Source) {
	for id := range s.Tokens {
		s.Scores = append(s.Scores, -float32(id)) // SentencePiece numbers its tokens by falling score
	}
	for _, added := range t.Added {
		spaced := strings.ReplaceAll(added.Content, "▁", " ")
		if id, ok := t.Model.Vocab[added.Content]; ok {
			s.Tokens[id] = spaced
		}
		s.Specials = append(s.Specials, spaced)
	}
	steps := string(t.Normalizer) + string(t.Pre)
	s.SpacePrefix = strings.Contains(steps, `"Prepend"`) || strings.Contains(steps, `"Metaspace"`) && !strings.Contains(steps, `"never"`)
}

func (t *tokenizerJSON) byteLevel(s *token.Source) {
	for _, added := range t.Added {
		s.Specials = append(s.Specials, added.Content)
	}
	for _, merge := range t.Model.Merges {
		if pair, ok := merge.([]any); ok && len(pair) == 2 {
			merge = fmt.Sprint(pair[0], " ", pair[1])
		}
		text, _ := merge.(string)
		s.Merges = append(s.Merges, text)
	}
	s.Splitter = splitterOf(string(t.Pre))
	s.IgnoreMerges = t.Model.IgnoreMerges && s.Splitter != "gpt-4o" // llama.cpp always merges there
}

// splitterOf tells the known expressions apart by what is peculiar to each. The engine has the last word.
func splitterOf(steps string) string {
	has := func(mark string) bool { return strings.Contains(steps, mark) }
	switch {
	case has(`p{Lu}`) && has(`'ll`):
		return "gpt-4o"
	case has(`p{Lu}`):
		return "tekken"
	case has(`p{S}`):
		return "deepseek-v3"
	case has(`p{M}`):
		return "qwen35"
	case has(`p{N}{1,3}`):
		return "llama3"
	case has(`p{N}`):
		return "qwen2"
	case has(`"Digits"`):
		return "smollm"
	}
	return "gpt2"
}
