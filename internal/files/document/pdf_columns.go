package document

import (
	"cmp"
	"slices"
	"strings"
)

// Nearness does not tell a figure's column: in a spreadsheet it stands closer to the next heading than to its own.
// So cells that overlap from row to row are gathered in stacks. A stack with no heading in it joins the one beside it
// only when the rules, the rows and its alignment leave no other. Else it keeps its place as a column of its own.

// doubtMark heads a column that may belong to a heading beside it.
const doubtMark = "[heading in doubt]"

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

// canJoin reports whether a wide cell may make one of the stacks that it meets, such as a heading and short figures.
func (all stacks) canJoin(met []int) bool {
	if len(met) < 2 {
		return true
	}
	left, right := all[met[0]], all[met[1]]
	areBothHeaded := left.isHeaded() && right.isHeaded()
	return len(met) == 2 && !areBothHeaded && !left.isApartFrom(right)
}

// isWidenedBy reports whether a row has a cell that is in no stack, and is not its title at the left.
func (all stacks) isWidenedBy(row []stackedCell) bool {
	return slices.ContainsFunc(row, func(cell stackedCell) bool {
		isMet := func(s stack) bool { return sharedWidth(s.extent, cell.extent) > 0 }
		return cell.extent.Left > all[0].extent.Left && !slices.ContainsFunc(all, isMet)
	})
}

// clipped keeps a cell that reaches into other stacks to its own. A label's is the one in which it starts, and
// another cell's is the only one whose top it is under.
func (all stacks) clipped(row []stackedCell) []stackedCell {
	for i, cell := range row {
		isAbove := func(s stack) bool { return sharedWidth(s.cells[0].extent, cell.extent) > 0 }
		startsIn := func(s stack) bool {
			return max(s.extent.Left-cell.extent.Left, cell.extent.Left-s.extent.Left) < heightOf(cell.extent)
		}
		isLabel := !isAmount(cell.words[len(cell.words)-1].text)
		if at := slices.IndexFunc(all, startsIn); at >= 0 && isLabel {
			row[i].extent = all[at].extent
		} else if at := slices.IndexFunc(all, isAbove); at >= 0 && !slices.ContainsFunc(all[at+1:], isAbove) {
			row[i].extent = all[at].extent
		}
	}
	return row
}

// isTable reports whether columns are more than chance. Enough of them start in the header, or two are long and of
// figures, or all but the first are of figures.
func (all stacks) isTable(header, fewestColumns int) bool {
	isOtherValue := func(c stackedCell) bool { return c.row != header && !isAmount(c.text) }
	started, ofFigures, long := 1, 0, 0
	for _, s := range all[1:] {
		if slices.ContainsFunc(s.cells, func(c stackedCell) bool { return c.row == header }) {
			started++
		}
		if s.hasFigures() && !slices.ContainsFunc(s.cells, isOtherValue) {
			ofFigures++
			if len(s.cells) > 1 {
				long++
			}
		}
	}
	return len(all) >= fewestColumns && (started >= fewestColumns || long > 1 || ofFigures == len(all)-1)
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

// withFiguresAsHeadings takes a header for one in spite of its figures, such as rates, if no value is under any.
func (all stacks) withFiguresAsHeadings(header int) stacks {
	isTopFigure := func(s stack) bool { return s.cells[0].row == header && isAmount(s.cells[0].text) }
	tops := slices.DeleteFunc(slices.Clone(all), func(s stack) bool { return !isTopFigure(s) })
	if len(tops) < 2 || slices.ContainsFunc(tops, func(s stack) bool { return len(s.cells) > 1 }) {
		return all
	}
	for _, s := range all {
		s.cells[0].isHeading = s.cells[0].row == header
	}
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
