package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Nearness does not tell a figure's column: in a spreadsheet it stands closer to the next heading than to its own.
// So cells that overlap from row to row are gathered in stacks. A stack with no heading in it joins the one beside it
// only when the rules, the rows and its alignment leave no other. Else it keeps its place as a column of its own.

// doubtMark heads a column that may belong to a heading beside it.
const doubtMark = "[heading in doubt]"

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

// stacks are a table's, from the left.
type stacks []stack

// fit reports whether a row's cells each keep to a stack of their own, or stand clear of all.
func (all stacks) fit(row []stackedCell) bool {
	taken := map[int]bool{}
	for _, cell := range row {
		var met []int
		for i, s := range all {
			if sharedWidth(s.extent, cell.extent) > 0 {
				met = append(met, i)
			}
		}
		if slices.ContainsFunc(met, func(i int) bool { return taken[i] }) || !all.canJoin(met) {
			return false
		}
		for _, i := range met {
			taken[i] = true
		}
	}
	return true
}

// canJoin reports whether a wide cell may show that stacks are one, as a long figure does for a heading and a short one.
func (all stacks) canJoin(met []int) bool {
	if len(met) < 2 {
		return true
	}
	left, right := all[met[0]], all[met[1]]
	return len(met) == 2 && !(left.isHeaded() && right.isHeaded()) && !left.isApartFrom(right)
}

// clipped keeps each label that runs over other columns to the one in which it starts.
func (all stacks) clipped(row []stackedCell) []stackedCell {
	for i, cell := range row {
		at := slices.IndexFunc(all, func(s stack) bool {
			return max(s.extent.Left-cell.extent.Left, cell.extent.Left-s.extent.Left) < heightOf(cell.extent)
		})
		if at >= 0 && !isAmount(cell.words[len(cell.words)-1].text) {
			row[i].extent = all[at].extent
		}
	}
	return row
}

// with returns the stacks with a row that fits.
func (all stacks) with(row []stackedCell) stacks {
	all = slices.Clone(all)
	for _, cell := range row {
		grown := stack{[]stackedCell{cell}, cell.extent}
		all = slices.DeleteFunc(all, func(s stack) bool {
			isMet := sharedWidth(s.extent, cell.extent) > 0 && s.cells[len(s.cells)-1].row != cell.row
			if isMet {
				grown = s.with(grown)
			}
			return isMet
		})
		all = append(all, grown)
	}
	slices.SortStableFunc(all, func(a, b stack) int { return cmp.Compare(a.extent.Left, b.extent.Left) })
	return all
}

// owners reports whether a stack may belong to the heading on its left, and to the one on its right. What is flush
// right ends where its column does, so its heading cannot come after it; and likewise for flush left.
func (all stacks) owners(i int) (left, right bool) {
	s := all[i]
	if s.isHeaded() {
		return false, false
	}
	left = i > 0 && all[i-1].isHeaded() && !all[i-1].isApartFrom(s)
	right = i+1 < len(all) && all[i+1].isHeaded() && !s.isApartFrom(all[i+1])
	return left && !s.isFlush(func(b box) float32 { return b.Left }),
		right && !s.isFlush(func(b box) float32 { return b.Right })
}

// columns joins the stacks that are one column. Each that is settled may settle its neighbour.
func (all stacks) columns() stacks {
	figuresFollow := false // some have been found to the right of their heading, so others do likewise
	for i := 0; i < len(all); i++ {
		s := all[i]
		left, right := all.owners(i)
		isLeftFree, isRightFree := left && all[i-1].lacks(s), right && all[i+1].lacks(s)
		switch {
		case s.isOfSigns() && i+1 < len(all) && all[i+1].hasFigures(), isRightFree && !left:
			all, i = slices.Replace(all, i, i+2, s.with(all[i+1])), -1
		case isLeftFree && !isRightFree, left && figuresFollow && s.hasFigures():
			figuresFollow = figuresFollow || s.hasFigures()
			all, i = slices.Replace(all, i-1, i+1, all[i-1].with(s)), -1
		}
	}
	return all
}

// rows returns the text of the first rows.
func (all stacks) rows(count int) [][]string {
	rows := make([][]string, count)
	for i := range rows {
		rows[i] = make([]string, len(all))
	}
	for column, s := range all {
		for _, cell := range s.cells {
			rows[cell.row][column] = strings.TrimSpace(rows[cell.row][column] + " " + cell.text)
		}
		if left, right := all.owners(column); column > 0 && (left || right) && rows[0][column] == "" {
			rows[0][column] = doubtMark
		}
	}
	return rows
}
