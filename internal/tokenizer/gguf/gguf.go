// Package gguf reads the metadata at the start of a model's GGUF file, and writes such a file from a model's
// published weights.
package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Magic is how every GGUF starts.
const Magic = "GGUF"

// The limits of a GGUF's metadata, far above any real model's.
const (
	maxMetadata     = 256 << 20 // bytes
	maxKeys         = 1 << 16
	maxArrayLength  = 4 << 20  // items
	maxStringLength = 16 << 20 // bytes in one string
)

// The types of value that have no fixed width.
const (
	typeString = 8
	typeArray  = 9
)

// widths gives the bytes of each other type: integers, floats and the boolean.
var widths = map[uint64]int{0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}

var errDamaged = errors.New("it is cut off or damaged")

// Metadata holds a GGUF's values by their full keys, such as "general.architecture".
// A single value is a list of one. A key that is missing, or has another type, gives the zero value.
type Metadata map[string]value

type value struct {
	texts   []string
	numbers []byte // raw, so that they take no more memory than in the file
	width   int    // of each number
}

// Text returns the first string under key.
func (m Metadata) Text(key string) string {
	texts := m.Texts(key)
	if len(texts) == 0 {
		return ""
	}
	return texts[0]
}

// Texts returns the strings under key.
func (m Metadata) Texts(key string) []string { return m[key].texts }

// Numbers returns the raw bits of the integers, floats or booleans under key. No sign is extended.
func (m Metadata) Numbers(key string) []uint64 {
	v := m[key]
	if len(v.numbers) == 0 {
		return nil
	}
	numbers := make([]uint64, 0, len(v.numbers)/v.width)
	for raw := range slices.Chunk(v.numbers, v.width) {
		numbers = append(numbers, littleEndian(raw))
	}
	return numbers
}

// ReadFile is Read for the file at path.
func ReadFile(path string) (Metadata, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return Read(file)
}

// Read returns the metadata at the start of r. Its errors call the file "it", and so follow the file's name.
func Read(r io.Reader) (Metadata, error) {
	in := &reader{in: bufio.NewReaderSize(io.LimitReader(r, maxMetadata), 64<<10)}
	if err := in.header(); err != nil {
		return nil, err
	}
	keys := Metadata{}
	for range in.length(maxKeys) {
		key := in.text()
		keys[key] = in.value()
	}
	if in.failed {
		return nil, errDamaged
	}
	return keys, nil
}

// reader has a sticky error: after a failure, every method returns zero values.
type reader struct {
	in     *bufio.Reader
	failed bool
	buffer []byte
}

// header reads all that comes before the number of keys.
func (r *reader) header() error {
	if string(r.bytes(len(Magic))) != Magic {
		return errors.New("it is not a GGUF")
	}
	version := r.number(4)
	r.number(8) // how many tensors there are
	if version == 2 || version == 3 {
		return nil
	}
	if version == 0 {
		return errDamaged
	}
	return fmt.Errorf("it is a GGUF of version %d, where 2 and 3 are known", version)
}

// bytes returns the next n bytes, which are valid until the next call.
func (r *reader) bytes(n int) []byte {
	if r.failed {
		return nil
	}
	r.buffer = slices.Grow(r.buffer[:0], n)[:n]
	if _, err := io.ReadFull(r.in, r.buffer); err != nil {
		r.failed = true
		return nil
	}
	return r.buffer
}

func (r *reader) number(width int) uint64 { return littleEndian(r.bytes(width)) }

func (r *reader) length(limit uint64) int {
	n := r.number(8)
	if n > limit {
		r.failed = true
		return 0
	}
	return int(n)
}

func (r *reader) text() string { return string(r.bytes(r.length(maxStringLength))) }

func (r *reader) value() value {
	kind := r.number(4)
	count := 1
	if kind == typeArray {
		kind = r.number(4)
		count = r.length(maxArrayLength)
	}
	if kind == typeString {
		return value{texts: r.texts(count)}
	}
	width, ok := widths[kind]
	if !ok {
		r.failed = true
	}
	return value{numbers: slices.Clone(r.bytes(count * width)), width: width}
}

func (r *reader) texts(count int) []string {
	var texts []string
	for len(texts) < count && !r.failed {
		texts = append(texts, r.text())
	}
	return texts
}

// littleEndian reads a number of up to eight bytes.
func littleEndian(raw []byte) uint64 {
	var padded [8]byte
	copy(padded[:], raw)
	return binary.LittleEndian.Uint64(padded[:])
}
