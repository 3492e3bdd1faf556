package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// Borrowers lists the families that Tiny and Tokenizer know only with another's tokens, merges and template.
// The engine splits and merges as it would for the real one, and nothing more is downloaded.
var Borrowers = []string{"gemma4", "kimi-k2"}

// borrower is a family's tokenizer.json, made from the lender's by changing one field.
type borrower struct {
	lender string
	field  string
	change func(old json.RawMessage) (any, error)
}

var borrowers = map[string]borrower{
	"gemma4":  {lender: "gemma3", field: "added_tokens", change: gemma4Added},
	"kimi-k2": {lender: "llama3.1", field: "pre_tokenizer", change: kimiSplit},
}

// gemma4Added keeps only Gemma 3's control tokens, so that runs of white space go through the merges as in Gemma 4,
// and adds some of Gemma 4's.
func gemma4Added(old json.RawMessage) (any, error) {
	var added []addedToken
	if err := json.Unmarshal(old, &added); err != nil {
		return nil, err
	}
	next := added[len(added)-1].ID + 1
	added = slices.DeleteFunc(added, func(token addedToken) bool { return !token.Special })
	for i, text := range []string{"<|turn>", "<turn|>", "<|tool_response>"} {
		added = append(added, addedToken{ID: next + i, Content: text, Special: true})
	}
	return added, nil
}

// kimiSplit gives the start of Kimi's expression, which is all that tells it from others.
func kimiSplit(json.RawMessage) (any, error) {
	pattern := map[string]string{"Regex": `[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*`}
	return map[string]any{"type": "Split", "pattern": pattern}, nil
}

func (b borrower) tokenizer(name string) (string, error) {
	dir := filepath.Join(Dir(), "borrowed", name)
	return filepath.Join(dir, tokenizerName), once(dir, b.write)
}

func (b borrower) write(dir string) error {
	lent, err := Tokenizer(b.lender)
	if err != nil {
		return err
	}
	content, err := b.changed(lent)
	if err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(filepath.Dir(lent), configName))
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, configName), config, 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, tokenizerName), content, 0o644)
}

// changed returns the content of the lender's file with the one field changed.
func (b borrower) changed(path string) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := readJSON(path, &fields); err != nil {
		return nil, err
	}
	value, err := b.change(fields[b.field])
	if err != nil {
		return nil, err
	}
	if fields[b.field], err = json.Marshal(value); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
