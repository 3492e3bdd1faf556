package document

import "strings"

// cellText keeps a cell on its row's line, and in its own column.
var cellText = strings.NewReplacer("\n\n", "<br>", "\n", "<br>", "|", `\|`)

// table returns rows as a Markdown table that stands apart from the text around it. Rows and columns that are empty
// throughout are left out, since they would only cost tokens.
func table(rows [][]string) string {
	columns := usedColumns(rows)
	var text strings.Builder
	for _, row := range rows {
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		isFirst := text.Len() == 0
		for _, column := range columns {
			cell := ""
			if column < len(row) {
				cell = cellText.Replace(strings.TrimSpace(row[column]))
			}
			text.WriteString("| " + cell + " ")
		}
		text.WriteString("|\n")
		if isFirst {
			text.WriteString(strings.Repeat("| --- ", len(columns)) + "|\n")
		}
	}
	return "\n" + text.String() + "\n"
}

func usedColumns(rows [][]string) (columns []int) {
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(len(row)-len(used), 0))...)
		for column, cell := range row {
			used[column] = used[column] || strings.TrimSpace(cell) != ""
		}
	}
	for column, isUsed := range used {
		if isUsed {
			columns = append(columns, column)
		}
	}
	return columns
}
