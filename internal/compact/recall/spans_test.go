package recall

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAPassageHasANumberWholeOrNotAtAll(t *testing.T) {
	for seed := range lab.Seeds(300) {
		r := lab.Seed(seed)
		number := r.Number()
		before := strings.Repeat("so ", (passageBytes-r.IntN(len(number)+1))/len("so "))
		text := before + number + " it was"
		for _, end := range spans(text, passageBytes) {
			inside := len(before) < end && end < len(before)+len(number)
			lab.True(t, !inside, "a passage ends in %q, of %q", text[len(before):max(end, len(before))], number)
		}
	}
}
