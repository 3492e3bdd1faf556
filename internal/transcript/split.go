package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// splitter cuts a stream into its objects: those at the top level, or in a list there.
// It holds one at a time, and after a broken line it finds the next.
type splitter struct {
	take            func(value string, broken error) error
	value           []byte
	depth           int
	listed          bool // the objects are in a list
	quoted, escaped bool
	broken          error
}

func split(content io.Reader, take func(value string, broken error) error) error {
	in, s := bufio.NewReaderSize(content, 1<<16), &splitter{take: take}
	for previous := byte('\n'); ; {
		c, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return s.end(errors.New("the file is cut off in it"))
		} else if err != nil {
			return fmt.Errorf("the file cannot be read to its end: %w", err)
		}
		if c == '{' && previous == '\n' && s.depth > 0 && !s.listed && !s.expectsValue() {
			err = s.end(errors.New("its line is cut off"))
		}
		if err = errors.Join(err, s.add(c)); err != nil {
			return err
		}
		previous = c
	}
}

// expectsValue reports whether the object so far spans lines and ends where a value may follow.
func (s *splitter) expectsValue() bool {
	text := bytes.TrimSpace(s.value)
	return !s.quoted && bytes.IndexByte(text, '\n') >= 0 && bytes.ContainsAny(text[len(text)-1:], "[,:")
}

func (s *splitter) add(c byte) error {
	if s.depth == 0 && c != '{' {
		s.listed = s.listed || c == '['
		return nil
	}
	if len(s.value) < MaxConversation {
		s.value = append(s.value, c)
	} else if s.broken == nil {
		s.broken = fmt.Errorf("it is larger than %d MB", MaxConversation>>20)
	}
	switch {
	case s.escaped:
		s.escaped = false
	case s.quoted:
		s.quoted = c != '"'
		s.escaped = c == '\\'
	case c == '"':
		s.quoted = true
	case c == '{', c == '[':
		s.depth++
		if s.depth > MaxDepth && s.broken == nil {
			s.broken = fmt.Errorf("it is nested more than %d deep", MaxDepth)
		}
	case c == '}', c == ']':
		s.depth--
		if s.depth == 0 {
			return s.end(s.broken)
		}
	}
	return nil
}

func (s *splitter) end(broken error) error {
	value := string(s.value)
	*s = splitter{take: s.take, listed: s.listed, value: s.value[:0]}
	if value == "" {
		return nil
	}
	return s.take(value, broken)
}
