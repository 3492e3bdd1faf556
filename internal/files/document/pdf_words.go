package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"precis/internal/chat"
)

// lineEndHyphen is what PDFium gives for a hyphen at the end of a line, with no line break after it.
const lineEndHyphen = '\x02'

var pdfLetters = strings.NewReplacer(
	"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl",
	"\uf0b7", "•", "\uf0a7", "•", // Word's bullets, from its symbol fonts
	chat.MediaMark, "", // which stands for a picture in a message
)

// box is the room that a character takes in its line. Heights are measured from the page's bottom.
type box = structs.FPDF_FS_RECTF

// pdfWord is a word with the boxes of its first and last characters.
type pdfWord struct {
	text        string
	first, last box
	direction   direction // the boxes are upright
	startsLine  bool      // in PDFium's opinion
}

// words returns the page's words in PDFium's order.
func (p pdfPage) words() ([]pdfWord, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	characters, err := p.characters(loaded.TextPage)
	var words []pdfWord
	start := 0
	startsLine := true
	for i, r := range append(characters, '\n') {
		if !unicode.IsSpace(r) && r != lineEndHyphen {
			continue
		}
		if start < i {
			word := p.word(loaded.TextPage, start, characters[start:i])
			word.startsLine = startsLine
			if r == lineEndHyphen {
				word.text += "-"
			}
			words = append(words, word)
			startsLine = false
		}
		start = i + 1
		startsLine = startsLine || r == '\n' || r == lineEndHyphen
	}
	return words, err
}

// word returns the one whose characters start at an index of the page's.
func (p pdfPage) word(text references.FPDF_TEXTPAGE, start int, characters []rune) pdfWord {
	drawn := p.direction(text, start)
	boxAt := func(i int) box { return drawn.upright(p.box(text, start+i)) }
	if !slices.ContainsFunc(characters, isRightToLeft) {
		word := wordOf(characters, boxAt)
		word.direction = drawn
		return word
	}
	// The boxes of such letters differ in height, so none can be told as raised, and each gets that of all.
	word := pdfWord{text: decodeCharacters(inReadingOrder(characters, boxAt)), first: boxAt(0), direction: drawn}
	for i := range characters {
		word.first = around(word.first, boxAt(i))
	}
	word.last = word.first
	return word
}

// wordOf looks up few bounding boxes, since each is slow: those at the ends, and those of digits, which may be raised.
func wordOf(characters []rune, boxAt func(int) box) pdfWord {
	word := pdfWord{first: boxAt(0), last: boxAt(len(characters) - 1)}
	done := 0
	for i := 1; i < len(characters); i++ {
		end := i
		for end < len(characters) && isOfExponent(characters[end]) && isRaised(boxAt(end), word.first) {
			end++
		}
		if end > i {
			word.text += decodeCharacters(characters[done:i]) + superscript(decodeCharacters(characters[i:end]))
			done, i = end, end
		}
	}
	word.text += decodeCharacters(characters[done:])
	return word
}

func isOfExponent(r rune) bool { return unicode.IsDigit(r) || r == '-' || r == '−' }

func (p pdfPage) characters(text references.FPDF_TEXTPAGE) ([]rune, error) {
	counted, err := p.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil {
		return nil, err
	}
	var characters []rune
	for index := range counted.Count {
		got, err := p.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: index})
		if err != nil {
			return nil, err
		}
		characters = append(characters, rune(got.Unicode))
	}
	return characters, nil
}

// box is empty if PDFium has none for the character.
func (p pdfPage) box(text references.FPDF_TEXTPAGE, index int) box {
	got, err := p.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: index})
	if err != nil {
		return box{}
	}
	return got.Rect
}

// decodeCharacters returns characters as text. One outside the Basic Multilingual Plane may come as a surrogate pair.
func decodeCharacters(characters []rune) string {
	var units []uint16
	for _, r := range characters {
		if utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r != 0 {
			units = utf16.AppendRune(units, r)
		}
	}
	return pdfLetters.Replace(string(utf16.Decode(units)))
}
