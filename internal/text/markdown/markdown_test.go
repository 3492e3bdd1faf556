package markdown

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/lab"
)

var (
	anyTag  = regexp.MustCompile(`<[^>]*>`)
	tagName = regexp.MustCompile(`<([^\s/>]+)`)
	texAttr = regexp.MustCompile(`data-tex="([^"]*)"`)
)

func render(t testing.TB, text string) string {
	t.Helper()
	page, ok := Whole.HTML(text)
	lab.True(t, ok, "%.100q was not rendered", text)
	return page
}

// shown is what a reader without JavaScript sees.
func shown(page string) string {
	return squeeze(html.UnescapeString(anyTag.ReplaceAllString(page, "")))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func formulas(page string) string {
	var all []string
	for _, match := range texAttr.FindAllStringSubmatch(page, -1) {
		all = append(all, squeeze(html.UnescapeString(match[1])))
	}
	return strings.Join(all, " ¶ ")
}

// ordinary holds pieces of text in which nothing is a mark.
var ordinary = []string{
	"PATH=$HOME/bin:$PATH", "$HOME/$USER", "${A}${B}", "$(pwd)/$(date)", "$a,$b", "$1 $2", "echo $$ and kill $$",
	"$5 to $6", "$5-$10", "$5/$10", "US$5", "$1,000.50", "($20)", "costs $$$",
	"10~20 and 30~40", "~5 or ~6", "~/a:~/b", "H~2~O",
	"2*3*4", "a*b*c", "2**3**4", "(a+b)*(c+d)*(e+f)", "2 * 3", "x^2*y^2*z", "长*宽*高", "COUNT(*)", "/* note */",
	"-*- coding: utf-8 -*-", "a.*?b.*?c", "${a.b}-x-${c.d}",
	"*.go", "*.*", "src/**/*.go", "**/node_modules/**", "a/*/b/*/c", "f(*args, **kwargs)",
	"snake_case_name", "__init__", "__init__.py", "obj.__dict__", "a_1",
	"List<T>", "Vec<std::string>", "<think>", "</div>", "<br>", "<!-- note -->", "a<b", "&lt;", "&#65;", "R&D",
	`C:\Users\_me\.config\*.txt`, `\\server\share`, `C:\temp\`, `\d+\.\d+`, `"a\"b"`, `\n`,
	"handlers[0](event)", "[a](b.md)", "![a](b.png)", "m[i][j]", "[^1]", "a|b", "C#", "50%", "word", "42", "é",
}

func TestOrdinaryTextIsShownAsWritten(t *testing.T) {
	lines := []string{
		"12\n+ 30\n= 42", "x\n=\ny", "a\n-\nb", ">= 5", ">>> print(1)", "make \\\nall",
		"[1]: https://example.com/a", "[^1]: note", "Price: $$\nGood food\nPrice: $$",
		"5$ or 6$",
	}
	for _, text := range slices.Concat(ordinary, lines) {
		t.Run(text, func(t *testing.T) {
			page := render(t, text)
			lab.Equal(t, "shown", shown(page), squeeze(text))
			lab.Equal(t, "formulas", formulas(page), "")
		})
	}
}

func TestNoLetterDigitOrSignIsLost(t *testing.T) {
	places := []string{"…", "- …", "1. …", "> …", "## …", "**A … z**", "| … |\n|---|", "| |\n|---|\n| … |"}
	for seed := range 3000 {
		r := lab.Seed(seed)
		text := "Say"
		for range 1 + r.IntN(8) {
			text += []string{" ", " and ", ", ", " then "}[r.IntN(4)] + ordinary[r.IntN(len(ordinary))]
		}
		place := places[r.IntN(len(places))]
		if strings.Contains(place, "|") {
			text = strings.NewReplacer("<br>", "br", "|", "/").Replace(text) // both are marks in a cell
		}
		if strings.Contains(place, "*") {
			text = strings.ReplaceAll(text, "**", "^") // which pair is meant cannot be told
		}
		page := render(t, strings.Replace(place, "…", text, 1))
		lab.Contains(t, shown(page), text)
		lab.Equal(t, "formulas in "+text, formulas(page), "")
	}
}

func TestFormulasAreFoundWhole(t *testing.T) {
	for text, want := range map[string]string{
		`$x^2$, $a*b*c$ and $2$`:                         "x^2 ¶ a*b*c ¶ 2",
		`\(a_1\) and \[b_2\] and $ c = 3 $`:              "a_1 ¶ b_2 ¶ c = 3",
		`It costs $5, so $x = \$5$.`:                     `x = \$5`,
		`the $n$-th, **$k$**, $[0, 1)$ and $f'$`:         "n ¶ k ¶ [0, 1) ¶ f'",
		"$$\na\n+ b\n- c\n=\nd\n$$":                      "a + b - c = d",
		"So: $$a\n+ b\n- c$$ it is":                      "a + b - c",
		"\\[\na \\\\[2pt]\n\n- b\n\\]":                   `a \\[2pt] - b`,
		"1. One\n   $$\n   a\n   - b\n   $$\n2. $c$":     "a - b ¶ c",
		"- One\n$$\na\n- b\n$$\n- $c$":                   "a - b ¶ c",
		"> $$\n> a\n> - b\n> $$":                         "a - b",
		"$$\r\na\r\n- b\r\n$$\r\n":                       "a - b",
		"\\begin{align}\na\n- b\n\\end{align}":           `\begin{align} a - b \end{align}`,
		"| $|x|$ | b |\n|-|-|\n| $P(A|B)$ | \\(|y|\\) |": "|x| ¶ P(A|B) ¶ |y|",
		`$E = mgh$, $ABCD$ and $(ab)^2$`:                 "E = mgh ¶ ABCD ¶ (ab)^2",
		"`$x$` and\n```\n$$y$$\n```":                     "",
		`\[1\] and \[sic\]`:                              "",
		"| $$ | 4.5 | $$ |\n|-|-|-|":                     "",
	} {
		t.Run(text, func(t *testing.T) { lab.Equal(t, "formulas", formulas(render(t, text)), want) })
	}
}

