package document

import (
	"regexp"
	"slices"
	"strings"
)

// margins are the headers and footers of pages. Several kinds of page often have the same, which is given once.
type margins []string

// saysNothing matches what is left of a margin that only numbers the pages, as spreadsheets have unasked.
var saysNothing = regexp.MustCompile(`^[\s\pP]*(?:Page[\s\pP]*(?:of[\s\pP]*)?)?$`)

func (m *margins) add(kind, text string) {
	if line := labelled("Page "+kind, text) + "\n"; !saysNothing.MatchString(text) && !slices.Contains(*m, line) {
		*m = append(*m, line)
	}
}

func (m margins) String() string { return strings.Join(m, "") }
