package summary

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

var (
	// thinking is reasoning that the engine did not set apart.
	thinking = regexp.MustCompile(`(?s)^\s*<think>.*?(</think>|$)`)
	// unparsedCall is a tool call that the engine did not parse, because it was told to expect none.
	unparsedCall = regexp.MustCompile(`^(\x60{3}json\s*)?(\[?\s*\{\s*"(name|tool_calls?|type)"\s*:|<function=)` +
		`|<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>`)
)

func withoutMarkup(text string) string {
	text = thinking.ReplaceAllString(text, "")
	return strings.TrimSpace(window.WithoutSummaryMarkers(text))
}

// withoutLastSentence returns a text that was cut off as far as its last whole sentence or line.
func withoutLastSentence(text string) string {
	all := slices.Collect(sentences(text))
	return strings.TrimSpace(strings.Join(all[:max(len(all)-1, 0)], ""))
}

// sentences yields the sentences and lines of a text, which together are the text.
func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			for _, spaced := range chat.Sentences(line) {
				for sentence := range strings.SplitAfterSeq(spaced, "。") {
					if sentence != "" && !yield(sentence) {
						return
					}
				}
			}
		}
	}
}

// withoutRepeats ends a text where a model that has fallen into a loop starts on its second round.
func withoutRepeats(text string) string {
	const inARow = 3 // sentences that were there already; a list may well repeat one or two, such as "It passed."
	seen := map[string]bool{}
	end, read, repeats := 0, 0, 0
	for sentence := range sentences(text) {
		read += len(sentence)
		switch said := strings.TrimSpace(sentence); {
		case said == "":
		case !seen[said]:
			seen[said] = true
			end, repeats = read, 0
		case repeats+1 == inARow:
			return strings.TrimSpace(text[:end])
		default:
			repeats++
		}
	}
	return text
}

// turnLabel matches how Label opens a message.
var turnLabel = regexp.MustCompile(`(?m)(^|\s)(User|Assistant( \(.*?\))?|Result of \S+): `)

// withoutTranscript ends a text where it starts to copy a labelled message from the piece that it is about.
func withoutTranscript(text, piece string) string {
	const telling = 20 // bytes after a label that are no coincidence
	for _, at := range turnLabel.FindAllStringIndex(text, -1) {
		label := strings.TrimLeftFunc(text[at[0]:at[1]], unicode.IsSpace)
		words, _, _ := strings.Cut(chat.Head(text[at[1]:], telling), "\n")
		if strings.Contains(piece, "\n"+label+words) {
			return strings.TrimSpace(text[:at[0]])
		}
	}
	return text
}

// language names the language in which the user writes. Small models follow a name far better than a description.
func language(path []chat.Entry) string {
	const (
		described   = "the language that the user writes in"
		sampleBytes = 2000
		ofEach      = 400 // bytes; what follows in a long request is often pasted
	)
	var sample strings.Builder
	for i := len(path) - 1; i >= 0 && sample.Len() < sampleBytes; i-- {
		if path[i].IsRequest() {
			sample.WriteString(chat.Head(path[i].Message.Text, ofEach) + "\n")
		}
	}
	if found := whatlanggo.Detect(sample.String()); found.IsReliable() {
		return described + " (" + found.Lang.String() + ")"
	}
	return described
}
