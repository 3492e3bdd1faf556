package e2e

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

const (
	wideTable = "| Region | 2019 | 2020 | 2021 | 2022 | 2023 | Odds |\n|---|---|---|---|---|---|---|\n" +
		"| North<br>coast | 1,234,567.89 | 2,345,678.90 | 3,456,789.01 | 4,567,890.12 | 5,678,901.23 | $P(A|B)$ |\n"
	formulaReply = `With $g = 9.8\,\mathrm{m/s^2}$ and \(\text{50\%}\) of $\vec v$, for $5 or $6:
$$
\left(\begin{array}{cc} 1 & 2 \\ 3 & 4 \end{array}\right)
+ \sum_{i=1}^n \frac{a_i}{\sqrt{b}}
- \int_0^\infty e^{-x^2}\,dx + \alpha + \beta + \gamma + \delta \tag{1}
$$
1. Inline, $\frac{a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p+q+r+s+t+u+v}{2}$ is long.
2. Unknown: $\unheard{<b>}$ and $\href{https://example.com}{x}$, and text: $\text{<img src=x style="a">}$.

Set PATH=$HOME/bin:$PATH, for 10~20 and 30~40.

` + wideTable

	katexFetched = `performance.getEntriesByType("resource").some(r => r.name.includes("katex"))`
)

func TestFormulasAreTypesetOrShownAsTheirSource(t *testing.T) {
	s := scripted(t, 4096).replies(lab.Reply{Text: "From $5 to $6."}, lab.Reply{Text: formulaReply})
	b := s.visit("/").write("Prices?").enter()
	lab.Equal(t, "KaTeX is fetched without a formula", b.js(katexFetched), "false")

	b.write("Formulas?").enter().await(`$$("#thread .katex").length == 7`)
	drawn := b.js(`$$("#thread .katex-html").map(e => e.textContent).join(" ")`)
	lab.Contains(t, drawn, "m/s2", "50%", "+", "−", "P(A∣B)", "<img")
	lab.Lacks(t, drawn, "cc", `\`)
	b.sees(".prose p", "Set PATH=$HOME/bin:$PATH, for 10~20 and 30~40.")
	sources := b.js(`$$("#thread .source").map(e => e.textContent).join(" ")`)
	lab.Equal(t, "sources", sources, `$\unheard{<b>}$ $\href{https://example.com}{x}$`)
	lab.Equal(t, "markup from a formula", b.js(`$$("tex-formula :is(a, b, img)").length`), "0")

	b.await(`document.fonts.ready.then(fonts => [...fonts].some(f => f.status == "loaded"))`)
	lab.Equal(t, "a font failed", b.js(`[...document.fonts].some(f => f.status == "error")`), "false")
	b.accessible("formulas")

	b.size(375, 760, "light")
	for _, wide := range []string{".prose .table", `[data-display="true"]`, "li tex-formula"} {
		scrolls := b.js(`(e => (e.scrollLeft = 20, e.scrollLeft))($(a[0]))`, wide)
		lab.Equal(t, wide+" scrolls by", scrolls, "20")
	}
	const lines = `(r => (r.selectNodeContents($(".prose td + td")), r.getClientRects().length))(new Range())`
	lab.Equal(t, "lines of a number", b.js(lines), "1")

	const cut = `(e => e.scrollWidth > e.clientWidth + 2)($("td tex-formula"))`
	lab.Equal(t, "a formula in a cell is cut", b.js(cut), "false")

	withoutScripts := s.get(b.js(`location.pathname`))
	lab.True(t, strings.Contains(withoutScripts, `>$P(A|B)$<`), "the page lacks a formula's source")
}
