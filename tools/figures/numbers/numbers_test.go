package numbers_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/tools/figures/numbers"
)

// change is one that is made to a right reading, and what the check must say of it.
type change struct{ old, new, want string }

func checkChanges(t *testing.T, reference numbers.Reference, right string, changes []change) {
	t.Helper()
	for _, c := range append(changes, change{}) {
		lab.Contains(t, right, c.old)
		got := ""
		if faults := reference.Check(strings.Replace(right, c.old, c.new, 1)).Faults; faults != nil {
			got = map[bool]string{true: "moved ", false: "lost "}[faults[0].IsMoved] + faults[0].Number
		}
		lab.Equal(t, c.old+" as "+c.new, got, c.want)
	}
}

func flat(t *testing.T, styles, body, lines string) numbers.Reference {
	file := "<document><styles>" + styles + "</styles><body>" + body + "</body></document>"
	return lab.Must(numbers.FromLibreOffice([]byte(file), lines))(t)
}

func TestACellMustKeepItsValueItsRowAndItsColumn(t *testing.T) {
	row := func(cells ...string) string { return "<table-row>" + strings.Join(cells, "") + "</table-row>" }
	cell := func(stored, shown string) string {
		return fmt.Sprintf("<table-cell %s><p>%s</p></table-cell>", stored, shown)
	}
	none := cell("", "")
	sheet := row(cell("", "Item"), none, cell("", "In"), cell("", "Out")) +
		row(cell("", "Bolts"), none, cell(`value="12"`, "12"), cell(`value="-1340.5"`, "(1,340.50)")) +
		row(cell("", "Rope"), none, none, cell(`value="-7"`, "7")) +
		row(cell("", "Due"), none, cell(`date-value="2026-03-04"`, "3/4/2026"))
	const bolts, rope = "| Bolts | 12 | (1,340.50) |\n", "| Rope |  | -7 |\n"
	const right = "[Sheet: S]\n\n| Item | In | Out |\n| --- | --- | --- |\n" + bolts + rope + "| Due | 2026-03-04 |  |\n"
	checkChanges(t, flat(t, "", "<spreadsheet><table>"+sheet+"</table></spreadsheet>", ""), right, []change{
		{"12 | (1,340.50)", "(1,340.50) | 12", "moved 12"},
		{"|  | -7 |", "| -7 |  |", "lost 7"},
		{bolts + rope, rope + bolts, "lost 7"},
		{"(1,340.50)", "1,340.50", "moved 1,340.50"},
		{"| -7", "| 7", "moved 7"},
		{"| 12", "| -12", "lost 12"},
		{"| 12", "| 1.2", "lost 12"},
		{"| 12", "| ", "lost 12"},
		{"2026-03-04", "2026-04-03", "lost 3"},
		{"[Sheet: S]", "[Sheet: R]\n[Sheet: S]", "lost 12"},
		{"(1,340.50)", "-1340.5", ""},
		{"(1,340.50)", "(1.340,50)", ""},
		{"| 12", "| [Cell, not read]", ""},
	})
}

func TestANumberMustKeepItsNeighbours(t *testing.T) {
	const raised = `<style name="up"><text-properties text-position="super"/></style>`
	const text = `<text><list><list-item><p>Pay -40 for 10<span style-name="up">2</span> bolts</p></list-item></list>
		<p>and 15 for rope</p><frame><object><document><body><chart><table-cell value="0.25"/></chart></body></document>
		</object></frame></text>`
	const right = "3. Pay -40 for 10^(2) bolts\nand 15 for rope\n[Chart]\n| 25% |\n"
	checkChanges(t, flat(t, raised, text, "  3. Pay -40 for 102 bolts\nand 15 for rope"), right, []change{
		{"3.", "1.", "lost 3"},
		{"-40", "40", "lost -40"},
		{"10^(2)", "102", "lost 10"},
		{"and 15 for rope", "and for rope 15", "moved 15"},
		{"25%", "52%", "lost 0.25"},
		{"[Chart]\n| 25% |", "[Chart, not read]", ""},
	})
}

func TestAFigureMustKeepItsPageAndItsRow(t *testing.T) {
	reference := numbers.FromPoppler("Bolts    12    -3\nRope     40     8\n\fPage two has 9 words\n\f")
	checkChanges(t, reference, "[Page 1]\nBolts 12 -3\nRope 40 8\n[Page 2]\nPage two has 9 words\n", []change{
		{"12 -3\nRope 40", "40 -3\nRope 12", "moved 12"},
		{"-3", "3", "moved 12"},
		{"40 8", "408", "lost 40"},
		{"[Page 2]\n", "", "lost 9"},
		{"[Page 2]\nPage two has 9 words", "[Page 2 is a picture, and was not read]", ""},
	})
}
