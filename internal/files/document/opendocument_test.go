package document_test

import (
	"testing"

	"precis/internal/lab"
)

const (
	openStyles = `<styles>
		<style name="up"><text-properties text-position="super 58%"/></style>
		<style name="heir" parent-style-name="up"/>
		<style name="unnumbered" list-style-name=""/>
		<list-style name="L"><list-level-style-number level="1" num-format="1" num-suffix="."/>
			<list-level-style-number level="2" num-format="1" start-value="5" display-levels="2"/></list-style>
		<outline-style><outline-level-style level="1" num-format="I"/>
			<outline-level-style level="2" num-format="1" display-levels="2"/></outline-style>
		<master-styles><master-page name="used"><footer><p>Form 7</p></footer><header-left><p>Page <page-number>1
			</page-number></p></header-left></master-page>
			<master-page name="sample"><header display="false"><p>Off</p></header></master-page></master-styles></styles>`
	openChart = `<content><body><chart><chart><title><p>Depth</p></title><axis><title><p>m</p></title></axis>
		<table><table-row><table-cell><p>May</p></table-cell><table-cell value-type="float" value="4.5"/></table-row>
		</table></chart></chart></body></content>`
)

func openFile(t *testing.T, content string) []byte {
	return zipped(t, "META-INF/manifest.xml", "<manifest/>", "styles.xml", openStyles, "Object 1/content.xml", openChart,
		"content.xml", "<content>"+content+"</content>")
}

func TestOpenDocumentTextReadsAsItIsShown(t *testing.T) {
	const item = "<list-item><p>x</p></list-item>"
	const inner = "<list-item><list>" + item + "</list></list-item>"
	list := func(settings, items string) string {
		return `<list style-name="L" ` + settings + ">" + items + "</list>"
	}
	for body, want := range map[string]string{
		list("", "<list-header><p>Steps</p></list-header>"+item): "Steps\n1. x",

		list("", inner+item): "1.5 x\n2. x",

		list(`id="a"`, item+inner) + list("", item+item) + list(`continue-list="a"`, inner+item): "" +
			"1. x\n  1.5 x\n1. x\n2. x\n  1.6 x\n2. x",

		list("", "<list-item><number>1.</number><p>5 kg</p></list-item>"): "1. 5 kg",

		`<numbered-paragraph style-name="L" start-value="4"><p>x</p></numbered-paragraph>`: "4. x",

		`<h>A</h><h style-name="unnumbered">B</h><h outline-level="2">C</h>`: "# I A\n\n# B\n\n## I.1 C",

		`<p>10<span style-name="heir">1</span><span style-name="up">2</span></p>`: "10^(12)",

		`<p>12<custom-shape><p>34</p></custom-shape>56</p>`: "12\n34\n56",

		`<forms><form><text id="c" name="Sum" current-value="40"/></form></forms><p><control control="c"/></p>`: "" +
			"[Field Sum: 40]",

		`<frame><object href="./Object 1"/></frame>`: "[Chart: Depth; m]\n\n| May | 4.5 |\n| --- | --- |",

		`<frame><object href="./Object 2"/></frame>`: "[Chart or formula, not read]",
	} {
		text := read(t, openFile(t, "<body><text>"+body+"</text></body>"))
		lab.Equal(t, body, text, want+"\n\n[Page footer: Form 7]\n")
	}
}

func TestAnOpenSheetKeepsValuesThatHaveNoText(t *testing.T) {
	const sheet = `<shapes><frame><text-box><p>In 1,000s</p></text-box></frame></shapes><table-row>
		<table-cell value-type="percentage" value="0.07"/><table-cell value-type="date" date-value="2026-03-04"/>
		<table-cell value-type="float" value="123456"><p>###</p></table-cell><table-cell formula="of:=[.A1]*2"/>
		<table-cell value="-5"><annotation><p>Re-done</p></annotation><p>5</p></table-cell></table-row>`
	lab.Contains(t, read(t, spreadsheet(t, sheet)),
		"| 7% | 2026-03-04 | 123456 | =[.A1]*2 | -5<br>[comment: Re-done] |", "\nIn 1,000s\n")
}

func TestAnOpenSheetHasOnlyTheMarginsThatItUses(t *testing.T) {
	const body = `<body><spreadsheet><table name="S"/></spreadsheet></body>`
	lab.Lacks(t, read(t, openFile(t, body)), "Form 7")
	const styles = `<automatic-styles><style master-page-name="used"/></automatic-styles>`
	lab.Contains(t, read(t, openFile(t, styles+body)), "[Page footer: Form 7]")
}

func TestANegativeNumberInAnOpenSheetNeverReadsAsAGain(t *testing.T) {
	for shown, want := range map[string]string{
		"9,00 €": "-9,00 €", "-9": "-9", "$ -9": "$ -9", "CHF -9": "CHF -9", "($9.00)": "($9.00)", "9.00-": "9.00-",
		"9 (est.)": "9 (est.) [value: -9]", "R-9": "R-9 [value: -9]", "▼9": "▼9 [value: -9]",
	} {
		row := `<table-row><table-cell value="-9"><p>` + shown + `</p></table-cell></table-row>`
		lab.Contains(t, read(t, spreadsheet(t, row)), "| "+want+" |")
	}
}

func TestWhatAnOpenDocumentHidesOrStrikesIsMarked(t *testing.T) {
	const styles = `<styles><style name="off"><table-properties display="false"/>
		<drawing-page-properties visibility="hidden"/></style>
		<style name="old"><text-properties text-line-through-type="single"/></style></styles>`
	const sheet = `<body><spreadsheet><table name="S" style-name="off">
		<table-column/><table-column visibility="collapse"/>
		<table-row><table-cell><p><span style-name="old">500</span>450</p></table-cell><table-cell><p>7</p></table-cell>
		</table-row><table-row visibility="filter"><table-cell><p>8</p></table-cell></table-row></table></spreadsheet></body>`
	lab.Contains(t, read(t, openFile(t, styles+sheet)),
		"[Sheet: S (hidden)]", "| ~~500~~450 | 7 (hidden column) |", "| 8 (hidden) |")
	lab.Contains(t, read(t, openFile(t, styles+`<body><page style-name="off"/></body>`)), "[Slide 1 (hidden)]")
}

func TestAnOpenChartHasItsDatesAndGaps(t *testing.T) {
	const chart = `<content><body><chart><chart><axis axis-type="date"/><table><table-row>
		<table-cell><p>46023</p></table-cell><table-cell><p>NaN</p></table-cell><table-cell><p>4</p></table-cell>
		</table-row></table></chart></chart></body></content>`
	file := zipped(t, "META-INF/manifest.xml", "<manifest/>", "Chart/content.xml", chart,
		"content.xml", `<content><body><frame><object href="./Chart"/></frame></body></content>`)
	lab.Contains(t, read(t, file), "| 2026-01-01 | 4 |")
}
