package document_test

import (
	"strings"
	"testing"

	"precis/internal/files/document"
	"precis/internal/lab"
)

func page(t *testing.T, markup document.Markup, source string) string {
	return lab.Must(document.Read(t.Context(), document.File{Content: []byte(source), Markup: markup}))(t).Text
}

func TestAPageKeepsItsCodeAndTablesAndLosesItsNavigation(t *testing.T) {
	const code = "if ready {\n    start()\n}"
	for _, words := range []int{5, 400} {
		prose := strings.Join(strings.Fields(lab.Seed(1).Prose(words)), " ")
		text := page(t, document.MainText, `<title>Guide</title><nav><a href="/">Pricing</a></nav>
			<article><p>`+prose+`</p><pre>`+code+`</pre>
			<table><tr><th>Item<th>In<tr><td>Bolts<td>12</table><a href="next">Next</a></article>`)
		lab.Contains(t, text, "Guide", prose, code, "| Bolts | 12 |")
		lab.Lacks(t, text, "Pricing")
	}
}

func TestAPageTooLargeToScoreIsStillRead(t *testing.T) {
	lab.Contains(t, page(t, document.MainText, strings.Repeat("<p>a", 20_000)+"<p>The end."), "The end.")
}

func TestHTMLReadsAsItIsShown(t *testing.T) {
	for source, want := range map[string]string{
		`<p>tide_gauge &lt; 10<sup>2</sup> &amp; *more*<script>run()</script>`: "tide_gauge < 10^(2) & *more*",

		`<table><tr><td colspan=2>a|b<td>c<tr><td>1<td><ul><li>2</ul><td>3</table>`: "" +
			"| a\\|b |  | c |\n|---|---|---|\n| 1 | 2 | 3 |",

		`<table><tr><td>Menu<td>Body<td><table><tr><td>a<td>b</table></table>`: "Menu\n\nBody\n\n| a | b |\n|---|---|",

		`<table><tr><td>Item<td>Sizes<tr><td>Bolts<td><table><tr><td>4<td>6<tr><td>8</table></table>`: "" +
			"| Item | Sizes |\n|---|---|\n| Bolts | 4 \\| 6  <br />8 |",

		`<ol reversed><li>a<li value=7>b<li>c</ol><ol type=i start=4><li>d</ol>`: "3. a\n\n7. b\n\n6. c\n\niv. d",

		`<a href=1>1</a><a href=2>2</a> 101<sub>2</sub>`: "1 2 101_(2)",

		`<math><mroot><mn>27</mn><mn>3</mn></mroot><mtable><mn>1</mn><mn>0</mn></mtable></math>`: "" +
			"∛(27)[Part of an equation, not read]",

		`<table><tr><th rowspan=2>Item<th colspan=2>2025<th colspan=2>2026<tr><th>a<th>b<th>c<th>d</table>`: "" +
			"| Item | 2025 |  | 2026 |  |\n|---|---|---|---|---|\n|  | a | b | c | d |",

		`<table><tr><td>a<td rowspan=0>b<td>c<tr><td>1<td>3<tr><td colspan=9>all</table>`: "" +
			"| a | b | c |\n|---|---|---|\n| 1 |  | 3 |\n| all |  |  |",

		`10<span style="vertical-align: super">3</span> <font face="Symbol, serif">m</font>F`: "10^(3) μF",

		`<a href="#note">1</a>30 of it`: "1 30 of it",

		`<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cup`: "(1)/(2) cup",

		`<span style="text-decoration: line-through">99</span> 79<span hidden>69</span>`: "~~99~~ 79",

		`<p style="display:flex"><span>12</span><span>34</span>`: "12 34",

		`<input type=checkbox checked>Paid<select><option>A<option selected>B</select>`: "☑ Paid B",

		`<img src="data:image/png;base64,AAAA" alt="A buoy">`: "[Picture, not read: A buoy]",
		"<meta charset=windows-1250><p>\xa3\xf3d\x9f":         "Łódź",
		`<script src="app.js"></script>`:                      `<script src="app.js"></script>`,
	} {
		lab.Equal(t, source, page(t, document.WholePage, source), want)
	}
}
