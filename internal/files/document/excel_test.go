package document_test

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"precis/internal/lab"
)

// workbook returns an Excel file with one sheet, in which style 1 and those after it have the given formats.
func workbook(t testing.TB, settings, sheet string, formats ...string) []byte {
	var codes, styles strings.Builder
	for i, format := range formats {
		fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, 200+i, html.EscapeString(format))
		fmt.Fprintf(&styles, `<xf numFmtId="%d"/>`, 200+i)
	}
	return zipped(t,
		"_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="book.xml"/></R>`,
		"book.xml", `<workbook xmlns:r="r">`+settings+`<sheet name="S" r:id="s"/></workbook>`,
		"_rels/book.xml.rels", `<R><Relationship Id="s" Type="x/worksheet" Target="sheet.xml"/>
			<Relationship Type="x/styles" Target="styles.xml"/></R>`,
		"styles.xml", "<s><numFmts>"+codes.String()+"</numFmts><cellXfs><xf/>"+styles.String()+"</cellXfs></s>",
		"Sheet.XML", "<worksheet>"+sheet+"</worksheet>") // a part's name has no case
}

type formatCase struct{ format, value, want string }

func checkFormats(t *testing.T, settings string, cases []formatCase) {
	t.Helper()
	var sheet strings.Builder
	var formats []string
	for i, c := range cases {
		fmt.Fprintf(&sheet, `<row><c><v>%d</v></c><c s="%[1]d"><v>%s</v></c></row>`, i+1, c.value)
		formats = append(formats, c.format)
	}
	text := read(t, workbook(t, settings, sheet.String(), formats...))
	for i, c := range cases {
		_, after, _ := strings.Cut(text, fmt.Sprintf("\n| %d | ", i+1))
		got, _, _ := strings.Cut(after, " |")
		lab.Equal(t, c.value+" as "+c.format, got, c.want)
	}
}

func TestANumberIsShownRightOrAsItIs(t *testing.T) {
	const short = `[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`
	const accounts = `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`
	checkFormats(t, "", []formatCase{
		{`"$"#,##0.00;[Red]"$"#,##0.00`, "-500", "-$500.00"},
		{`0.0 "(m)";[Red]0.0 "(m)"`, "-2", "-2.0 (m)"},
		{`0.00;[Red]-0.00`, "-75", "-75.00"},
		{`0.00`, "-75", "-75.00"},
		{`0.00`, "1.005", "1.01"},
		{`#,##0`, "1140362.5", "1,140,363"},
		{`0.0%`, "0.1005", "10.1%"},
		{`yyyy-mm-dd`, "0", "0"},
		{`0.00`, "-0.001", "0.00"},
		{accounts, "-1234.5", "$(1,234.50)"},
		{accounts, "1234.5", "$1,234.50"},
		{accounts, "0", "$-"},
		{`0.00 "Dr";0.00 "Cr"`, "-3", "3.00 Cr [value: -3]"},
		{`"Yes";"Yes";"No"`, "0", "No"},
		{`"Yes";"Yes";"No"`, "1", "Yes"},
		{short, "1500", "1.5K"},
		{short, "2500000", "2.5M"},
		{short, "-12", "-12"},
		{`[=1]"on";[=0]"off"`, "7", "7"},
		{`[<0]0.0;0`, "-3", "-3.0"},
		{`0.0%`, "0.256", "25.6%"},
		{`"Rs. "#,##0`, "120000", "Rs. 120,000"},
		{`#,##0.00\ [$€-407]`, "1234.5", "1,234.50 €"},
		{`000-0000`, "5551234", "555-1234"},
		{`00000`, "501", "00501"},
		{`0.00E+00`, "12345", "12345"},
		{`# ?/?`, "1.5", "1.5"},
		{`;;;`, "42", "42 (hidden)"},
		{`0;-0;`, "0", "0"},
		{`@`, "42", "42"},
		{`General`, "4006381333931", "4006381333931"},
		{`General" kg"`, "2.5", "2.5 kg"},
		{`General`, "0.30000000000000004", "0.3"},
		{`yyyy-mm-dd`, "46085", "2026-03-04"},
		{`yyyy-mm-dd`, "-5", "-5"},
		{`[h]:mm`, "1.5", "36:00"},
	})
	checkFormats(t, `<workbookPr date1904="1"/>`, []formatCase{
		{`yyyy-mm-dd`, "44623", "2026-03-04"},
		{`[h]:mm`, "1.5", "36:00"},
		{`[h]:mm`, "-0.25", "-6:00"},
	})
}

