package document

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A PDF often gives the key that was typed in a font of symbols, and not the symbol: "m" for μ.

const (
	symbolArea   = 0xf000                // where such a font's codes are put among the private characters
	asInAnyFont  = "0123456789.,()+=<>%" // what Symbol has at the usual codes
	standInFont  = "OpenSymbol"          // with which LibreOffice draws both Symbol and Wingdings
	symbolFamily = "Symbol"
)

// symbolFontName matches a font's whole family, after the tag of a subset. Segoe UI Symbol has ordinary letters.
var symbolFontName = regexp.MustCompile(`^(?:[A-Z]{6}\+)?(Symbol|OpenSymbol|Wingdings)(?:MT)?(?:$|[-,][A-Za-z])`)

// symbolFontOf returns the family of a font of symbols, or "" for any other font.
func symbolFontOf(name string) string {
	if match := symbolFontName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

func (p pdfPage) fontName(text references.FPDF_PAGEOBJECT) string {
	got, err := p.engine.FPDFTextObj_GetFont(&requests.FPDFTextObj_GetFont{PageObject: text})
	if err != nil {
		return ""
	}
	name, err := p.engine.FPDFFont_GetBaseFontName(&requests.FPDFFont_GetBaseFontName{Font: got.Font})
	if err != nil {
		return ""
	}
	return name.BaseFontName
}

func (t pageText) fontAt(index int) string {
	font, err := t.engine.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.handle, Index: index})
	if err != nil {
		return ""
	}
	return font.FontName
}

// showSymbols replaces the characters that are a font's codes by what it shows for them.
func (t pageText) showSymbols() {
	for i, r := range t.characters {
		if isCode := r <= unicode.MaxASCII && unicode.IsLetter(r) || r>>8 == symbolArea>>8; !isCode {
			continue
		}
		family := symbolFontOf(t.fontAt(i))
		if family == standInFont && !t.isBullet(i) { // a bullet is as likely from Wingdings
			family = symbolFamily
		}
		t.characters[i] = shownIn(family, r)
	}
}

func (t pageText) isBullet(index int) bool {
	startsLine := index == 0 || t.characters[index-1] == '\n'
	isAlone := index+1 == len(t.characters) || unicode.IsSpace(t.characters[index+1])
	return startsLine && isAlone && t.characters[index] >= symbolArea
}

func shownIn(family string, code rune) rune {
	if usual := code &^ symbolArea; family == symbolFamily && strings.ContainsRune(asInAnyFont, usual) {
		return usual
	}
	return []rune(inFont(family, string(code)))[0]
}
