package document

import (
	"regexp"
	"slices"
)

var currencySign = regexp.MustCompile(`^\p{Lu}{0,2}\p{Sc}$`)

// stackedCell is a cell with the number of its row.
type stackedCell struct {
	words     pdfLine
	extent    box
	row       int
	text      string
	isHeading bool
}

// isValue is false of a currency sign, which an accountant sets apart from its figure.
func (c stackedCell) isValue() bool { return !c.isHeading && !currencySign.MatchString(c.text) }

func (c stackedCell) isWalledFrom(next stackedCell) bool {
	return c.words[len(c.words)-1].isWalledFrom(next.words[0])
}

// stack is cells that stand above each other.
type stack struct {
	cells  []stackedCell
	extent box
}

func (s stack) with(other stack) stack {
	return stack{append(s.cells, other.cells...), around(s.extent, other.extent)}
}

func (s stack) isHeaded() bool {
	return slices.ContainsFunc(s.cells, func(c stackedCell) bool { return c.isHeading })
}

func (s stack) isOfSigns() bool {
	return !s.isHeaded() && !slices.ContainsFunc(s.cells, stackedCell.isValue)
}

func (s stack) hasFigures() bool {
	return slices.ContainsFunc(s.cells, func(c stackedCell) bool { return c.isValue() && figure.MatchString(c.text) })
}

// lacks reports whether a stack has yet no values of another's kind, which is figures or words.
func (s stack) lacks(other stack) bool {
	if other.hasFigures() {
		return !s.hasFigures()
	}
	return !slices.ContainsFunc(s.cells, stackedCell.isValue)
}

// isFlush reports whether cells of unlike widths all keep to one edge.
func (s stack) isFlush(edge func(box) float32) bool {
	first, isRagged := s.cells[0].extent, false
	differ := func(a, b float32) bool { return max(a-b, b-a) > alignedWithin*heightOf(first) }
	for _, cell := range s.cells {
		if differ(edge(cell.extent), edge(first)) {
			return false
		}
		isRagged = isRagged || differ(widthOf(cell.extent)/2, widthOf(first)/2)
	}
	return isRagged
}

// isApartFrom reports whether a stack and the next cannot be one column: a rule parts them, or a row has both.
func (s stack) isApartFrom(next stack) bool {
	filled := map[int]bool{}
	for _, cell := range s.cells {
		filled[cell.row] = cell.isValue()
		if cell.isWalledFrom(next.cells[0]) {
			return true
		}
	}
	return slices.ContainsFunc(next.cells, func(cell stackedCell) bool {
		return filled[cell.row] || s.cells[0].isWalledFrom(cell)
	})
}
