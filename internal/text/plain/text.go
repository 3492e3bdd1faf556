package plain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The reasons why bytes do not become text.
var (
	ErrBinary          = errors.New("it is not a text file")
	ErrNotUnicode      = errors.New("it is not valid UTF-8 or UTF-16; save it as UTF-8")
	ErrUnknownEncoding = errors.New("there is no such encoding; name one such as windows-1251 or shift_jis")
)

const byteOrderMark = "\ufeff"

// aliases maps the detector's and Python's names for encodings to labels of the WHATWG Encoding Standard.
var aliases = map[string]string{"utf-8-sig": "utf-8", "latin-1": "latin1", "cp932": "shift_jis", "cp949": "euc-kr"}

// File is the text of a file, with what is needed to write it back. The zero value is an empty file in UTF-8.
type File struct {
	Text   string // with the file's own line ends
	ReadAs string // the encoding that was assumed, or "" if the file is Unicode

	encoding encoding.Encoding // nil for UTF-8
	hasBOM   bool
}

// Decode reads a file. One that is not Unicode is read in the named encoding, or in a guessed one if the name is "".
// Bytes that the encoding does not define become replacement characters.
func Decode(content []byte, name string) (file File, err error) {
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 { // UTF-16 can be valid UTF-8, with zero bytes
		file.ReadAs = detect(content)
		if !isUTF16(file.ReadAs) {
			file.ReadAs = cmp.Or(name, file.ReadAs)
		}
		file.encoding, file.ReadAs = lookUp(file.ReadAs)
		if file.encoding == nil {
			return File{}, ErrUnknownEncoding
		}
		if isUTF16(file.ReadAs) {
			file.ReadAs = ""
		}
		content, _ = file.encoding.NewDecoder().Bytes(content) // decoders replace bad bytes, and do not fail
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return File{}, ErrBinary
	}
	file.Text, file.hasBOM = strings.CutPrefix(string(content), byteOrderMark)
	return file, nil
}

// detect returns the detector's answer, or windows-1252, as a browser would, if it has none that can be used.
func detect(content []byte) string {
	const sampleSize = 64 << 10
	// The detector's probers for Latin letters stop at this confidence, and cannot tell one language from another.
	const minConfidence = 0.73
	found := chardet.Detect(content[:min(len(content), sampleSize)])
	if _, name := lookUp(found.Charset); name != "" && found.Confidence > minConfidence {
		return name
	}
	return "windows-1252"
}

// lookUp returns the encoding that has a label, and its standard name. It returns nil and "" for an unknown label.
func lookUp(label string) (encoding.Encoding, string) {
	found, _ := htmlindex.Get(cmp.Or(aliases[strings.ToLower(label)], label))
	name, _ := htmlindex.Name(found)
	return found, name
}

func isUTF16(name string) bool { return strings.HasPrefix(name, "utf-16") }

// Clean returns the text with Unix line ends.
func (f File) Clean() string { return UnixLines(f.Text) }

// Encode returns text in the file's encoding, with its byte-order mark. It fails if the encoding lacks a character.
func (f File) Encode(text string) ([]byte, error) {
	if f.hasBOM {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	if f.encoding == nil {
		return []byte(text), nil
	}
	encoded, done, err := transform.String(f.encoding.NewEncoder(), text)
	if err != nil {
		lacking, _ := utf8.DecodeRuneInString(text[done:])
		return nil, fmt.Errorf("its encoding, %s, has no character %q; write it without that", f.ReadAs, lacking)
	}
	return []byte(encoded), nil
}

// Text returns the text of a Unicode file with Unix line ends. Any other file is an ErrNotUnicode.
func Text(content []byte) (string, error) {
	file, err := Decode(content, "")
	if file.ReadAs != "" {
		return "", ErrNotUnicode
	}
	return file.Clean(), err
}

// Reader returns a Unicode stream as UTF-8 without a byte-order mark. UTF-16 must start with one. At a byte that is
// not valid, Read fails with ErrNotUnicode.
func Reader(r io.Reader) io.Reader {
	toUTF8 := transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)
	return unicodeReader{transform.NewReader(r, toUTF8)}
}

// ReaderAs is Reader for a stream in the named encoding, unless the name is "". A byte-order mark overrides the name.
func ReaderAs(r io.Reader, name string) (io.Reader, error) {
	if name == "" {
		return Reader(r), nil
	}
	named, _ := lookUp(name)
	if named == nil {
		return nil, ErrUnknownEncoding
	}
	return transform.NewReader(r, unicode.BOMOverride(named.NewDecoder())), nil
}

// unicodeReader replaces the validator's error by one that tells the user what to do.
type unicodeReader struct{ io.Reader }

func (r unicodeReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = ErrNotUnicode
	}
	return n, err
}
