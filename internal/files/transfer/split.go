package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

var (
	errStray   = errors.New("it is no JSON object")
	errCutLine = errors.New("its line is cut off")
	errCutFile = errors.New("the file is cut off in it")
)

// splitter cuts a stream into its objects: those at the top level, or in a list there.
// It holds one at a time, and after a broken line it finds the next.
type splitter struct {
	take    func(value string, broken error) error
	endList func() error
	byLine  bool // every line that starts with a brace starts an object

	lists  int  // that are open around the objects
	listed bool // the innermost has had an object
	stray  bool // the line has had text outside any object
	object
}

// object is the one that is being read.
type object struct {
	text            []byte
	depth           int
	deep            bool // it has passed MaxDepth
	quoted, escaped bool
	broken          error
}

func (s *splitter) split(content io.Reader) error {
	in := bufio.NewReader(content)
	for previous := byte('\n'); ; {
		c, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return s.finish()
		} else if err != nil {
			return fmt.Errorf("the file cannot be read to its end: %w", err)
		}
		if c == '{' && previous == '\n' && s.startsAnew() {
			if err := s.cut(errCutLine); err != nil {
				return err
			}
		}
		if err := s.add(c); err != nil {
			return err
		}
		previous = c
	}
}

// startsAnew reports whether a brace at the start of a line cannot be a part of the object so far.
func (s *splitter) startsAnew() bool {
	if s.depth == 0 || s.lists > 0 {
		return false
	}
	if s.byLine || s.quoted || s.broken != nil {
		return true
	}
	text := bytes.TrimSpace(s.text)
	return !bytes.ContainsAny(text[len(text)-1:], "[,:")
}

func (s *splitter) finish() error {
	if s.depth > 0 {
		return s.cut(errCutFile)
	} else if s.lists > 0 {
		return s.take("", errCutFile)
	}
	return nil
}

// cut ends an object that never closed. If its first line was cut just where a value may follow, it has taken in the
// whole lines after that, so they are read again.
func (s *splitter) cut(why error) error {
	if s.byLine || s.lists > 0 || s.broken != nil || !bytes.Contains(s.text, []byte("\n{")) {
		return s.end(why)
	}
	text := s.text
	s.object = object{}
	again := splitter{take: s.take, endList: s.endList, byLine: true}
	return again.split(bytes.NewReader(text))
}

func (s *splitter) add(c byte) error {
	if s.depth == 0 && c != '{' {
		return s.addOutside(c)
	}
	if len(s.text) < MaxConversation {
		s.text = append(s.text, c)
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
		s.descend()
	case c == '}', c == ']':
		s.depth--
		if s.depth == 0 {
			return s.end(s.broken)
		}
	}
	return nil
}

// addOutside takes a byte between objects.
func (s *splitter) addOutside(c byte) error {
	const separators = " \t\r,\x1e" // the last is that of a JSON text sequence
	switch {
	case c == '\n':
		s.stray = false
	case c == ']' && s.lists > 0:
		s.lists--
		if s.listed {
			s.listed = false
			return s.endList()
		}
	case s.stray, strings.IndexByte(separators, c) >= 0:
	case c == '[':
		s.lists++
	default:
		s.stray = true
		return s.take("", errStray)
	}
	return nil
}

func (s *splitter) descend() {
	s.depth++
	if s.depth > MaxDepth && !s.deep {
		s.deep = true
		if s.broken == nil && !bytes.Contains(s.text, []byte(`"`+libreChatTree+`"`)) {
			s.broken = fmt.Errorf("it is nested more than %d deep", MaxDepth)
		}
	}
	if s.depth > MaxTreeDepth && s.broken == nil {
		s.broken = fmt.Errorf("it is nested more than %d deep; export it again without Recursive", MaxTreeDepth)
	}
}

func (s *splitter) end(broken error) error {
	text := string(s.text)
	s.object = object{text: s.text[:0]}
	s.stray = false
	s.listed = s.lists > 0
	return s.take(text, broken)
}
