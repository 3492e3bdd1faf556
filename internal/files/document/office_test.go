package document_test

import (
	"errors"
	"testing"

	"github.com/xuri/excelize/v2"

	"precis/internal/lab"
)

const orderTable = `
| Item | In | Out |
| --- | --- | --- |
| Bolts | 12 |  |
| Rope \| tarred |  | 340 |
| Total |  | 352 |

満潮は六時四十分です。 Запасной ключ.
`

func TestADocumentReadsTheSameInEitherFormat(t *testing.T) {
	const order = `# Harbour order
Deck: 10^(2) m, due ~~Monday~~ Friday.
1. Count the stock
2. Send the order
- Mind the tide
` + orderTable
	const stock = `[Sheet: Stock]

| Item | Due | In | Out | Share |
| --- | --- | --- | --- | --- |
| Bolts | 2026-03-04 | 12 |  | 25% |
| Rope |  |  | 340 |  |
| Total |  |  | 352 |  |

[Sheet: Notes]

| Ask at the quay |
| --- |
`
	const talk = "[Slide 1]\nTides\n[Notes: Speak slowly]\n\n" +
		"[Slide 2]\nStock\n\n| Item | In |\n| --- | --- |\n| Bolts | 12 |\n"
	for name, want := range map[string]string{
		"order.docx": order, "order.odt": order,
		"stock.xlsx": stock, "stock.ods": stock,
		"talk.pptx": talk, "talk.odp": talk,
	} {
		lab.Equal(t, name, read(t, sample(t, name)), want)
	}
}

func TestAFormulaWithNoResultIsShown(t *testing.T) {
	lab.Contains(t, read(t, sample(t, "uncomputed.xlsx")), "| Total |  |  | =C2+D4 |")
}

func TestASheetKeepsWhatStandsAroundItsFigures(t *testing.T) {
	const name, eastAsianDate = "Sheet1", 31
	book := excelize.NewFile()
	lab.OK(t, errors.Join(
		book.SetSheetRow(name, "A1", &[]any{500, 46085}),
		book.SetCellValue(name, "A2", "Old"),
		book.SetRowVisible(name, 2, false),
		book.SetCellStyle(name, "A1", "A1", lab.Must(book.NewStyle(&excelize.Style{Font: &excelize.Font{Strike: true}}))(t)),
		book.SetCellStyle(name, "B1", "B1", lab.Must(book.NewStyle(&excelize.Style{NumFmt: eastAsianDate}))(t)),
		book.AddComment(name, excelize.Comment{Cell: "A1", Text: "Waived"}),
		book.AddShape(name, &excelize.Shape{Cell: "D1", Type: "rect", Paragraph: []excelize.RichTextRun{{Text: "In tons"}}}),
	))
	lab.Contains(t, read(t, lab.Must(book.WriteToBuffer())(t).Bytes()),
		"| ~~500~~ | 2026-03-04 |", "Old (hidden)", "[comment on A1: Waived]", "In tons")
}

func TestTheEmptyRestOfASheetCostsNothing(t *testing.T) {
	rows := `<table-row><table-cell number-columns-repeated="2"><p>7</p></table-cell>
			<table-cell number-columns-repeated="16382"/></table-row>
		<table-row number-rows-repeated="1048575"><table-cell number-columns-repeated="16384"/></table-row>`
	lab.Equal(t, "the sheet", read(t, spreadsheet(t, rows)), "[Sheet: S]\n\n| 7 | 7 |\n| --- | --- |\n")
}

func wordFile(t *testing.T, body string) []byte {
	return zipped(t,
		"_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="/word/main.xml"/></R>`,
		"word/main.xml", "<document><body>"+body+"</body></document>",
		"word/_rels/main.xml.rels", `<R>
			<Relationship Type="x/numbering" Target="numbering.xml"/>
			<Relationship Type="x/footnotes" Target="notes.xml"/>
			<Relationship Id="c" Type="x/chart" Target="chart.xml"/>
			<Relationship Id="d" Type="x/diagramData" Target="diagram.xml"/>
			<Relationship Id="h" Type="x/hyperlink" Target="https://example.org/" TargetMode="External"/></R>`,
		"word/notes.xml", `<footnotes><footnote id="2"><p><r><t>At neaps.</t></r></p></footnote></footnotes>`,
		"word/chart.xml", `<space><ser><tx><v>Depth</v></tx>
			<cat><pt idx="0"><v>May</v></pt><pt idx="1"><v>June</v></pt></cat>
			<val><formatCode>0%</formatCode><pt idx="1"><v>0.04</v></pt></val></ser></space>`,
		"word/diagram.xml", `<dataModel><pt><t><p><r><t>Step 1</t></r></p></t></pt></dataModel>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="3"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="0"/></num></numbering>`)
}

