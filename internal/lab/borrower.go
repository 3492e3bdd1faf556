package lab

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Borrowers lists the families that Tiny and Tokenizer know only with another's tokens, merges and template.
// The engine splits and merges as it would for the real one, and nothing more is downloaded.
var Borrowers = []string{"gemma4", "kimi-k2"}

// borrower is a family whose tokenizer.json is derived from another family's.
type borrower struct {
	lender string
	change func(lent *tokenizerFile) (fields object) // returns the top-level fields to replace
}

var borrowers = map[string]borrower{
	"gemma4":  {lender: "gemma3", change: gemma4Added},
	"kimi-k2": {lender: "llama3.1", change: kimiSplit},
	Pruned:    {lender: "qwen3", change: prune},
}

// gemma4Added keeps only Gemma 3's control tokens, so that runs of white space go through the merges as in Gemma 4,
// and adds some of Gemma 4's.
func gemma4Added(lent *tokenizerFile) object {
	next := lent.Added[len(lent.Added)-1].ID + 1
	added := slices.DeleteFunc(lent.Added, func(token addedToken) bool { return !token.Special })
	for i, text := range []string{"<|turn>", "<turn|>", "<|tool_response>"} {
		added = append(added, addedToken{ID: next + i, Content: text, Special: true})
	}
	return object{"added_tokens": added}
}

// kimiSplit gives the start of Kimi's expression, which is all that tells it from others.
func kimiSplit(*tokenizerFile) object {
	pattern := map[string]string{"Regex": `[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*`}
	return object{"pre_tokenizer": object{"type": "Split", "pattern": pattern}}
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

// changed returns the content of the lender's file with the borrower's fields in it.
func (b borrower) changed(path string) ([]byte, error) {
	var lent tokenizerFile
	var fields object
	if err := errors.Join(readJSON(path, &lent), readJSON(path, &fields)); err != nil {
		return nil, err
	}
	maps.Copy(fields, b.change(&lent))
	return json.Marshal(fields)
}
