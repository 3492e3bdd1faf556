package token

import (
	"strings"
	"testing"
)

func tiny(t testing.TB) []byte {
	packed, err := Pack(&Source{
		Splitter: "qwen2", Specials: []string{"<s>", "<s>>"},
		Tokens: []string{"a", "b", "Ġ", "aa", "aaaa", "ab", "Ġab"}, Merges: []string{"a a", "aa aa", "a b", "Ġ ab"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestSugarmeAloneMiscountsRepeats(t *testing.T) {
	v, _ := Load(tiny(t))
	wrong := 0
	for n := 2; n <= 40; n++ {
		run, want := strings.Repeat("a", n), n/4+n%4/2+n%2
		if got := v.Count(run); got != want {
			t.Errorf("%d letters count as %d, want %d", n, got, want)
		}
		if v.short.countBy(run, func(symbols []int32) int { return sugarmeMerged(symbols, v.merges) }) != want {
			wrong++
		}
	}
	if wrong == 0 {
		t.Error("sugarme/tokenizer now takes the leftmost of equal merges, so repeats need no loop of ours")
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
		if v, err := Load(packed); err == nil && v.Count(text) > 4*len(text)+1 {
			t.Errorf("%q counts as %d", text, v.Count(text))
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("It's 12345 ÉtéAB  \r\n\t世界\u0301~/ \x01x")
	f.Fuzz(func(t *testing.T, text string) {
		for name, s := range splitters {
			for _, first := range []func(string) int{s.stretch, s.piece} {
				for rest := string([]rune(text)); first != nil && rest != ""; {
					n := first(rest)
					if n <= 0 || n > len(rest) {
						t.Fatalf("%s takes %d bytes of %q", name, n, rest)
					}
					rest = rest[n:]
				}
			}
		}
	})
}
