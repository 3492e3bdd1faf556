package document

import (
	"bytes"
	"strings"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
)

// maxStyledRows is the largest sheet in which each cell's formula and style are looked up, since that loads the whole
// sheet into memory.
const maxStyledRows = 5000

func (o *office) readExcel(name string, root *etree.Element, content []byte) (string, error) {
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		UnzipSizeLimit:    MaxUnpacked,
		UnzipXMLSizeLimit: MaxUnpacked, // so that nothing goes to temporary files, which a killed reader would leave
		// Excel shows some dates as its user's country writes them. Without a culture they would stay numbers.
		CultureInfo:      excelize.CultureNameEnUS,
		ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return "", errDamaged
	}
	parts := o.relations(name).byID()
	var text strings.Builder
	for _, listed := range within(root, "sheet") {
		s := sheet{book: book, name: attribute(listed, "name")}
		rows, err := s.rows()
		if err != nil {
			return "", errDamaged
		}
		title := s.name
		if state := attribute(listed, "state"); state != "" && state != "visible" {
			title += hiddenMark
		}
		text.WriteString("\n" + labelled("Sheet", title) + "\n" + table(rows) + s.comments())
		for _, drawing := range o.relations(parts[relationID(listed)]).ofKind("drawing") {
			text.WriteString(o.slide(drawing)) // its text boxes, charts and pictures are as a slide's
		}
	}
	return text.String(), nil
}

type sheet struct {
	book *excelize.File
	name string
}

func (s sheet) rows() ([][]string, error) {
	rows, err := s.book.GetRows(s.name)
	if len(rows) > maxStyledRows {
		return rows, err
	}
	for y, row := range rows {
		for x, value := range row {
			cell, _ := excelize.CoordinatesToCellName(x+1, y+1) // the book has such a cell
			row[x] = s.shown(cell, value)
		}
		if visible, _ := s.book.GetRowVisible(s.name, y+1); !visible && strings.Join(row, "") != "" {
			row[0] += hiddenMark
		}
	}
	return rows, err
}

// shown returns a cell's value, marked if it is struck through. A formula with no cached result, as scripts write them,
// is returned as the formula. If a lookup fails, the value is returned as it is.
func (s sheet) shown(cell, value string) string {
	if value == "" {
		formula, _ := s.book.GetCellFormula(s.name, cell)
		kind, _ := s.book.GetCellType(s.name, cell)
		if resultIsEmptyText := kind == excelize.CellTypeFormula; formula == "" || resultIsEmptyText {
			return ""
		}
		return "=" + formula
	}
	id, _ := s.book.GetCellStyle(s.name, cell)
	if style, err := s.book.GetStyle(id); err == nil && style.Font != nil && style.Font.Strike {
		return struckThrough(value)
	}
	return value
}

func (s sheet) comments() string {
	comments, err := s.book.GetComments(s.name)
	if err != nil {
		return unread("Comments", "") + "\n"
	}
	var text strings.Builder
	for _, comment := range comments {
		said := comment.Text
		for _, run := range comment.Paragraph {
			said += run.Text
		}
		text.WriteString(labelled("comment on "+comment.Cell, said) + "\n")
	}
	return text.String()
}
