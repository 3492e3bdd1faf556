package document

import (
	"regexp"
	"strings"

	"github.com/beevik/etree"
)

// marginCode matches an instruction in a printed header or footer: a font, a size, a colour, a side or a field.
var marginCode = regexp.MustCompile(`&(?:"[^"]*"|\d+|K[\dA-Fa-f+-]{6}|P[+-]\d+|.)`)

// printedMargins returns a sheet's headers and footers, which may say what its figures are of.
func printedMargins(headerFooter *etree.Element) string {
	var all margins
	for _, e := range headerFooter.ChildElements() {
		kind := "footer"
		if strings.HasSuffix(e.Tag, "Header") {
			kind = "header"
		}
		text := marginCode.ReplaceAllStringFunc(e.Text(), shownForCode)
		all.add(kind, strings.Join(strings.Fields(text), " "))
	}
	return all.String()
}

func shownForCode(code string) string {
	const ofLooks = `"0123456789KBIUES`
	switch {
	case code == "&&":
		return "&"
	case strings.Contains(ofLooks, code[1:2]):
		return ""
	}
	return " "
}
