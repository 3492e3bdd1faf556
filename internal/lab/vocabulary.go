package lab

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// llama.cpp's kinds of token.
const (
	normal, unknown, control, userDefined, unused, byteToken = 1, 2, 3, 4, 5, 6
)

type tokenizerFile struct {
	Added []struct {
		ID      int
		Content string
		Special bool
	} `json:"added_tokens"`
	Model struct {
		Vocab  map[string]int
		Merges []any
	}
}

func readJSON(path string, out any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, out)
}

// vocabulary returns the GGUF keys of a family's tokenizer and template, and the number of its tokens.
func vocabulary(name string) (metadata, int, error) {
	path, err := Tokenizer(name)
	if err != nil {
		return nil, 0, err
	}
	var file tokenizerFile
	var config map[string]any
	if err := errors.Join(readJSON(path, &file), readJSON(filepath.Join(filepath.Dir(path), "tokenizer_config.json"), &config)); err != nil {
		return nil, 0, err
	}
	f := families[name]
	tokens, kinds := file.tokens(f.pre == "")
	keys := metadata{"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds, "tokenizer.ggml.add_bos_token": f.bos}
	if f.pre == "" {
		scores := make([]float32, len(tokens))
		for id := range scores {
			scores[id] = -float32(id) // SentencePiece numbers its tokens by falling score
		}
		keys["tokenizer.ggml.model"], keys["tokenizer.ggml.scores"], keys["tokenizer.ggml.add_space_prefix"] = "llama", scores, name == "llama2"
	} else {
		keys["tokenizer.ggml.model"], keys["tokenizer.ggml.pre"], keys["tokenizer.ggml.merges"] = "gpt2", f.pre, file.merges()
	}
	if template, ok := config["chat_template"].(string); ok {
		// Mistral's rule of alternation uses a filter that llama.cpp cannot run; this is the same rule without it.
		keys["tokenizer.chat_template"] = strings.Replace(template, `| selectattr("tool_calls", "undefined")`, "if message.tool_calls is not defined", 1)
	}
	for _, role := range []string{"bos", "eos"} {
		token := config[role+"_token"]
		if object, ok := token.(map[string]any); ok {
			token = object["content"]
		}
		if text, ok := token.(string); ok {
			keys["tokenizer.ggml."+role+"_token_id"] = uint32(file.Model.Vocab[text])
		}
	}
	return keys, len(tokens), nil
}

func (f *tokenizerFile) tokens(sentencePiece bool) ([]string, []int32) {
	size := 0
	for _, added := range f.Added {
		f.Model.Vocab[added.Content] = added.ID
	}
	for _, id := range f.Model.Vocab {
		size = max(size, id+1)
	}
	tokens, kinds := make([]string, size), make([]int32, size)
	for text, id := range f.Model.Vocab {
		if tokens[id], kinds[id] = text, normal; sentencePiece && len(text) == 6 && strings.HasPrefix(text, "<0x") {
			kinds[id] = byteToken
		}
	}
	for _, added := range f.Added {
		switch {
		case added.Content == "<unk>":
			kinds[added.ID] = unknown
		case added.Special:
			kinds[added.ID] = control
		case sentencePiece:
			tokens[added.ID], kinds[added.ID] = strings.ReplaceAll(added.Content, "▁", " "), userDefined
		default:
			kinds[added.ID] = userDefined
		}
	}
	for id := range tokens {
		tokens[id], kinds[id] = cmp.Or(tokens[id], fmt.Sprintf("[PAD%d]", id)), cmp.Or(kinds[id], unused)
	}
	return tokens, kinds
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
