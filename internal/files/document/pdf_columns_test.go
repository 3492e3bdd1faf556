package document_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/lab"
)

const (
	columnWidth = 100
	rowHeight   = 15
)

// sheet draws rows of cells that are parted by "|", as a spreadsheet does: words at the left of their cell, and figures
// at the right. So are the first row's at the left, which are headings.
func sheet(rows ...string) (drawing string) {
	const digitWidth, padding = 6.672, 2
	for i, cells := range rows {
		for j, cell := range strings.Split(cells, "|") {
			x := 20 + columnWidth*j + padding
			if i > 0 && strings.Trim(cell, "0123456789") == "" {
				x += columnWidth - 2*padding
				drawing += fmt.Sprintf("BT /F 12 Tf %f %d Td (%s) Tj ET\n",
					float64(x)-digitWidth*float64(len(cell)), 700-rowHeight*i, cell)
			} else {
				drawing += lab.Line(x, 700-rowHeight*i, cell)
			}
		}
	}
	return drawing
}

// cellsOnPage returns a page's text with the rows of its tables as sheet takes them.
func cellsOnPage(t *testing.T, drawing string) string {
	t.Helper()
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(read(t, lab.PDF(drawing)), "[Page 1]\n")) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "| ---") {
			line = strings.TrimSuffix(strings.TrimPrefix(line, "| "), " |")
			lines = append(lines, strings.ReplaceAll(line, " | ", "|"))
		}
	}
	return strings.Join(lines, "\n")
}

func TestFiguresAtTheRightStayUnderHeadingsAtTheLeft(t *testing.T) {
	for name, rows := range map[string][]string{
		"a ledger":            {"Item|Debit|Credit|Balance", "Opening|||1000", "Rent|800||200", "Sale||1500|1700"},
		"single digits":       {"Pupil|Test 1|Test 2|Test 3", "Ann|7||9", "Bob||8|", "Cy|5|6|"},
		"an empty column":     {"Item|Out|In|Note", "Rent|800||", "Sale||15|", "Fee|5|1500|"},
		"one row":             {"Item|Debit|Credit|Balance", "Rent|800||200"},
		"words among figures": {"Item|Out|In", "Rent|800|", "Sale|none|15", "Fee|5|"},
		"text after a figure": {"Part|Qty|Code|Price", "Bolt|12|ab|", "Nut|300|cd|125", "Pin||ef|2"},
		"groups of headings":  {"|2025||2026|", "Item|Plan|Actual|Plan|Actual", "Rent|100||120|", "Gas||55||66"},
		"rates as headings":   {"Item|10%|20%", "Rent|8|", "Sale||15", "Fee|50|"},
		"a title across":      {"Item|Out|In", "Rent|8|", "What came in after the books were closed||", "Sale||15"},
		"many empty rows":     {"Pupil|May|June", "Ann||", "Bob||", "Cy||", "Di||", "Ed||", "Fay|7|", "Gil||8"},
	} {
		lab.Equal(t, name, cellsOnPage(t, sheet(rows...)), strings.Join(rows, "\n"))
	}
}

func TestOnlyRulesSettleAColumnThatTwoHeadingsCouldOwn(t *testing.T) {
	rows := []string{"Pupil|May|June", "Ann|7|", "Bob|8|"}
	lab.Equal(t, "without rules", cellsOnPage(t, sheet(rows...)), "Pupil|May|[heading in doubt]|June\nAnn||7|\nBob||8|")
	for name, rules := range map[string]string{
		"a line":  lab.Rule(220, 660, 220, 715),
		"a frame": "120 660 100 55 re S\n",
		"a bar":   "q 2 0 0 2 0 0 cm 110 330 0.3 28 re f Q\n",
	} {
		lab.Equal(t, name, cellsOnPage(t, rules+sheet(rows...)), strings.Join(rows, "\n"))
	}
}

func TestATableWithoutHeadingsKeepsItsColumnsApart(t *testing.T) {
	rows := []string{"Rent|800||200", "Sale||1500|1700", "Fee|5||1695"}
	lab.Equal(t, "the page", cellsOnPage(t, sheet(append([]string{""}, rows...)...)), strings.Join(rows, "\n"))
}

func TestAColumnWithoutAHeadingJoinsNoOther(t *testing.T) {
	drawing := row(700, "Item", "", "Sum") + row(680, "Rent", "", "3") + row(660, "Gas", "5", "4")
	lab.Equal(t, "the page", cellsOnPage(t, drawing), "Item||Sum\nRent||3\nGas|5|4")
}

func TestAnAccountantsCurrencySignStaysWithItsFigure(t *testing.T) {
	drawing := sheet("Item|Q1|Q2") +
		lab.Line(22, 685, "Sales") + lab.Line(126, 685, "$") + lab.Line(191, 685, "1200") +
		lab.Line(226, 685, "$") + lab.Line(298, 685, "900") +
		lab.Line(22, 670, "Tax") + lab.Line(226, 670, "$") + lab.Line(305, 670, "20")
	lab.Equal(t, "the page", cellsOnPage(t, drawing), "Item|Q1|Q2\nSales|$ 1200|$ 900\nTax||$ 20")
}

func TestAFooterThatIsDrawnFirstHeadsNoTable(t *testing.T) {
	drawing := row(20, "Budget", "Draft", "Page one") + sheet("Item|Out|In", "Rent|800|", "Sale||15")
	lab.Equal(t, "the page", cellsOnPage(t, drawing), "Budget Draft Page one\nItem|Out|In\nRent|800|\nSale||15")
}
