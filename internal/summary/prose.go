package summary

import (
	"regexp"
	"strings"

	"github.com/abadojack/whatlanggo"

	"precis/internal/chat"
)

var (
	// thinking is reasoning that the engine did not set apart.
	thinking = regexp.MustCompile(`(?s)^\s*<think>.*?(</think>|$)`)
	// framing is what a model copies from the summary before, and would make summaries nest.
	framing = regexp.MustCompile(`(?m)^\s*\[` +
		`(Machine-written summary|Journal of the earlier|End of summary|End of journal)[^\]\n]*\]`)
	// unparsedCall is a tool call that the engine did not parse, because it was told to expect none.
	unparsedCall = regexp.MustCompile(`^(\x60{3}json\s*)?(\[?\s*\{\s*"(name|tool_calls?|type)"\s*:|<function=)` +
		`|<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>`)
)

func withoutMarkup(text string) string {
	text = thinking.ReplaceAllString(text, "")
	return strings.TrimSpace(framing.ReplaceAllString(text, ""))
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