func TestWhatIsNotTypesetIsShownAsItsSource(t *testing.T) {
	for _, text := range []string{
		`$\def\a#1{\a{#1#1}}\a x$`,
		`$$\newcommand{\a}{b}$$`,
		`$$\begin{alignat}{999999999}a\end{alignat}$$`,
		`$x = 50% + y$`,
		"$$\n" + strings.Repeat("- a *b* \\{\n", maxFormula) + "$$",
	} {
		page := render(t, text)
		lab.Equal(t, "formulas", formulas(page), "")
		lab.Equal(t, "shown", shown(page), squeeze(text))
	}
}

func TestAFormulaThatIsCutOffLosesNothing(t *testing.T) {
	for _, text := range []string{
		"$$\n\\frac{a}{b}\n- c *d* \\{e\\}\n+ f \\\\\n=\ng\n$$",
		"\\[\nx\n- y_1\n\\]",
		`So \(\{a\} *b* c\) and $\alpha *b* \_$`,
	} {
		for end := len(`\[`); end <= len(text); end++ {
			lab.Equal(t, "shown", shown(render(t, text[:end])), squeeze(text[:end]))
		}
	}
}

func TestMarksStillWork(t *testing.T) {
	for text, want := range map[string]string{
		"*a*, _b_ and ~~c~~.":                "<em>a</em>, <em>b</em> and <del>c</del>.",
		"***a*** (**b *c***)":                "<em><strong>a</strong></em> (<strong>b <em>c</em></strong>)",
		"**Note:**text, **S**ingle":          "<strong>Note:</strong>text, <strong>S</strong>ingle",
		"**a**/**b** **/help** **src/**":     "<strong>a</strong>/<strong>b</strong> <strong>/help</strong> <strong>src/",
		"这是**“重点”**内容":                       "这是<strong>“重点”</strong>内容",
		`\*a\* \$5 a\_b`:                     "*a* $5 a_b",
		"[[1]](https://example.com)":         `>[1]</a>`,
		"see <https://example.com>":          `href="https://example.com"`,
		"![a](https://example.com/a.png)":    ">Image: a</a>",
		"a\n\n___":                           "<hr>",
		"Title\n===":                         "<h1>Title</h1>",
		"- a\n\t+ b":                         "<li>b</li>",
		"3. a\n7. b":                         `<li value="7">b</li>`,
		"```go title=a.go\nx\n```":           "<span>go title=a.go</span>",
		"$$\nx^2\n\n# Next":                  "<h1>Next</h1>",
		"$$\nx^2\n```\ncode\n```":            "<code>code\n</code>",
		"|a|\n|-|\n|b<br>c|":                 "<td>b<br>\nc</td>",
		"|a|b|\n|-|-|\n|`x|y`|`x\\|y`|":      "<td><code>x|y</code></td>\n<td><code>x|y</code></td>",
		"|a|\n|-|\n| b | surplus |":          "<td>b | surplus</td>",
		"|a|b|\n|-|-|\n|$5|$6|\n| $7 | 8$ |": "<td>$5</td>\n<td>$6</td>",
		"- Price: $$\n- Good\n- Price: $$\n": "<li>Good</li>",
	} {
		t.Run(text, func(t *testing.T) { lab.Contains(t, render(t, text), want) })
	}
}