func TestNoCellIsLostOrJoined(t *testing.T) {
	const sheet = `<cols><col min="3" max="4" hidden="1"/></cols><sheetData>
		<row><c t="inlineStr"><is><r><rPr><strike/></rPr><t>99</t></r><r><t> 55</t></r><rPh><t>9</t></rPh></is></c>
			<c><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c><c><v>7</v></c></row>
		<row r="x"><c r="A2" s=""><v>201</v></c><c r="C2" s="99" t="b"><v>1</v></c></row>
		<row><c t="s"><v>5</v></c><c t="e"><v>#DIV/0!</v></c><c t="new"><v>3</v></c></row></sheetData>`
	lab.Equal(t, "the sheet", read(t, workbook(t, "", sheet)), `[Sheet: S]

| ~~99~~ 55 | 10^(6) | 7 (hidden column) |
| --- | --- | --- |
| 201 |  | TRUE |
| [Cell, not read] | #DIV/0! | [Cell, not read] |
`)
	long := strings.Repeat("<row><c><v>1</v></c></row>", 6000) + `<row hidden="1"><c r="B1"><v>2</v></c></row>`
	lab.Contains(t, read(t, workbook(t, "", long)), "|  | 2 (hidden) |")
	red := `<table-row><table-cell value="-500"><p>$500.00</p></table-cell></table-row>`
	lab.Contains(t, read(t, spreadsheet(t, red)), "| -$500.00 |")
}

func BenchmarkExcel(b *testing.B) {
	row := "<row>" + strings.Repeat(`<c s="1"><v>1234.5</v></c><c><v>7</v></c>`, 5) + "</row>"
	content := workbook(b, "", "<sheetData>"+strings.Repeat(row, 50_000)+"</sheetData>", "#,##0.00")
	for b.Loop() {
		read(b, content)
	}
}

func TestAFormulaThatWasFilledInIsWrittenForItsOwnCell(t *testing.T) {
	for first, want := range map[string]string{
		`A1*$B$1+$A1+A$1`:           `B3*$B$1+$A3+B$1`,
		`SUM(A1:B2,A1:$B$2,A1:B$2)`: `SUM(B3:C4,B3:$B$2,B3:C$2)`,
		`SUM(A:B,$A:A,1:2)*12.5`:    `SUM(B:C,$A:B,3:4)*12.5`,
		`LOG10(A1)+TAX+Tax_A1+1E3`:  `LOG10(B3)+TAX+Tax_A1+1E3`,
		`Q1!A1+'Q1 A2'!A1+Q1:Q4!A1`: `Q1!B3+'Q1 A2'!B3+Q1:Q4!B3`,
		`IF(T1[Q1],"A1",A1:IF(A1))`: `IF(T1[Q1],"A1",B3:IF(B3))`,
	} {
		sheet := `<row r="4"><c r="C4"><f t="shared" si="0">` + first + `</f><v>1</v></c></row>
			<row r="6"><c r="D6"><f t="shared" si="0"/></c></row>`
		lab.Contains(t, read(t, workbook(t, "", sheet)), "|  | ="+want+" |")
	}
	const others = `<row><c t="str"><f>A2</f></c><c t="str"><f>""</f><v/></c><c><f t="shared" si="7"/></c></row>`
	lab.Contains(t, read(t, workbook(t, "", others)), "| =A2 | =[Formula, not read] |")
}

func TestWhatIsPrintedAroundASheetIsRead(t *testing.T) {
	const margins = `<headerFooter><oddHeader>&L&"Arial,Bold"&12 2026 R&&D&RIn 1,000s</oddHeader>
		<oddFooter>&CPage &P of &N</oddFooter></headerFooter>`
	text := read(t, workbook(t, "", strings.ReplaceAll(margins, "&", "&amp;")))
	lab.Equal(t, "the sheet", text, "[Sheet: S]\n\n[Page header: 2026 R&D In 1,000s]\n")
}