func TestWordReadsAsItIsShown(t *testing.T) {
	item := func(level string) string {
		return `<p><pPr><numPr><ilvl val="` + level + `"/><numId val="1"/></numPr></pPr><r><t>x</t></r></p>`
	}
	deletedItem := func(kept string) string {
		return `<p><pPr><numPr><numId val="1"/></numPr><rPr><del/></rPr></pPr><r><t>` + kept + `</t></r></p>`
	}
	run := func(style, text string) string { return "<r><rPr>" + style + "</rPr><t>" + text + "</t></r>" }
	const raised = `<vertAlign val="superscript"/>`
	const box = `<txbxContent><p><r><t>Boxed</t></r></p></txbxContent>`
	for body, want := range map[string]string{
		item("0") + item("1") + item("1") + item("0") + item("1"): "III. x\n  III(a) x\n  III(b) x\nIV. x\n  IV(a) x",

		`<p><del><r><delText>200</delText></r></del><ins><r><t>250</t></r></ins></p>`: "250",

		`<p><r><t>Seen</t></r><r><rPr><vanish/></rPr><t>hidden</t></r><r><instrText>PAGE</instrText></r></p>`: "Seen",

		`<p><r><t>Low</t><footnoteReference id="2"/></r></p>`: "Low[footnote 1]",

		`<p><r><t>10</t></r><r><rPr><position val="8"/></rPr><t>6</t></r></p>`:  "10^(6)",
		`<p><r><t>10</t></r><r><rPr><position val="-1"/></rPr><t>6</t></r></p>`: "106",

		`<p><hyperlink id="h"><r><t>Tides</t></r></hyperlink></p>`: "[Tides](https://example.org/)",

		`<AlternateContent><Choice>` + box + `</Choice><Fallback>` + box + `</Fallback></AlternateContent>`: "Boxed",

		`<pic><nvPicPr><cNvPr descr="A buoy"/></nvPicPr></pic>`: "[Picture, not read: A buoy]",

		`<p><r><sym font="Symbol" char="F0A3"/><t>5</t><sym font="Symbol" char="F0DA"/></r></p>`: "≤5[Symbol, not read]",

		`<p><r><t>5 </t></r><r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r><r><t>g</t></r></p>`: "5 μg",

		`<p><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></p>`: "☑",

		`<p><ffData><ddList><result val="1"/><listEntry val="Yes"/><listEntry val="No"/></ddList></ffData></p>`: "No",

		`<p><r><t>See 2</t></r><relIds dm="d"/></p>`: "See 2\nStep 1",

		`<chart id="c"/>`: "[Chart]\n\n|  | May | June |\n| --- | --- | --- |\n| Depth |  | 4% |",

		`<p><r><t>101</t></r><r><rPr><vertAlign val="subscript"/></rPr><t>2</t></r></p>`: "101_(2)",

		`<p><r><t>10</t></r>` + run("<strike/>"+raised, "1") + run("<strike/>"+raised, "2") + `</p>`: "10~~^(12)~~",

		item("0") + deletedItem("") + deletedItem("Joined ") + item("0"): "III. x\nIV. Joined x",
	} {
		lab.Equal(t, body, read(t, wordFile(t, body)), want+"\n\n[footnote 1: At neaps.]\n")
	}
}

func TestASlidesCommentsAreRead(t *testing.T) {
	body := func(text string) string { return "<txBody><p><r><t>" + text + "</t></r></p></txBody>" }
	talk := zipped(t, "_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="talk.xml"/></R>`,
		"talk.xml", `<presentation><sldId r:id="s"/></presentation>`, "slide.xml", "<sld/>",
		"_rels/talk.xml.rels", `<R><Relationship Id="s" Target="slide.xml"/></R>`,
		"_rels/slide.xml.rels", `<R><Relationship Type="x/comments" Target="comments.xml"/></R>`,
		"comments.xml", "<cmLst><cm><text>Was 12</text></cm><cm><replyLst><reply>"+body("No, 8")+"</reply></replyLst>"+
			body("Is it 7?")+"</cm></cmLst>")
	lab.Equal(t, "the slide", read(t, talk), "[Slide 1]\n[comment: Was 12]\n[comment: Is it 7?\nNo, 8]\n")
}
