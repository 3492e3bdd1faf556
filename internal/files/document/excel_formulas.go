package document

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
)

// position is a cell's column and row, from 1.
type position struct{ column, row int }

// sharedFormulas are those of a sheet that were filled into other cells, by their index. Only the first cell has one's
// text.
type sharedFormulas map[string]sharedFormula

type sharedFormula struct {
	text  string
	first position
}

func (s sharedFormulas) learn(formula *etree.Element, at position) {
	if attribute(formula, "t") == "shared" && formula.Text() != "" {
		s[attribute(formula, "si")] = sharedFormula{formula.Text(), at}
	}
}

// written returns a cell's formula as a spreadsheet would show it.
func (s sharedFormulas) written(formula *etree.Element, at position) string {
	shared, isShared := s[attribute(formula, "si")]
	if formula.Text() != "" || !isShared {
		return "=" + cmp.Or(formula.Text(), unread("Formula", ""))
	}
	by := position{at.column - shared.first.column, at.row - shared.first.row}
	return "=" + formulaToken.ReplaceAllStringFunc(shared.text, by.moved)
}

var (
	// formulaToken matches a reference, and whole whatever could seem to hold one: a text, a column of a table, or the
	// name of a sheet, a function or a range.
	formulaToken = regexp.MustCompile(
		`"[^"]*"|'[^']*'|\[[^\]]*\]|[\pL\d_.\\$]+(?::[\pL\d_.$]+)?(?:[(!]|\[[^\]]*\])?`)
	cellReference = regexp.MustCompile(`^(\$?[A-Z]{1,3})?(\$?\d+)?$`)
)

// moved returns a token with its references moved by so many columns and rows, apart from what a $ holds in place.
func (by position) moved(token string) string {
	if strings.HasSuffix(token, "!") || strings.ContainsAny(token, `"'[`) {
		return token
	}
	ends := strings.Split(token, ":")
	for i, end := range ends {
		match := cellReference.FindStringSubmatch(end)
		if match == nil {
			continue
		}
		column, row := match[1], match[2]
		isCell := column != "" && row != ""
		if isCell || len(ends) == 2 && cellReference.MatchString(ends[1-i]) { // or it is a name, or a number
			ends[i] = movedColumn(column, by.column) + movedRow(row, by.row)
		}
	}
	return strings.Join(ends, ":")
}

const lostReference = "#REF!"

func movedColumn(name string, by int) string {
	column, err := excelize.ColumnNameToNumber(name)
	if err != nil { // there is none, or it has a $
		return name
	}
	moved, _ := excelize.ColumnNumberToName(column + by)
	return cmp.Or(moved, lostReference)
}

func movedRow(name string, by int) string {
	row, err := strconv.Atoi(name)
	switch {
	case err != nil:
		return name
	case row+by < 1:
		return lostReference
	}
	return strconv.Itoa(row + by)
}
