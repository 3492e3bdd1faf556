package ladder_test

import (
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
)

// previewer has a conversation of so many turns of about 250 tokens.
func previewer(turns, size int) *ladder.Previewer {
	r := lab.Seed(1)
	var path []chat.Entry
	for range turns {
		path = chat.Append(path,
			chat.Said(chat.Message{Role: chat.User, Text: r.Prose(40)}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: r.Prose(160)}))
	}
	count := token.Remember(func(text string) int { return (len(text) + 3) / 4 })
	rules := window.Rules{Model: chat.Model{Window: size}, Policy: window.Default(), Count: count}
	load := window.Load{Used: window.Replay(path, rules).Size().Unscaled()}
	return &ladder.Previewer{Basis: window.Basis{Rules: rules, Load: load}, Path: path, Index: new(recall.Index)}
}

func TestThePreviewForeseesTheLaddersCut(t *testing.T) {
	p := previewer(30, 8192)
	preview := lab.Must(p.Preview(ladder.Draft{Text: "And then?"}))(t)
	lab.Contains(t, preview.Describe(), "will compact")

	sent := window.Replay(p.Path, p.Basis.Rules).With(chat.Said(chat.Message{Role: chat.User, Text: "And then?"}))
	l := ladder.Ladder{Count: ladder.Estimating(window.Load{}, 1), Summarise: ladder.LikelySummary}
	prompt := lab.Must(l.Descend(t.Context(), sent, planner.BeforeCall))(t)
	lab.Equal(t, "the cut", preview.Plan.Cut.Seq, prompt.View.Compaction.Compaction.Cut)
}

func TestThePreviewForeseesASummaryAfterTheReply(t *testing.T) {
	p := previewer(20, 100_000)
	describe := func(room int) string { // that is left under the threshold
		p := previewer(20, (p.Basis.Load.Used+room)*100/window.Default().Threshold)
		preview := lab.Must(p.Preview(ladder.Draft{Text: "And then?"}))(t)
		return preview.Describe()
	}
	lab.Equal(t, "with room for a reply", describe(500), "")
	lab.Equal(t, "without", describe(50),
		"If the reply is as long as the last ones, older messages will then be compacted into a summary.")
}

func TestThePreviewSaysWhatBecomesOfARequestThatCannotFit(t *testing.T) {
	describe := func(size int) string {
		preview := lab.Must(previewer(2, size).Preview(ladder.Draft{Text: strings.Repeat("word", 3000)}))(t)
		return preview.Describe()
	}
	lab.Contains(t, describe(2048), "At 3,000 tokens, the pasted text does not fit", "reads all of it in parts")
	lab.Contains(t, describe(400), "takes 3,000 tokens")
}

// BenchmarkPreview is a keystroke over a history of more than 100,000 tokens, which sending would summarise.
func BenchmarkPreview(b *testing.B) {
	p := previewer(450, 131072)
	for b.Loop() {
		lab.True(b, lab.Must(p.Preview(ladder.Draft{Text: "And then?"}))(b).Plan.Cut != nil, "nothing is summarised")
	}
}
