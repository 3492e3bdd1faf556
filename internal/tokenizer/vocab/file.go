package vocab

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"precis/internal/tokenizer/gguf"
	"precis/internal/tokenizer/token"
)

// PackFile returns the packed vocabulary of a GGUF or a tokenizer.json, whatever the file is called.
func PackFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file on this machine")
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return Pack(file)
}

// Pack is PackFile for a file's content.
func Pack(content io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(content)
	start, _ := buffered.Peek(len(gguf.Magic)) // the read below reports any error
	read := fromJSON
	if string(start) == gguf.Magic {
		read = fromGGUF
	}
	source, err := read(buffered)
	if err != nil {
		return nil, err
	}
	markEndings(source)
	return token.Pack(source)
}

// endings are the end-of-generation texts that llama.cpp treats as control tokens, whatever a vocabulary says.
var endings = []string{
	"</s>", "<eos>", "<EOT>", "_<EOT>", "[EOT]", "[EOS]", "[e~[",
	"<end_of_turn>", "<end_of_utterance>", "<turn|>", gemma4ToolResponse,
	"<|end|>", "<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|endoftext|>", "<|end_of_text|>",
	"<|return|>", "<|call|>", "<|calls|>", "<|flush|>", "<｜end▁of▁sentence｜>",
}

// gemma4ToolResponse is the token by which llama.cpp knows Gemma 4's vocabulary.
const gemma4ToolResponse = "<|tool_response>"

func markEndings(s *token.Source) {
	for _, text := range s.Tokens {
		if slices.Contains(endings, text) {
			s.Specials = append(s.Specials, text)
		}
	}
	if slices.Contains(s.Specials, gemma4ToolResponse) { // there </s> is a tag of HTML
		s.Specials = slices.DeleteFunc(s.Specials, func(text string) bool { return text == "</s>" })
	}
}

func unknownKind(kind string) error {
	return fmt.Errorf("its tokenizer is of the kind %q, which Précis does not know", kind)
}
