package plain

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary says that a file holds no text.
var ErrBinary = errors.New("it is not a text file")

// Reader returns r as UTF-8 without a byte-order mark. It takes UTF-8 and UTF-16, with a mark or without.
func Reader(r io.Reader) io.Reader {
	const sample = 512
	buffered := bufio.NewReaderSize(r, 64<<10)
	start, _ := buffered.Peek(sample) // a short file is its own sample, and a read error comes again later
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	unmarked := transform.Transformer(transform.Nop)
	if mostly := len(start) / 4; zeros[1] > mostly && zeros[0] < zeros[1]/8+1 {
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	} else if zeros[0] > mostly && zeros[1] < zeros[0]/8+1 {
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.NewReader(buffered, unicode.BOMOverride(unmarked))
}

// Text returns a file's content as UTF-8 with Unix line ends. Text that is no Unicode is read as Windows-1252.
func Text(content []byte) (string, error) {
	content, err := io.ReadAll(Reader(bytes.NewReader(content)))
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return "", ErrBinary
	}
	if !utf8.Valid(content) && !hasWideRune(content) {
		content, _ = charmap.Windows1252.NewDecoder().Bytes(content) // every byte decodes
	}
	return lineEnds.Replace(strings.ToValidUTF8(string(content), "\ufffd")), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// hasWideRune tells UTF-8 with a flaw in it from text in a one-byte encoding.
func hasWideRune(content []byte) bool {
	return bytes.ContainsFunc(content, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}
