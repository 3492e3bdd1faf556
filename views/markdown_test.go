package views

import (
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/text/words"
)

func TestATextPastTheLimitIsShownPlain(t *testing.T) {
	text := "**<b>**" + strings.Repeat(" ", maxMarkdown)
	lab.Contains(t, String(markdown(whole, text)), "**&lt;b&gt;**")
}

func TestAPassageMarksWhatMatched(t *testing.T) {
	marked := func(text, query string) string { return strings.Join(words.Passage(text, query), "|") }
	lab.Equal(t, "accents", marked("Un CAFÉ, deux cafés.", "cafe"), "Un |CAFÉ|, deux |cafés|.")
	lab.Equal(t, "no spaces", marked("我的护照在这", "护照"), "我的|护照|在这")

	long := words.Passage(strings.Repeat("far ", 500)+"near"+strings.Repeat(" off", 500), "near")
	lab.Equal(t, "parts of a long text", len(long), 3)
	lab.True(t, len(long[0]+long[2]) < 300, "too much around the match: %q", long)
}

func FuzzPassage(f *testing.F) {
	f.Add("Un CAFÉ, deux cafés.")
	f.Fuzz(func(_ *testing.T, text string) {
		words.Passage(text, text[:min(len(text), 3)])
	})
}
