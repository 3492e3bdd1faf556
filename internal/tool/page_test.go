package tool

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAPageKeepsItsCodeAndLosesItsNavigation(t *testing.T) {
	const code = "if ready {\n    start()\n}"
	for _, words := range []int{5, 400} {
		prose := strings.Join(strings.Fields(lab.Seed(1).Prose(words)), " ")
		page := `<title>Guide</title><nav><a href="/">Pricing</a></nav>
			<article><p>` + prose + `</p><pre>` + code + `</pre><a href="next">Next</a></article>`
		text := lab.Must(readable(strings.NewReader(page)))(t)
		lab.Contains(t, text, "Guide", prose, code)
		lab.Lacks(t, text, "Pricing")
	}
}

func TestAPageTooLargeToScoreIsStillRead(t *testing.T) {
	page := strings.Repeat("<p>a", maxScored) + "<p>The end."
	lab.Contains(t, lab.Must(readable(strings.NewReader(page)))(t), "The end.")
}
