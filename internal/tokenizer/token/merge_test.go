package token

import (
	"strings"
	"testing"
)

func tiny(t testing.TB) []byte {
	packed, err := Pack(&Source{
		Splitter: "qwen2",
		Specials: []string{"<s>", "<s>>"},
		Tokens:   []string{"a", "b", "Ġ", "aa", "aaaa", "ab", "Ġab"},
		Merges:   []string{"a a", "aa aa", "a b", "Ġ ab"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func loadTiny(t testing.TB) *Vocabulary {
	v, err := Load(tiny(t))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRepeatsMergeFromTheLeft(t *testing.T) {
	v := loadTiny(t)
	for n := 2; n <= 40; n++ {
		run := strings.Repeat("a", n)
		want := n/4 + n%4/2 + n%2 // fours, then a pair, then a single
		if got := v.Count(run); got != want {
			t.Errorf("%d letters count as %d, want %d", n, got, want)
		}
	}
}

func TestEveryCutOfAPackedVocabularyIsAnError(t *testing.T) {
	packed := tiny(t)
	for n := range packed {
		if _, err := Load(packed[:n]); err == nil {
			t.Errorf("the first %d bytes loaded", n)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(tiny(f), "aab ab<s>>")
	f.Fuzz(func(t *testing.T, packed []byte, text string) {
		v, err := Load(packed)
		if err != nil {
			return
		}
		if v.Count(text) > 4*len(text)+1 {
			t.Errorf("%q counts as %d", text, v.Count(text))
		}
	})
}
