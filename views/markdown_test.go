package views

import (
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/words"
)

func TestMaths(t *testing.T) {
	for source, want := range map[string]string{
		`$x^2$`:               "<msup><mi>x</mi><mn>2</mn></msup>",
		`\(\frac12 < \pi\)`:   "<mfrac><mn>1</mn><mn>2</mn></mfrac><mo stretchy=\"false\">&lt;</mo><mi>π</mi>",
		"$$\n\\sum_{i}^n\n$$": `<math display="block"><mrow><munderover>`,
		`\[\begin{pmatrix}a&b\\c&d\end{pmatrix}\]`: "<mtd><mrow><mi>b</mi></mrow></mtd></mtr><mtr>",
		`$\unheard{<b>}$`:                          `<code>\unheard{&lt;b&gt;}</code>`,
		`$\text{<script>}$`:                        "<mtext>&lt;script&gt;</mtext>",
		"From $5 to $6.":                           "From $5 to $6.",
		"`$x$`":                                    "<code>$x$</code>",
	} {
		lab.Contains(t, String(markdown(whole, source)), want)
	}
}

func TestAPassageMarksWhatMatched(t *testing.T) {
	lab.Equal(t, "accents", strings.Join(words.Passage("Un CAFÉ, deux cafés.", "cafe"), "|"), "Un |CAFÉ|, deux |cafés|.")
	lab.Equal(t, "no spaces", strings.Join(words.Passage("我的护照在这", "护照"), "|"), "我的|护||照|在这")
	long := words.Passage(strings.Repeat("far ", 500)+"near"+strings.Repeat(" off", 500), "near")
	lab.True(t, len(long) == 3 && len(long[0]+long[2]) < 300, "got %q", long)
}

func FuzzMarkdown(f *testing.F) {
	f.Add(`$\left(\sqrt[3]{x_1}\right)$ <img src=x onerror=y> ![a](b) [c](javascript:d)`)
	f.Fuzz(func(t *testing.T, text string) {
		lab.Lacks(t, strings.ToLower(String(markdown(whole, text))), "<script", "<img", `href="javascript`, "<iframe", "<style")
		words.Passage(text, text[:min(len(text), 3)])
	})
}
