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
	isPlaced    bool      // it follows a figure with no space drawn, and in a piece of its own
	walls       walls
}

// words returns the page's words in PDFium's order.
func (p pdfPage) words(drawing pdfDrawing) ([]pdfWord, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	characters, err := p.characters(loaded.TextPage)
	text := pageText{pdfPage: p, handle: loaded.TextPage, characters: characters, boxes: map[int]box{}}
	if drawing.hasSymbols {
		text.showSymbols()
	}
	words := text.words()
	if text.strikes = strikesAmong(drawing.rules, words); len(text.strikes) > 0 {
		words = text.words()
	}
	for i, word := range words {
		words[i].walls = wallsOf(word, drawing.rules)
	}
	return words, err
}

// pageText is a page's characters, in PDFium's order.
type pageText struct {
	pdfPage
	handle     references.FPDF_TEXTPAGE
	characters []rune
	boxes      map[int]box // those that were looked up, which is slow
	strikes    []box       // rules that may cross text out
}

func (t pageText) boxAt(index int) box {
	if _, isKnown := t.boxes[index]; !isKnown {
		t.boxes[index] = t.box(t.handle, index)
	}
	return t.boxes[index]
}

func (t pageText) words() (words []pdfWord) {
	isFromRight := isMostlyFromRight(t.characters)
	start := 0
	for i, r := range append(t.characters, '\n') {
		if r != '\n' && r != lineEndHyphen {
			continue
		}
		if line := t.line(start, i, isFromRight); line != nil {
			line[0].startsLine = true
			if r == lineEndHyphen {
				line[len(line)-1].text += "-"
			}
			words = append(words, line...)
		}
		start = i + 1
	}
	return words
}

// line returns the words of one of PDFium's lines.
func (t pageText) line(start, end int, isPageFromRight bool) (words []pdfWord) {
	if at := slices.IndexFunc(t.characters[start:end], isRightToLeft); at >= 0 {
		if drawn := t.direction(t.handle, start+at); drawn != slanted {
			return t.lineFromRight(start, end, drawn, isPageFromRight)
		}
	}
	for i := start; i <= end; i++ {
		if i < end && !unicode.IsSpace(t.characters[i]) {
			continue
		}
		if start < i {
			parts := t.wordsIn(start, i)
			parts[0].isPlaced = words != nil && t.isPlacedAfterFigure(start)
			words = append(words, parts...)
		}
		start = i + 1
	}
	return words
}

// lineFromRight is for a line with Arabic or Hebrew in it.
func (t pageText) lineFromRight(start, end int, drawn direction, isPageFromRight bool) []pdfWord {
	var glyphs []glyph
	for i := start; i < end; i++ {
		if r := t.characters[i]; !unicode.IsControl(r) {
			glyphs = append(glyphs, glyph{string(r), drawn.upright(t.boxAt(i))})
		}
	}
	words := wordsFromGlyphs(glyphs, isPageFromRight)
	for i := range words {
		words[i].direction = drawn
	}
	return words
}

// wordsIn returns what PDFium takes for one word. It joins lone digits that are spaced out like letters, however far,
// as in a row of a table or on a chart's axis.
func (t pageText) wordsIn(start, end int) (words []pdfWord) {
	drawn := t.direction(t.handle, start)
	startsLine := false
	for i := start + 1; i <= end; i++ {
		isApart, isLevel := true, true
		if i < end {
			isApart, isLevel = t.gapBefore(i, drawn)
		}
		if isApart {
			word := t.word(start, i, drawn)
			word.startsLine = startsLine
			words, start, startsLine = append(words, word), i, !isLevel
		}
	}
	return words
}

// word looks up few bounding boxes, since each is slow: those at the ends, and those of digits, which may be raised.
func (t pageText) word(start, end int, drawn direction) pdfWord {
	boxAt := func(i int) box { return drawn.upright(t.boxAt(i)) }
	word := pdfWord{first: boxAt(start), last: boxAt(end - 1), direction: drawn}
	for from, to := start, start; from < end; from = to {
		isStruck := t.isStruck(from, drawn)
		for to < end && t.isStruck(to, drawn) == isStruck {
			to++
		}
		text := spelled(t.characters[from:to], func(i int) box { return boxAt(from + i) })
		if isStruck {
			text = struckThrough(text)
		}
		word.text += text
	}
	return word
}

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
