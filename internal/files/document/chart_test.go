package document_test

import (
	"fmt"
	"testing"

	"precis/internal/lab"
)

func TestAChartKeepsEachValueUnderItsOwnCategory(t *testing.T) {
	list := func(tag, format, value string) string {
		return fmt.Sprintf(`<%s><formatCode>%s</formatCode><pt idx="0"><v>%s</v></pt></%[1]s>`, tag, format, value)
	}
	const name = `<tx><strRef><v>007</v></strRef></tx>`
	const axis = `<valAx><title><p><r><t>In tons</t></r></p></title></valAx>`
	for chart, want := range map[string]string{
		"<ser>" + name + list("cat", "m/d/yyyy", "46085") + list("val", "$#,##0;[Red]$#,##0", "-1200") + "</ser>" +
			"<ser>" + list("cat", "h:mm", "0.5") + list("val", "General", "0.30000000000000004") + "</ser>" + axis: "" +
			"[Chart: In tons]\n\n|  | 2026-03-04 |\n| --- | --- |\n| 007 | -$1,200 |\n|  | 12:00 |\n|  | 0.3 |",

		`<date1904 val="1"/><ser>` + name + list("xVal", "yyyy", "0") + list("yVal", "", "2") +
			list("bubbleSize", "", "9") + "</ser>": "[Chart]\n\n|  | 1904 |\n| --- | --- |\n| 007 | 2 |\n| 007 (size) | 9 |",

		"<ser><val><f>Sheet1!A1:A9</f></val></ser>" + axis: "[Chart, not read: In tons]",
	} {
		file := zipped(t, "_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="main.xml"/></R>`,
			"main.xml", `<document><chart id="c"/></document>`, "chart.xml", "<space>"+chart+"</space>",
			"_rels/main.xml.rels", `<R><Relationship Id="c" Target="chart.xml"/></R>`)
		lab.Equal(t, chart, read(t, file), want+"\n")
	}
}
