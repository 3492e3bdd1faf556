package document

import (
	"bytes"
	"strings"

	"github.com/xuri/excelize/v2"
)

// mostFormulaRows is the size of sheet up to which formulas are looked up. That loads the whole sheet at once.
const mostFormulaRows = 5000

func readExcel(content []byte) (string, error) {
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		UnzipSizeLimit:    MaxUnpacked,
		UnzipXMLSizeLimit: MaxUnpacked,  // so that nothing goes to temporary files, which a killed reader would leave
		ShortDatePattern:  "yyyy-mm-dd", // Excel shows these in the order of its user's country
	})
	if err != nil {
		return "", errDamaged
	}
	var text strings.Builder
	for _, sheet := range book.GetSheetList() {
		rows, err := book.GetRows(sheet)
		if err != nil {
			return "", errDamaged
		}
		if len(rows) <= mostFormulaRows {
			showFormulas(book, sheet, rows)
		}
		if visible, _ := book.GetSheetVisible(sheet); !visible { // its name came from the book
			sheet += " (hidden)"
		}
		text.WriteString(aside("Sheet", sheet) + "\n" + table(rows))
	}
	return text.String(), nil
}

// showFormulas puts its formula into each cell that has no result, as in a file that a script wrote.
func showFormulas(book *excelize.File, sheet string, rows [][]string) {
	for y, row := range rows {
		for x, value := range row {
			if value != "" {
				continue
			}
			cell, _ := excelize.CoordinatesToCellName(x+1, y+1) // the book has such a cell
			formula, _ := book.GetCellFormula(sheet, cell)
			kind, _ := book.GetCellType(sheet, cell)
			if resultIsEmptyText := kind == excelize.CellTypeFormula; formula != "" && !resultIsEmptyText {
				row[x] = "=" + formula
			}
		}
	}
}
