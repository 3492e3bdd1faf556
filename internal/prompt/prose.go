package prompt

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/abadojack/whatlanggo"

	"precis/internal/chat"
	"precis/internal/window"
)

var (
	// thinking is reasoning that the engine did not set apart.
	thinking = regexp.MustCompile(`(?s)^\s*<think>.*?(</think>|$)`)
	// framing is what a model copies from the summary before, and would make summaries nest.
	framing = regexp.MustCompile(`(?m)^\s*\[(Machine-written summary|End of summary)[^\]\n]*\]`)
	// call is a tool call that the engine did not parse, because it was told to expect none.
	call = regexp.MustCompile(`^(\x60{3}json\s*)?(\[?\s*\{\s*"(name|tool_calls?|type)"\s*:|<function=)|<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>`)
)

func withoutMarkup(text string) string {
	return strings.TrimSpace(framing.ReplaceAllString(thinking.ReplaceAllString(text, ""), ""))
}

func looksLikeCall(text string) bool { return call.MatchString(text) }

// wholeSentences returns at most n bytes from the start of text. It ends at a sentence, or else at a word,
// unless that would lose more than half.
func wholeSentences(text string, n int) string {
	kept := chat.Head(text, n)
	if kept == text {
		return text
	}
	sentence, word := 0, 0
	for i, r := range kept {
		end := i + utf8.RuneLen(r)
		next, _ := utf8.DecodeRuneInString(text[min(end, len(text)):])
		if r == '\n' || strings.ContainsRune("。！？", r) || strings.ContainsRune(".!?…؟।", r) && unicode.IsSpace(next) {
			sentence = end
		}
		if unicode.IsSpace(next) {
			word = end
		}
	}
	for _, end := range []int{sentence, word} {
		if end > len(kept)/2 {
			return strings.TrimSpace(kept[:end])
		}
	}
	return kept
}

// language names the language in which the user writes. Small models follow a name far better than a description.
func language(view *window.View) string {
	const described, enough, each = "the language that the user writes in", 2000, 400
	var sample strings.Builder
	for i := len(view.Path) - 1; i >= 0 && sample.Len() < enough; i-- {
		if e := &view.Path[i]; e.Kind == chat.KindMessage && e.Message.IsRequest() {
			sample.WriteString(chat.Head(e.Message.Text, each) + "\n")
		}
	}
	if found := whatlanggo.Detect(sample.String()); found.IsReliable() {
		return described + " (" + found.Lang.String() + ")"
	}
	return described
}
