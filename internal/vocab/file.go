package vocab

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"precis/internal/token"
)

// PackFile returns the packed vocabulary of a GGUF or a tokenizer.json, whatever the file is called.
func PackFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file on this machine")
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Pack(file)
}

// Pack is PackFile for a file's content.
func Pack(content io.Reader) ([]byte, error) {
	buffered, read := bufio.NewReader(content), fromJSON
	if start, _ := buffered.Peek(4); string(start) == "GGUF" {
		read = fromGGUF
	}
	source, err := read(buffered)
	if err != nil {
		return nil, err
	}
	for _, text := range source.Tokens {
		if slices.Contains(endings, text) {
			source.Specials = append(source.Specials, text)
		}
	}
	return token.Pack(source)
}

// endings are the texts that llama.cpp takes for control tokens, whatever a vocabulary says of them.
var endings = []string{"</s>", "<eos>", "<EOT>", "<end_of_turn>", "<|end|>", "<|eot_id|>", "<|im_end|>", "<|endoftext|>", "<|end_of_text|>"}
