package numbers

import (
	"regexp"
	"slices"
	"strings"
)

var (
	wideGap = regexp.MustCompile(` {2,}`)
	// bareFigure matches a cell that has nothing but a number, with its sign, its brackets or its currency.
	bareFigure = regexp.MustCompile(`^[-−+(\p{Sc}]*\d[\d.,]*[%)]*$`)
)

// FromPoppler reads the output of pdftotext -layout.
func FromPoppler(text string) (r Reference) {
	r.isFlat = true
	for page := range strings.SplitSeq(text, "\f") {
		var p part
		lines := slices.Collect(strings.Lines(page))
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
		for i, line := range lines {
			inTable := hasFigures(line) && (i > 0 && hasFigures(lines[i-1]) || i+1 < len(lines) && hasFigures(lines[i+1]))
			p.passages = append(p.passages, passagesIn(line, inTable)...)
		}
		r.parts = append(r.parts, p)
	}
	return r
}

func cellsIn(line string) []string { return wideGap.Split(strings.TrimSpace(line), -1) }

// hasFigures reports whether a line could be a row of a table of figures.
func hasFigures(line string) bool {
	isOther := func(cell string) bool { return !bareFigure.MatchString(cell) }
	return len(slices.DeleteFunc(cellsIn(line), isOther)) > 1
}

// passagesIn splits a line where columns of text may meet. In a table, a figure stays with the cell before it.
func passagesIn(line string, inTable bool) (passages []string) {
	for i, cell := range cellsIn(line) {
		if inTable && i > 0 && bareFigure.MatchString(cell) {
			passages[len(passages)-1] += " " + cell
		} else {
			passages = append(passages, cell)
		}
	}
	return passages
}
