package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"precis/internal/tokenizer/gguf"
)

// This file turns a tokenizer.json into a GGUF's keys, as llama.cpp's converter does.

// llama.cpp's types of token.
const (
	normal      = 1
	unknown     = 2
	control     = 3
	userDefined = 4
	unused      = 5
	byteToken   = 6
)

// byteSpelling is how a vocabulary of characters writes a lone byte.
var byteSpelling = regexp.MustCompile(`^<0x[0-9A-F]{2}>$`)

type tokenizerFile struct {
	Added []addedToken `json:"added_tokens"`
	Model struct {
		Vocab        map[string]int
		Merges       []any
		ByteFallback bool `json:"byte_fallback"`
	}
}

type addedToken struct {
	ID      int    `json:"id"`
	Content string `json:"content"`
	Special bool   `json:"special"`
}

func readJSON(path string, out any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, out)
}

// metadata is the keys of a GGUF, with ways to fill them in.
type metadata gguf.Keys

// vocabulary returns the GGUF keys of a family's tokenizer and template, and the number of its tokens.
func vocabulary(name string) (metadata, int, error) {
	path, err := Tokenizer(name)
	if err != nil {
		return nil, 0, err
	}
	var file tokenizerFile
	if err := readJSON(path, &file); err != nil {
		return nil, 0, err
	}
	var config map[string]any
	if err := readJSON(filepath.Join(filepath.Dir(path), configName), &config); err != nil {
		return nil, 0, err
	}
	for _, added := range file.Added {
		file.Model.Vocab[added.Content] = added.ID
	}
	f := families[name]
	tokens, types := file.tokens()
	keys := metadata{
		"tokenizer.ggml.tokens":        tokens,
		"tokenizer.ggml.token_type":    types,
		"tokenizer.ggml.add_bos_token": f.bos,
	}
	if f.pre == "" {
		keys.setScores(len(tokens), f.spacePrefix)
	} else {
		keys.setMerges(f.pre, file.merges())
	}
	keys.setConfig(config, file.Model.Vocab)
	return keys, len(tokens), nil
}

func (keys metadata) setScores(tokens int, spacePrefix bool) {
	scores := make([]float32, tokens)
	for id := range scores {
		scores[id] = -float32(id) // SentencePiece numbers its tokens by falling score
	}
	keys["tokenizer.ggml.model"] = "llama"
	keys["tokenizer.ggml.scores"] = scores
	keys["tokenizer.ggml.add_space_prefix"] = spacePrefix
}

func (keys metadata) setMerges(pre string, merges []string) {
	keys["tokenizer.ggml.merges"] = merges
	if pre == "gemma4" { // a kind of its own
		keys["tokenizer.ggml.model"] = pre
		return
	}
	keys["tokenizer.ggml.model"] = "gpt2"
	keys["tokenizer.ggml.pre"] = pre
}

// setConfig takes the template, and the first and last tokens, from a tokenizer_config.json.
func (keys metadata) setConfig(config map[string]any, ids map[string]int) {
	if template, ok := config["chat_template"].(string); ok {
		// Mistral's rule of alternation uses a filter that llama.cpp cannot run; this is the same rule without it.
		const filter = `| selectattr("tool_calls", "undefined")`
		keys["tokenizer.chat_template"] = strings.Replace(template, filter, "if message.tool_calls is not defined", 1)
	}
	for _, role := range []string{"bos", "eos"} {
		token := config[role+"_token"]
		if object, ok := token.(map[string]any); ok {
			token = object["content"]
		}
		if text, ok := token.(string); ok {
			keys["tokenizer.ggml."+role+"_token_id"] = uint32(ids[text])
		}
	}
}

// tokens returns the text and type of each token, by id.
func (f *tokenizerFile) tokens() ([]string, []int32) {
	size := 0
	for _, id := range f.Model.Vocab {
		size = max(size, id+1)
	}
	tokens := make([]string, size)
	types := make([]int32, size)
	for id := range tokens { // for the ids that the file leaves out
		tokens[id] = fmt.Sprintf("[PAD%d]", id)
		types[id] = unused
	}
	for text, id := range f.Model.Vocab {
		tokens[id] = text
		types[id] = normal
		if f.Model.ByteFallback && byteSpelling.MatchString(text) {
			types[id] = byteToken
		}
	}
	for _, added := range f.Added {
		tokens[added.ID], types[added.ID] = f.added(added)
	}
	return tokens, types
}

// added returns the text and type that an added token has in a GGUF.
func (f *tokenizerFile) added(token addedToken) (string, int32) {
	switch {
	case token.Content == "<unk>":
		return token.Content, unknown
	case token.Special:
		return token.Content, control
	case f.Model.ByteFallback:
		return strings.ReplaceAll(token.Content, "▁", " "), userDefined
	}
	return token.Content, userDefined
}

func (f *tokenizerFile) merges() []string {
	merges := make([]string, len(f.Model.Merges))
	for i, merge := range f.Model.Merges {
		if pair, ok := merge.([]any); ok {
			merge = fmt.Sprint(pair[0], " ", pair[1])
		}
		merges[i], _ = merge.(string)
	}
	return merges
}