func FuzzHTML(f *testing.F) {
	known := strings.Fields(`p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li em strong del code pre a
		table thead tbody tr th td div span button tex-formula`)
	f.Add(`$\text{"><script>}$ <img src=x onerror=y> ![a](http://b) [c](javascript:d)`)
	f.Add("> - $$\n>\ta\n\n$$ \\(b\n\t\\)\n|$|$|`|`|\n|-|-|\n|<br>|\\\n1. **a** \\[")
	f.Fuzz(func(t *testing.T, text string) {
		page, _ := Arriving.HTML(text)
		for _, tag := range tagName.FindAllStringSubmatch(page, -1) {
			lab.True(t, slices.Contains(known, tag[1]), "%q made the element %s", text, tag[1])
		}
		for _, tag := range anyTag.FindAllString(page, -1) {
			lab.Lacks(t, strings.ToLower(tag), ` href="javascript`)
		}
	})
}

// Each of these takes a fraction of a second, and several would take over five without their limits.
func TestTextsThatOpenMuchAndCloseNothingAreRenderedQuickly(t *testing.T) {
	if testing.Short() {
		t.Skip("the quick tests also run under the race detector, which is too slow for a deadline")
	}
	const deadline = 3 * time.Second
	texts := []string{strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + strings.Repeat("\na", 4000)}
	for _, unit := range []string{
		"$a ", `\(`, "\\[\n", "$$\n\n", `\begin{array}`, "[", "[a](", "[a](http://", "<a ", "<http://",
		"*a ", "*a_ ", "~~a_ ", "> ", "- ", "1. ", "`a``", "``\\", "|", "|a\n|-\n",
	} {
		texts = append(texts, strings.Repeat(unit, MaxText/len(unit)))
	}
	for _, text := range texts {
		start := time.Now()
		render(t, text)
		lab.True(t, time.Since(start) < deadline, "%.20q took %v", text, time.Since(start))
	}
}

func TestLongerTextIsShownPlain(t *testing.T) {
	_, formatted := Whole.HTML(strings.Repeat("a", MaxText))
	lab.Equal(t, "formatted, at the limit", formatted, true)
	_, formatted = Whole.HTML(strings.Repeat("a", MaxText+1))
	lab.Equal(t, "formatted, past it", formatted, false)

	const line = "return 1\n"
	for lines, isHighlighted := range map[int]bool{100: true, maxHighlighted/len(line) + 1: false} {
		page := render(t, "```go\n"+strings.Repeat(line, lines)+"```")
		lab.Equal(t, "highlighted", strings.Contains(page, ">return</span>"), isHighlighted)
		lab.Equal(t, "lines shown", strings.Count(page, "return"), lines)
	}
}
