package vocab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"precis/internal/text/plain"
	"precis/internal/tokenizer/token"
)

// maxJSON is the most bytes of a tokenizer.json, far above any real one.
const maxJSON = 256 << 20

// tokenizerJSON is Hugging Face's tokenizer.json.
type tokenizerJSON struct {
	Added      []addedToken `json:"added_tokens"`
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

type addedToken struct{ Content string }

func fromJSON(file io.Reader) (*token.Source, error) {
	t, err := decodeJSON(file)
	if err != nil {
		return nil, err
	}
	s := &token.Source{Tokens: make([]string, len(t.Model.Vocab)+len(t.Added))}
	for text, id := range t.Model.Vocab {
		if id < 0 || id >= len(s.Tokens) {
			return nil, fmt.Errorf("its token %q has the impossible id %d", text, id)
		}
		s.Tokens[id] = text
	}
	name, hasRule := t.guessRule()
	if !hasRule {
		t.readScores(s)
		return s, nil
	}
	t.readMerges(s)
	return s, applyRule(s, name)
}

func decodeJSON(file io.Reader) (*tokenizerJSON, error) {
	var t tokenizerJSON
	err := json.NewDecoder(plain.Reader(io.LimitReader(file, maxJSON))).Decode(&t)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, plain.ErrNotUnicode): // the cut may be inside a character
		return nil, errors.New("it is cut off or damaged")
	case t.Model.Type != "" && t.Model.Type != "BPE": // before any other error, as its vocabulary has another shape
		return nil, unknownKind(t.Model.Type)
	case err != nil, len(t.Model.Vocab) == 0:
		return nil, errors.New("it is neither a GGUF nor a tokenizer.json")
	}
	return &t, nil
}

// guessRule returns the name that a GGUF would give the pre-tokenizer (tokenizer.ggml.pre), or false for SentencePiece.
// tokenizer.json has no such name, so this looks for what is distinctive in each regular expression. The result is
// checked against the engine later.
func (t *tokenizerJSON) guessRule() (string, bool) {
	if t.Model.ByteFallback {
		return "gemma4", t.adds(gemma4ToolResponse)
	}
	steps := string(t.Pre)
	has := func(mark string) bool { return strings.Contains(steps, mark) }
	switch {
	case has(`p{Han}`):
		return "kimi-k2", true
	case has(`p{Lu}`) && has(`'ll`):
		return "gpt-4o", true
	case has(`p{Lu}`):
		return "tekken", true
	case has(`p{S}`):
		return "deepseek-v3", true
	case has(`p{M}`):
		return "qwen35", true
	case has(`p{N}{1,3}`) && t.Model.IgnoreMerges:
		return "llama3", true
	case has(`p{N}{1,3}`):
		return "dbrx", true
	case has(`p{N}`):
		return "qwen2", true
	case has(`"Digits"`):
		return "smollm", true
	}
	return "gpt-2", true
}

func (t *tokenizerJSON) adds(text string) bool {
	return slices.Contains(t.Added, addedToken{Content: text})
}

func (t *tokenizerJSON) readScores(s *token.Source) {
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
	// Older files add the first space in the normaliser, and newer ones in the pre-tokenizer.
	steps := string(t.Normalizer) + string(t.Pre)
	byNormaliser := strings.Contains(steps, `"Prepend"`)
	byPreTokenizer := strings.Contains(steps, `"Metaspace"`) && !strings.Contains(steps, `"never"`)
	s.SpacePrefix = byNormaliser || byPreTokenizer
}

func (t *tokenizerJSON) readMerges(s *token.Source) {
	for _, added := range t.Added {
		s.Specials = append(s.Specials, added.Content)
	}
	for _, merge := range t.Model.Merges {
		s.Merges = append(s.Merges, mergeText(merge))
	}
}

// mergeText reads a merge in either of its forms: "left right", or ["left", "right"].
func mergeText(merge any) string {
	if pair, ok := merge.([]any); ok && len(pair) == 2 {
		return fmt.Sprint(pair[0], " ", pair[1])
	}
	text, _ := merge.(string)
	return text
}
