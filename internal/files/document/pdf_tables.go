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
	isOneRow := len(rows) == 2 && len(wide[0]) == len(rows[0]) && !wide[0].hasAmount() && wide[1].hasAmount()
	if len(rows) >= smallestTable || isOneRow {
		return rows, slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, "") })
	}
	// Running text may have such gaps too, so this takes more evidence.
	if tight := rowsUnder(narrow, smallestTable); len(tight) >= smallestTable {
		if isAllHeaded(tight) && slices.ContainsFunc(tight, hasFigureAfterGap) {
			return tight, true
		}
	}
	return rows, false
}

func isAllHeaded(rows [][]string) bool { return !slices.Contains(rows[0][1:], "") }

func hasFigureAfterGap(row []string) bool {
	for i := 2; i < len(row); i++ {
		if row[0] != "" && row[i-1] == "" && figure.MatchString(row[i]) {
			return true
		}
	}
	return false
}

// rowsUnder takes the first line for a table's top, and returns it with the lines that keep to its columns.
func rowsUnder(lines []splitLine, fewestColumns int) [][]string {
	if len(lines[0]) < 2 {
		return nil
	}
	header := headerIn(lines)
	all, end := stackUp(lines, header)
	if all = all.withFiguresAsHeadings(header).columns(); !all.isTable(header, fewestColumns) {
		return nil
	}
	for i, line := range lines[:header] { // these name groups of columns, and so settle none
		row := cellsOf(line, i, true)
		if !all.fit(row) {
			return nil
		}
		all = all.with(row)
	}
	return all.rows(end)
}

// headerIn returns the index of the line that names each column. One with fewer cells may stand above it.
func headerIn(lines []splitLine) int {
	if len(lines) < smallestTable || lines[1].hasAmount() || !lines[1].follows(lines[0]) {
		return 0
	}
	more := len(lines[1]) - len(lines[0])
	if more > 1 || more >= 0 && lines[2].hasAmount() { // a row of words has one more than a header with no corner
		return 1
	}
	return 0
}

// stackUp gathers the cells of the lines from a header on, and returns where they cease to stack up.
func stackUp(lines []splitLine, header int) (table stacks, end int) {
	const (
		maxLone   = 12 // lines in a row with one cell, as when its words wrap or the others are empty
		maxAcross = 3  // the same, if one runs over other columns as a paragraph would
	)
	var headings splitLine // a table that goes on from another page has none
	if !lines[header].hasAmount() {
		headings = lines[header]
	}
	all := stacks{}.with(cellsOf(lines[header], header, headings != nil))
	table, end = all, header+1
	isInterrupted, anyAmount := false, false
	for i := end; i < len(lines) && i <= end+maxLone && lines[i].follows(lines[i-1]); i++ {
		row := cellsOf(splitAtColumns(lines[i], headings), i, false)
		if !all.fit(row) {
			row, isInterrupted = all.clipped(row), true
		}
		isRow, hasAmount := len(row) > 1, lines[i].hasAmount()
		isNextHeader := isRow && !hasAmount && (isInterrupted || anyAmount && all.isWidenedBy(row))
		isOtherText := isInterrupted && i > end+maxAcross || !isRow && !hasAmount && all.isWidenedBy(row)
		if !all.fit(row) || isNextHeader || isOtherText {
			break
		}
		if all = all.with(row); isRow {
			table, end, isInterrupted = all, i+1, false
		}
		anyAmount = anyAmount || hasAmount
	}
	return table, end
}

func cellsOf(line splitLine, row int, isHeading bool) (cells []stackedCell) {
	for _, cell := range line {
		cells = append(cells, stackedCell{words: cell, text: cell.String(), extent: cell.extent(), row: row,
			isHeading: isHeading})
	}
	return cells
}

// follows reports whether two lines are near enough for one table. A page's footer may be drawn just before it.
func (l splitLine) follows(before splitLine) bool {
	const farthest = 8 // lines
	a, b := before.extent(), l.extent()
	return max(a.Bottom-b.Top, b.Bottom-a.Top) <= farthest*max(heightOf(a), heightOf(b))
}

func (l splitLine) hasAmount() bool {
	return slices.ContainsFunc(l, func(cell pdfLine) bool { return isAmount(cell.String()) })
}

// isAmount is false of a year, which may head a column.
func isAmount(text string) bool { return bareFigure.MatchString(text) && !year.MatchString(text) }

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// splitAtColumns splits cells that stand too close together, wherever a word starts just as a column does.
func splitAtColumns(cells splitLine, header splitLine) (split []pdfLine) {
	if len(cells) == 1 && !isAmount(cells[0][len(cells[0])-1].text) {
		return cells // a title, of which some word may well start there
	}
	for _, cell := range cells {
		start := 0
		for i := 1; i < len(cell); i++ {
			word := cell[i].extent()
			startsWith := func(heading pdfLine) bool {
				column := heading.extent()
				return max(column.Left-word.Left, word.Left-column.Left) < alignedWithin*heightOf(word)
			}
			if cell[i-1].extent().Right <= word.Left && slices.ContainsFunc(header, startsWith) {
				split, start = append(split, cell[start:i]), i
			}
		}
		split = append(split, cell[start:])
	}
	return split
}
