package plain

import (
	"bytes"
	"fmt"
	"mime"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	icu "github.com/gogs/chardet"
	mozilla "github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	sampleSize     = 64 << 10 // bytes that a detector looks at
	shortestSample = 64       // bytes; of less, a detector cannot tell UTF-16 or a language
	headSize       = 1024     // bytes in which a file may name its encoding

	// anyLatin is the most confidence that Mozilla's detector gives to "Latin letters, of whatever language".
	anyLatin = 0.73
	likely   = 50 // of ICU's confidence, which goes up to 100
	// To put Western in doubt, another encoding needs this much of ICU's confidence, and this much more than Western.
	leastRival = 20
	clearLead  = 5
)

// declaration is how HTML, XML, Python and editors' mode lines name an encoding.
var declaration = regexp.MustCompile(`(?i)(?:<meta[^>]+charset|<\?xml[^>]+encoding|#.*coding)\s*[=:]\s*["']?([\w-]+)`)

// webNames turns the detector's or Python's name for an encoding into the one to use.
var webNames = strings.NewReplacer(
	"CP932", "shift_jis",
	"latin-1", "latin1",
	"CP949", "euc-kr",
	"ISO-8859-7", "windows-1253", // they differ in one letter, and it takes the commoner for the rarer
	"x-mac-cyrillic", "", // mostly a mistake for windows-1251, so it is refused
)

func unknownEncoding(guess string) error {
	if guess != "" {
		guess = " (it may be " + guess + ")"
	}
	return fmt.Errorf("its encoding cannot be told for certain%s; save it as UTF-8", guess)
}

func isUnicode(e encoding.Encoding) bool {
	name, _ := htmlindex.Name(e)
	return strings.HasPrefix(name, "utf-")
}

// encodingOf returns the encoding of content, or nil for UTF-8.
func encodingOf(content []byte, contentType string) (encoding.Encoding, error) {
	_, parameters, _ := mime.ParseMediaType(contentType) // a type that is not valid declares nothing
	served, _ := htmlindex.Get(parameters["charset"])
	switch {
	case bytes.HasPrefix(content, []byte(byteOrderMark)):
		return nil, nil
	case served != nil && !isUnicode(served):
		return served, nil
	}
	looksUTF8 := isUTF8(content)
	if looksUTF8 && slices.ContainsFunc(content, isNotASCII) {
		return nil, nil // whatever it declares, since no other encoding looks like UTF-8 for long
	}
	switch declared := declaredIn(content); {
	case declared != nil && !isUnicode(declared):
		return declared, nil
	case looksUTF8:
		return nil, nil
	}
	return detect(sampleOf(content))
}

func isNotASCII(b byte) bool { return b >= utf8.RuneSelf }

// declaredIn returns the encoding that a text names near its start, or nil.
func declaredIn[T string | []byte](text T) encoding.Encoding {
	match := declaration.FindStringSubmatch(string(text[:min(len(text), headSize)]))
	if match == nil {
		return nil
	}
	declared, _ := htmlindex.Get(webNames.Replace(match[1])) // an unknown name declares nothing
	return declared
}

// isUTF8 allows for flaws, as in a log that was cut inside a character, as long as they do not outnumber the rest.
// UTF-16 and ISO-2022 can be valid UTF-8 too, and show themselves by a zero and by an escape.
func isUTF8(content []byte) bool {
	if bytes.IndexByte(content, 0) >= 0 || bytes.Contains(content, []byte("\x1b$B")) {
		return false
	}
	balance := 0
	for len(content) > 0 {
		r, size := utf8.DecodeRune(content)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		content = content[size:]
	}
	return balance >= 0
}

// sampleOf returns the part of content that says most about its encoding: it skips the lines of ASCII at the start.
func sampleOf(content []byte) []byte {
	first := slices.IndexFunc(content, func(b byte) bool { return b == 0 || isNotASCII(b) })
	if first > sampleSize/2 {
		content = content[first-headSize:]
	}
	if bytes.IndexByte(content, 0) >= 0 && len(content) < shortestSample {
		return bytes.Repeat(content, shortestSample)
	}
	return content[:min(len(content), sampleSize)]
}

func detect(sample []byte) (encoding.Encoding, error) {
	found := mozilla.Detect(sample)
	switch {
	case found.Charset == "UTF-32LE":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case found.Charset == "UTF-32BE":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case found.Confidence > anyLatin:
		known, err := htmlindex.Get(webNames.Replace(found.Charset))
		if err != nil {
			return nil, unknownEncoding(found.Charset)
		}
		return known, nil
	case bytes.IndexByte(sample, 0) >= 0:
		return nil, ErrBinary
	case found.Language != "" && found.Language != "Turkish": // all its others are in other scripts
		return nil, unknownEncoding(found.Charset)
	}
	return western(sample)
}

// western refuses text in Latin letters that ICU takes for another language's. Mozilla's detector cannot tell Polish
// from French, and ICU's is too often wrong about short texts to be followed.
func western(sample []byte) (encoding.Encoding, error) {
	guesses, _ := icu.NewTextDetector().DetectAll(sample) // with no guess there is no doubt
	confidence := 0
	for _, guess := range guesses {
		if isWestern(guess.Charset) {
			confidence = max(confidence, guess.Confidence)
		}
	}
	canTell := len(sample) >= shortestSample && len(guesses) > 0
	switch {
	case canTell && guesses[0].Confidence >= likely && guesses[0].Charset == "Shift_JIS":
		return japanese.ShiftJIS, nil // Mozilla's misses it in tables of names
	case canTell && guesses[0].Confidence >= max(leastRival, confidence+clearLead):
		return nil, unknownEncoding(guesses[0].Charset)
	}
	if text, _ := charmap.Windows1252.NewDecoder().Bytes(sample); looksMisread(text) { // every byte decodes
		return nil, unknownEncoding("")
	}
	return charmap.Windows1252, nil
}

var signInWord = regexp.MustCompile(`\pL[£¹³¿¾¼¯¶]\pL`)

// looksMisread finds what Polish and Turkish letters become in Western: signs, and Icelandic's ý without its á.
func looksMisread(text []byte) bool {
	return signInWord.Match(text) || bytes.ContainsRune(text, 'ý') && !bytes.ContainsRune(text, 'á')
}

func isWestern(name string) bool {
	named, _ := htmlindex.Get(name) // an unknown name is not Western
	return named == charmap.Windows1252
}
