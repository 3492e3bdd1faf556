package document

import (
	"regexp"
	"slices"
)

const (
	smallestTable = 3    // rows, and columns
	alignedWithin = 0.08 // of a line's height; a word that starts so near a column's edge starts a cell
)

// figure matches a cell that is a number, with at most a sign, a currency or a short unit.
var figure = regexp.MustCompile(`^[^\pL\d]*(\pL{1,3}[. ]?)?\d[^\pL]*\pL{0,3}$`)

// splitLine is a line as its cells.
type splitLine []pdfLine

// splitLines splits each line at the gaps that are wider than a share of its height.
func splitLines(lines []pdfLine, gap float32) (split []splitLine) {
	for _, line := range lines {
		split = append(split, line.cells(gap))
	}
	return split
}

// tableAt returns the rows of a table that starts with the first line, and whether plain lines would hide to which
// column a cell belongs. It takes the same lines split at wide gaps, and at narrow ones too.
func tableAt(wide, narrow []splitLine) (rows [][]string, needsColumns bool) {
	rows = rowsUnder(wide, smallestTable)
	if len(rows) >= smallestTable {
		return rows, slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, "") })
	}
	// Running text may have such gaps too, so this takes more evidence.
	if tight := rowsUnder(narrow, smallestTable); len(tight) >= smallestTable {
		if slices.ContainsFunc(tight, hasFigureAfterGap) {
			return tight, true
		}
	}
	return rows, false
}

func hasFigureAfterGap(row []string) bool {
	for i := 2; i < len(row); i++ {
		if row[0] != "" && row[i-1] == "" && figure.MatchString(row[i]) {
			return true
		}
	}
	return false
}

// rowsUnder takes the first line for a table's header, and returns it with the lines that keep to its columns.
func rowsUnder(lines []splitLine, fewestColumns int) (rows [][]string) {
	const maxWrapped = 3 // lines in a row with one cell, as when its words wrap
	header := headerOf(lines)
	if len(header) < fewestColumns {
		return nil
	}
	end := 0
	for _, line := range lines {
		cells := splitAtColumns(line, header)
		row := under(cells, header)
		if row == nil || len(rows) > end+maxWrapped {
			break
		}
		if rows = append(rows, row); len(cells) > 1 {
			end = len(rows)
		}
	}
	return rows[:end]
}

// headerOf returns the first line's cells, with an empty corner if the rows' own titles stand to the left of it.
func headerOf(lines []splitLine) (header []box) {
	for _, cell := range lines[0] {
		header = append(header, cell.extent())
	}
	if len(lines) < smallestTable || len(header) < 2 {
		return header
	}
	isRightOf := func(b box) bool { return !slices.ContainsFunc(header, func(h box) bool { return h.Left < b.Right }) }
	if next := lines[1]; len(next) > 1 && isRightOf(next[0].extent()) {
		return append([]box{next[0].extent()}, header...)
	}
	return header
}

// splitAtColumns splits cells that stand too close together, wherever a word starts just as a column does.
func splitAtColumns(cells splitLine, header []box) (split []pdfLine) {
	for _, cell := range cells {
		start := 0
		for i := 1; i < len(cell); i++ {
			word := cell[i].extent()
			startsWith := func(column box) bool {
				return max(column.Left-word.Left, word.Left-column.Left) < alignedWithin*heightOf(word)
			}
			if cell[i-1].extent().Right <= word.Left && slices.ContainsFunc(header[1:], startsWith) {
				split, start = append(split, cell[start:i]), i
			}
		}
		split = append(split, cell[start:])
	}
	return split
}

// under returns cells by the header's columns, or nil if a cell spans two or two share one.
func under(cells []pdfLine, header []box) []string {
	row := make([]string, len(header))
	for _, cell := range cells {
		nearest, overlaps, extent := 0, 0, cell.extent()
		for column, title := range header {
			if sharedWidth(extent, title) > sharedWidth(extent, header[nearest]) {
				nearest = column
			}
			if sharedWidth(extent, title) > 0 {
				overlaps++
			}
		}
		if overlaps > 1 || row[nearest] != "" {
			return nil
		}
		row[nearest] = cell.String()
	}
	return row
}
