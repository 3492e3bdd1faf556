package vocab

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"precis/internal/token"
)

// The limits of a GGUF's metadata, far above any real model's.
const (
	maxMetadata = 256 << 20 // bytes
	maxList     = 4 << 20   // items
	maxText     = 16 << 20  // bytes in one string
)

// GGUF's types of value, and the width of each that has one.
const typeString, typeArray = 8, 9

var widths = map[uint64]int{0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}

// splitterNames gives the splitter for each of llama.cpp's names. A star means that whole pieces skip the merges.
var splitterNames = map[string]string{
	"llama3": "llama3*", "llama-v3": "llama3*", "llama-bpe": "llama3*", "falcon3": "llama3*", "pixtral": "llama3*", "lfm2": "llama3*",
	"dbrx": "llama3", "smaug-bpe": "llama3", "glm4": "llama3", "chatglm-bpe": "llama3",
	"qwen2": "qwen2", "deepseek-r1-qwen": "qwen2", "stablelm2": "qwen2", "hunyuan": "qwen2", "qwen35": "qwen35",
	"gpt-2": "gpt2", "phi-2": "gpt2", "olmo": "gpt2", "mpt": "gpt2",
	"smollm": "smollm", "starcoder": "smollm", "refact": "smollm", "command-r": "smollm", "exaone": "smollm",
	"gpt-4o": "gpt-4o", "llama4": "gpt-4o", "tekken": "tekken*", "deepseek-v3": "deepseek-v3", "hunyuan-dense": "deepseek-v3",
}

// value is a GGUF value. A single one is a list of one, and a number is its raw bits.
type value struct {
	texts   []string
	numbers []uint32
}

func (v value) text() string { return strings.Join(v.texts, "") }

func fromGGUF(file io.Reader) (*token.Source, error) {
	keys, err := readMetadata(file)
	if err != nil {
		return nil, err
	}
	s := &token.Source{Tokens: keys["tokens"].texts}
	for id, kind := range keys["token_type"].numbers {
		const unknown, userDefined = 2, 4 // with control between them
		if unknown <= kind && kind <= userDefined && id < len(s.Tokens) {
			s.Specials = append(s.Specials, s.Tokens[id])
		}
	}
	switch model := keys["model"].text(); model {
	case "gpt2":
		name, known := splitterNames[keys["pre"].text()]
		if !known {
			return nil, fmt.Errorf("it splits text as %q, which Précis cannot", keys["pre"].text())
		}
		s.Merges = keys["merges"].texts
		s.Splitter, s.IgnoreMerges = strings.CutSuffix(name, "*")
	case "llama":
		prefix := keys["add_space_prefix"].numbers
		s.SpacePrefix = len(prefix) == 0 || prefix[0] != 0
		for _, bits := range keys["scores"].numbers {
			s.Scores = append(s.Scores, math.Float32frombits(bits))
		}
	default:
		return nil, fmt.Errorf("its tokenizer is of the kind %q, which Précis does not know", model)
	}
	return s, nil
}

// readMetadata returns the keys under "tokenizer.ggml.", without that prefix.
func readMetadata(file io.Reader) (map[string]value, error) {
	r := &ggufReader{in: bufio.NewReaderSize(io.LimitReader(file, maxMetadata), 1<<16)}
	r.number(4) // the magic
	if version := r.number(4); r.err == nil && version != 2 && version != 3 {
		return nil, fmt.Errorf("it is a GGUF of version %d, where 2 and 3 are known", version)
	}
	r.number(8) // the tensors
	keys := map[string]value{}
	for left := r.number(8); left > 0 && r.err == nil; left-- {
		key, wanted := strings.CutPrefix(r.text(), "tokenizer.ggml.")
		if v := r.value(); wanted {
			keys[key] = v
		}
	}
	if r.err != nil {
		return nil, errors.New("it is cut off or damaged")
	}
	return keys, nil
}

// ggufReader gives zeros after its first error.
type ggufReader struct {
	in  *bufio.Reader
	err error
	raw [8]byte
}

func (r *ggufReader) number(width int) uint64 {
	clear(r.raw[:])
	if r.err == nil {
		_, r.err = io.ReadFull(r.in, r.raw[:width])
	}
	return binary.LittleEndian.Uint64(r.raw[:])
}

func (r *ggufReader) length(most uint64) int {
	n := r.number(8)
	if r.err != nil || n > most {
		r.err = io.ErrUnexpectedEOF
		return 0
	}
	return int(n)
}

func (r *ggufReader) text() string {
	text := make([]byte, r.length(maxText))
	if r.err == nil {
		_, r.err = io.ReadFull(r.in, text)
	}
	return string(text)
}

func (r *ggufReader) value() (v value) {
	kind, count := r.number(4), 1
	if kind == typeArray {
		kind = r.number(4)
		count = r.length(maxList)
	}
	width, fixed := widths[kind]
	if !fixed && kind != typeString {
		r.err = io.ErrUnexpectedEOF
	}
	for ; count > 0 && r.err == nil; count-- {
		if fixed {
			v.numbers = append(v.numbers, uint32(r.number(width)))
		} else {
			v.texts = append(v.texts, r.text())
		}
	}
	return v
}
