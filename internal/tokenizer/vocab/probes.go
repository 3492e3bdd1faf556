package vocab

import (
	"context"
	_ "embed" // the probes
	"errors"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/tokenizer/token"
)

//go:embed probes.txt
var probesFile string

// proseProbes are texts of the kinds that people write. An estimate is first calibrated on them.
var proseProbes = strings.Split(probesFile, "\n---\n")

// splitProbes each test one way in which pre-tokenizers differ, so that opposite errors cannot cancel out.
var splitProbes = []string{
	"1000000 20240 3141592653 100 １０ ２０",                         // how many digits stay together
	"in 1 or  2,   3\t\t4\n\n5    6",                             // white space before a digit
	"getElementById toString JavaScript iPhone McDonald YouTube", // cuts at a capital
	"I'm sure it's what you're after, don't we'll",               // whether an ending stays with its word
	"I'VEGOT IT'SELF 'Tis 'Default 'Replace 'Search",             // and whether one may start a piece
	"a;\n// b\n}\n// c\n*/\n/* d */\n\n/**",                      // what follows punctuation
	"foo.bar(baz)_id -name /usr/lib\tint",                        // what may lead a word
	"hello世界，我们 的 T恤 の中で 東京です。",                                  // Chinese beside other characters
	"हिन्दी में किताबें ที่นี่ดีที่สุด cafe\u0301s",              // combining marks
	"a\n\n\nb \n c\r\n\r\nd" + strings.Repeat("\n", 7),           // runs of line ends
}

// probeCounts is the engine's count of each probe.
type probeCounts map[string]int

func countProbes(ctx context.Context, client *engine.Client, m chat.Model) (probeCounts, error) {
	counts := probeCounts{}
	for _, probe := range slices.Concat(proseProbes, splitProbes) {
		n, err := client.CountText(ctx, m.Name, probe)
		if err != nil {
			return nil, err
		}
		counts[probe] = n
	}
	return counts, nil
}

// check returns an error unless v counts every probe as the engine did.
func (p probeCounts) check(v *token.Vocabulary) error {
	for probe, n := range p {
		if v.Count(probe) != n {
			return errors.New("it does not count as the engine does, so it is another model's or splits text in a new way")
		}
	}
	return nil
}

// calibrate feeds the prose probes to a calibration, except those with control tokens, which no message is sent with.
func (p probeCounts) calibrate(calibration *token.Calibration, template chat.Template) {
	for _, probe := range proseProbes {
		n, asked := p[probe]
		if asked && template.Defuse(probe) == probe {
			calibration.Learn(probe, n)
		}
	}
}
