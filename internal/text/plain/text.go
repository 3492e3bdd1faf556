package plain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary says that a file holds no text.
var ErrBinary = errors.New("it is not a text file")

const byteOrderMark = "\ufeff"

// File is the text of a file, and the way in which it was saved. The zero value is an empty file in UTF-8.
type File struct {
	// Text has the file's own line ends. The flaws of a file in UTF-8 are still in it, so that they can be written back.
	Text string

	encoding encoding.Encoding // nil for UTF-8
	marked   bool              // it starts with a byte-order mark
}

// Decode reads a file. The content type is the one that it was served with, or "".
func Decode(content []byte, contentType string) (File, error) {
	found, err := encodingOf(content, contentType)
	if err != nil {
		return File{}, err
	}
	return decodeAs(found, content)
}

// Sequel reads content that is to take the file's place, and so is in its encoding.
func (f File) Sequel(content []byte) (File, error) {
	return decodeAs(f.encodingFor(declaredIn(content)), content)
}

// encodingFor returns the file's encoding, unless its next text declares another than it has until now.
func (f File) encodingFor(declared encoding.Encoding) encoding.Encoding {
	switch {
	case f.marked, declared == nil, declared == declaredIn(f.Text):
		return f.encoding
	case isUnicode(declared):
		return nil
	}
	return declared
}

// SameEncoding reports whether two files have one.
func (f File) SameEncoding(other File) bool { return f.encoding == other.encoding }

func decodeAs(found encoding.Encoding, content []byte) (File, error) {
	if found != nil {
		content, _ = found.NewDecoder().Bytes(content) // what does not decode becomes a replacement character
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return File{}, ErrBinary
	}
	if found != nil && !isUnicode(found) && bytes.ContainsRune(content, utf8.RuneError) {
		return File{}, unknownEncoding("")
	}
	text, marked := strings.CutPrefix(string(content), byteOrderMark)
	return File{Text: text, encoding: found, marked: marked}, nil
}

// Clean returns the text as valid UTF-8 with Unix line ends.
func (f File) Clean() string { return UnixLines(strings.ToValidUTF8(f.Text, "\ufffd")) }

// Encode returns text in the file's encoding, with its byte-order mark. It fails on a character that is not in it.
func (f File) Encode(text string) ([]byte, error) {
	if f.marked {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	f.encoding = f.encodingFor(declaredIn(text))
	if f.encoding == nil {
		return []byte(text), nil
	}
	encoded, done, err := transform.String(f.encoding.NewEncoder(), text)
	if err != nil {
		lacking, _ := utf8.DecodeRuneInString(text[done:])
		return nil, fmt.Errorf("its encoding, %v, has no character %q; write it without that", f.encoding, lacking)
	}
	return []byte(encoded), nil
}

// Text returns a file's content as UTF-8 with Unix line ends.
func Text(content []byte) (string, error) {
	file, err := Decode(content, "")
	return file.Clean(), err
}

// Reader returns r as UTF-8 without a byte-order mark. The encoding is told from what r has ready, so a pipe that
// waits for an answer to its first line is not held up. What is in no known encoding passes as it is.
func Reader(r io.Reader) io.Reader {
	const longestMark = 2 // bytes that tell one byte-order mark from another
	buffered := bufio.NewReaderSize(r, sampleSize)
	_, _ = buffered.Peek(longestMark) // a read error comes again later
	start, _ := buffered.Peek(buffered.Buffered())
	found, _ := encodingOf(withoutCutRune(start), "")
	switch {
	case found != nil:
		return transform.NewReader(buffered, unicode.BOMOverride(found.NewDecoder()))
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		_, _ = buffered.Discard(len(byteOrderMark)) // it is in the buffer
	}
	return buffered
}

// withoutCutRune drops the half of a character in which the start of a longer text may end.
func withoutCutRune(start []byte) []byte {
	for i := max(len(start)-utf8.UTFMax+1, 0); i < len(start); i++ {
		if !utf8.FullRune(start[i:]) {
			return start[:i]
		}
	}
	return start
}
