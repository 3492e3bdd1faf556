package words_test

import (
	"slices"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/words"
)

func TestWordsAreFoldedAndUnspacedScriptsComeInPairs(t *testing.T) {
	got := slices.Collect(words.In("Straße, CAFÉ x护照 かな"))
	lab.Equal(t, "words", strings.Join(got, " "), "strasse cafe x 护 护照 照 かな")
}

func TestAPassageSetsItsMatchesApart(t *testing.T) {
	got := words.Passage("The Château has two chateaux.", "chateau")
	lab.Equal(t, "parts", strings.Join(got, "|"), "The |Château| has two |chateaux|.")
}
