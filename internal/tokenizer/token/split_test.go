package token

import "testing"

func FuzzSplit(f *testing.F) {
	f.Add("It's 12345 ÉtéAB  \r\n\t世界\u0301~/ \x01x")
	f.Fuzz(func(t *testing.T, text string) {
		valid := string([]rune(text))
		for name, s := range splitters {
			checkProgress(t, name, s.stretch, valid)
			checkProgress(t, name, s.piece, valid)
		}
	})
}

// checkProgress fails unless each cut takes some of the text, and no more than there is.
func checkProgress(t *testing.T, name string, cut func(string) int, text string) {
	if cut == nil {
		return
	}
	for text != "" {
		n := cut(text)
		if n <= 0 || n > len(text) {
			t.Fatalf("%s takes %d bytes of %q", name, n, text)
		}
		text = text[n:]
	}
}
