package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A column of which most cells are longer is running text.
const (
	longestLabel = 6  // words
	widestLabel  = 40 // characters
)

// inRows puts a table of figures that was not drawn row by row into that order, at the place of its first line.
// All else keeps the order of drawing, which is that of reading for text in several columns.
func inRows(lines []pdfLine) []pdfLine {
	places := make([][]pdfLine, len(lines))
	for i, line := range lines {
		places[i] = []pdfLine{line}
	}
	split := splitLines(lines, cellGap)
	seen, sources := asSeen(split, scalesIn(lines))
	seenSplit := splitLines(seen, cellGap)
	for at := 0; at < len(seen); {
		rows := rowsUnder(seenSplit[at:], 2)
		end := at + len(rows)
		drawn := slices.Concat(sources[at:end]...)
		if len(rows) < smallestTable || !isOfFigures(rows) || !isInPieces(seenSplit[at:end], split, drawn) {
			end = at + tornRows(sources[at:], split)
			drawn = slices.Concat(sources[at:end]...)
		}
		if end == at {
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

// tornRows counts the rows, from the first, of a table that keeps to no header but is known by its loose figures: most
// of its rows have some that were drawn apart from the rest. Each row is given by the indexes of its lines.
func tornRows(rows [][]int, lines []splitLine) (count int) {
	const mostBetween = 2 // rows that are whole, or the wrapped part of a cell
	torn := 0
	for i, parts := range rows {
		has := func(kind func(splitLine) bool) bool {
			return slices.ContainsFunc(parts, func(part int) bool { return kind(lines[part]) })
		}
		if has(splitLine.isRunningText) || len(parts) == 1 && (i == 0 || i >= count+mostBetween) {
			break
		}
		if len(parts) > 1 && has(splitLine.isFigures) {
			torn, count = torn+1, i+1
		} else if i > count+mostBetween || i > 0 && torn == 0 { // a header may come first
			break
		}
	}
	if torn < smallestTable || 2*torn <= count {
		return 0
	}
	return count
}

func (l splitLine) isFigures() bool {
	return !slices.ContainsFunc(l, func(cell pdfLine) bool { return !bareFigure.MatchString(cell.String()) })
}

// bareFigure has no letters, by which it could be a word such as "A4".
var bareFigure = regexp.MustCompile(`^\PL*\d\PL*$`)

func (l splitLine) isRunningText() bool { return len(l) == 1 && len(l[0]) > longestLabel+1 }

// isInPieces reports whether a table was drawn in pieces, from the lines with the given indexes. If it was drawn row by
// row, what stands beside it, such as a caption, is no part of it. And where cells wrap, the order of drawing is what
// keeps their words together.
func isInPieces(rows, lines []splitLine, drawn []int) bool {
	const rowsPerWrapped = 4
	whole, wrapped := 0, 0
	var widest box
	for _, i := range drawn {
		if len(lines[i]) >= smallestTable {
			whole++
			widest = wider(widest, lines[i].extent())
		}
	}
	for _, row := range rows {
		if len(row) == 1 {
			wrapped++
		}
	}
	isBeside := func(cell pdfLine) bool { return sharedWidth(cell.extent(), widest) < 0 }
	hasLooseCells := len(drawn) > len(rows) && !slices.ContainsFunc(slices.Concat(rows...), isBeside)
	return (whole <= 1 || hasLooseCells) && wrapped*rowsPerWrapped <= len(rows) // a header may be whole
}

func (l splitLine) extent() box { return around(l[0].extent(), l[len(l)-1].extent()) }

func wider(a, b box) box {
	if a.Right-a.Left > b.Right-b.Left {
		return a
	}
	return b
}

// asSeen joins the lines that stand at one height, and returns them from the top, each with the indexes of its parts.
// It leaves out those that stand aside.
func asSeen(lines []splitLine, aside map[int]bool) (seen []pdfLine, sources [][]int) {
	var order []int
	for i := range lines {
		if !aside[i] {
			order = append(order, i)
		}
	}
	start := func(i int) pdfWord { return lines[i][0][0] }
	slices.SortStableFunc(order, func(a, b int) int {
		first, second := start(a), start(b)
		return cmp.Or(cmp.Compare(first.direction, second.direction), cmp.Compare(second.first.Top, first.first.Top))
	})
	for _, i := range order {
		if last := len(sources) - 1; last >= 0 && start(i).isLevelWith(start(sources[last][0])) {
			sources[last] = append(sources[last], i)
		} else {
			sources = append(sources, []int{i})
		}
	}
	for _, parts := range sources {
		var cells []pdfLine
		for _, i := range parts {
			cells = append(cells, lines[i]...)
		}
		if len(parts) > 1 || !strings.ContainsFunc(slices.Concat(cells...).String(), isRightToLeft) {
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
			case strings.Count(cell, " ") >= longestLabel, utf8.RuneCountInString(cell) > widestLabel:
				long++
			}
			filled++
		}
		if 2*long > filled {
			return false
		}
		hasFigures = hasFigures || 2*figures > filled && (figures > 1 || rows[0][column] != "")
	}
	return hasFigures
}
