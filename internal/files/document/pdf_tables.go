package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	smallestTable = 3    // rows, and columns
	alignedWithin = 0.08 // of a line's height; a word that starts so near a column's edge starts a cell
	longestLabel  = 6    // words; a column of which most cells have more is running text
)

// figure matches a cell that is a number, with at most a sign, a currency or a short unit.
var figure = regexp.MustCompile(`^[^\pL\d]*(\pL{1,3}[. ]?)?\d[^\pL]*\pL{0,3}$`)

// tableAt returns the rows of a table that starts with the first line, and whether plain lines would hide to which
// column a cell belongs.
func tableAt(lines []pdfLine) (rows [][]string, needsColumns bool) {
	rows = rowsUnder(lines, cellGap, smallestTable)
	if len(rows) >= smallestTable {
		return rows, slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, "") })
	}
	// Running text may have such gaps too, so this takes more evidence.
	if narrow := rowsUnder(lines, narrowGap, smallestTable); len(narrow) >= smallestTable {
		if slices.ContainsFunc(narrow, hasFigureAfterGap) {
			return narrow, true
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
func rowsUnder(lines []pdfLine, gap float32, fewestColumns int) (rows [][]string) {
	const maxWrapped = 3 // lines in a row with one cell, as when its words wrap
	header := headerOf(lines, gap)
	if len(header) < fewestColumns {
		return nil
	}
	end := 0
	for _, line := range lines {
		cells := splitAtColumns(line.cells(gap), header)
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
func headerOf(lines []pdfLine, gap float32) (header []box) {
	for _, cell := range lines[0].cells(gap) {
		header = append(header, cell.extent())
	}
	if len(lines) < smallestTable || len(header) < 2 {
		return header
	}
	isRightOf := func(b box) bool { return !slices.ContainsFunc(header, func(h box) bool { return h.Left < b.Right }) }
	if next := lines[1].cells(gap); len(next) > 1 && isRightOf(next[0].extent()) {
		return append([]box{next[0].extent()}, header...)
	}
	return header
}

// splitAtColumns splits cells that stand too close together, wherever a word starts just as a column does.
func splitAtColumns(cells []pdfLine, header []box) (split []pdfLine) {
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

// inRows puts a table of figures that was not drawn row by row into that order, at the place of its first line.
// All else keeps the order of drawing, which is that of reading for text in several columns.
func inRows(lines []pdfLine) []pdfLine {
	places := make([][]pdfLine, len(lines))
	for i, line := range lines {
		places[i] = []pdfLine{line}
	}
	seen, sources := asSeen(lines)
	for at := 0; at < len(seen); {
		rows := rowsUnder(seen[at:], cellGap, 2)
		end := at + len(rows)
		drawn := slices.Concat(sources[at:end]...)
		if len(rows) < smallestTable || !isOfFigures(rows) || !isInPieces(seen[at:end], lines, drawn) {
			at++
			continue
		}
		for _, i := range drawn {
			places[i] = nil
		}
		places[slices.Min(drawn)] = seen[at:end]
		at = end
	}
	return slices.Concat(places...)
}

// isInPieces reports whether a table was drawn cell by cell, from the lines with the given indexes. If it was drawn row
// by row, what stands beside it, such as a caption or a chart's axis, is no part of it. And where cells wrap, the
// order of drawing is what keeps their words together.
func isInPieces(rows, lines []pdfLine, drawn []int) bool {
	const rowsPerWrapped = 4
	whole, wrapped := 0, 0
	for _, i := range drawn {
		if len(lines[i].cells(cellGap)) >= smallestTable {
			whole++
		}
	}
	for _, row := range rows {
		if len(row.cells(cellGap)) == 1 {
			wrapped++
		}
	}
	return whole <= 1 && wrapped*rowsPerWrapped <= len(rows) // a header may be whole
}

// asSeen joins the lines that stand at one height, and returns them from the top, each with the indexes of its parts.
func asSeen(lines []pdfLine) (seen []pdfLine, sources [][]int) {
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		first, second := lines[a][0], lines[b][0]
		return cmp.Or(cmp.Compare(first.direction, second.direction), cmp.Compare(second.first.Top, first.first.Top))
	})
	for _, i := range order {
		if last := len(sources) - 1; last >= 0 && lines[i][0].isLevelWith(lines[sources[last][0]][0]) {
			sources[last] = append(sources[last], i)
		} else {
			sources = append(sources, []int{i})
		}
	}
	for _, parts := range sources {
		var cells []pdfLine
		for _, i := range parts {
			cells = append(cells, lines[i].cells(cellGap)...)
		}
		if len(parts) > 1 || !strings.ContainsFunc(lines[parts[0]].String(), isRightToLeft) {
			slices.SortStableFunc(cells, func(a, b pdfLine) int { return cmp.Compare(a.extent().Left, b.extent().Left) })
		}
		seen = append(seen, slices.Concat(cells...))
	}
	return seen, sources
}

// isOfFigures reports whether a table has a column of figures, and none of running text.
func isOfFigures(rows [][]string) (hasFigures bool) {
	for column := range rows[0] {
		var filled, figures, long int
		for _, row := range rows[1:] {
			switch cell := row[column]; {
			case cell == "":
				continue
			case figure.MatchString(cell):
				figures++
			case strings.Count(cell, " ") >= longestLabel:
				long++
			}
			filled++
		}
		if 2*long > filled {
			return false
		}
		hasFigures = hasFigures || 2*figures > filled
	}
	return hasFigures
}
