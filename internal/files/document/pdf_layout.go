package document

import (
	"slices"
	"strings"
)

// Distances, as shares of the height of a line.
const (
	cellGap   = 0.9  // wider than any space between words
	touching  = 0.12 // narrower than any
	raisedBy  = 0.24 // the least that a raised character is
	smallType = 0.85 // the most that it is high
)

const smallestTable = 3 // rows, and columns

// pdfCell is words that stand close together in a line.
type pdfCell struct {
	text        string
	left, right float32
}

type pdfLine []pdfCell

// layOut returns a page's words as lines of text. A table's row is a line too, unless that would hide to which column
// a figure belongs.
func layOut(words []pdfWord) string {
	var text strings.Builder
	for lines := linesOf(words); len(lines) > 0; {
		rows := rowsUnder(lines)
		if hasEmptyCells(rows) {
			text.WriteString(table(rows))
			lines = lines[len(rows):]
			continue
		}
		count := max(len(rows), 1)
		for _, line := range lines[:count] {
			text.WriteString(line.String() + "\n")
		}
		lines = lines[count:]
	}
	return strings.TrimSpace(text.String())
}

func (l pdfLine) String() string {
	texts := make([]string, len(l))
	for i, cell := range l {
		texts[i] = cell.text
	}
	return strings.Join(texts, " ")
}

// linesOf groups words into lines. It ignores the line breaks that PDFium puts around a superscript.
func linesOf(words []pdfWord) (lines []pdfLine) {
	var cell strings.Builder
	for i, word := range words {
		var before pdfWord
		if i > 0 {
			before = words[i-1]
		}
		gap := word.first.Left - before.last.Right
		height := max(word.first.Top-word.first.Bottom, before.last.Top-before.last.Bottom)
		newLine := i == 0 || word.startsLine && !word.isBeside(before, height)
		if newLine {
			lines = append(lines, nil)
		}
		line := &lines[len(lines)-1]
		switch {
		case newLine, gap > cellGap*height:
			cell.Reset()
			*line = append(*line, pdfCell{left: word.first.Left})
		case isRaised(word.first, before.last) && gap < touching*height:
			word.text = superscript(word.text)
		case !word.startsLine, gap >= touching*height:
			cell.WriteByte(' ')
		}
		cell.WriteString(word.text)
		last := &(*line)[len(*line)-1]
		last.text = cell.String()
		last.right = word.last.Right
	}
	return lines
}

func (w pdfWord) isBeside(before pdfWord, height float32) bool {
	shared := min(w.first.Top, before.last.Top) - max(w.first.Bottom, before.last.Bottom)
	lower := min(w.first.Top-w.first.Bottom, before.last.Top-before.last.Bottom)
	return shared > lower/2 && w.first.Left > before.last.Right-touching*height
}

func isRaised(character, ordinary box) bool {
	height := ordinary.Top - ordinary.Bottom
	return character.Top-character.Bottom < smallType*height && character.Bottom > ordinary.Bottom+raisedBy*height
}

// rowsUnder takes the first line for a table's header, and returns it with the lines that keep to its columns.
func rowsUnder(lines []pdfLine) (rows [][]string) {
	const maxWrapped = 3 // lines in a row with one cell, as when its words wrap
	header := headerOf(lines)
	if len(header) < smallestTable {
		return nil
	}
	end := 0
	for _, line := range lines {
		row := line.under(header)
		if row == nil || len(rows) > end+maxWrapped {
			break
		}
		if rows = append(rows, row); len(line) > 1 {
			end = len(rows)
		}
	}
	return rows[:end]
}

// headerOf returns the first line, with an empty corner if the rows' own titles stand to the left of it.
func headerOf(lines []pdfLine) pdfLine {
	if len(lines) < smallestTable || len(lines[1]) < 2 || lines[1][0].right > lines[0][0].left {
		return lines[0]
	}
	title := lines[1][0]
	return append(pdfLine{{left: title.left, right: title.right}}, lines[0]...)
}

// under returns the line's cells by the header's columns, or nil if a cell spans two or two share one.
func (l pdfLine) under(header pdfLine) []string {
	row := make([]string, len(header))
	for _, cell := range l {
		nearest, overlaps := 0, 0
		for column, title := range header {
			if cell.overlap(title) > cell.overlap(header[nearest]) {
				nearest = column
			}
			if cell.overlap(title) > 0 {
				overlaps++
			}
		}
		if overlaps > 1 || row[nearest] != "" {
			return nil
		}
		row[nearest] = cell.text
	}
	return row
}

// overlap returns the width that two cells share, or the negative distance between them.
func (c pdfCell) overlap(other pdfCell) float32 {
	return min(c.right, other.right) - max(c.left, other.left)
}

func hasEmptyCells(rows [][]string) bool {
	return len(rows) >= smallestTable &&
		slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, "") })
}
