package recall

import (
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
)

// spans yields the start and end of each piece of text: whole sentences or lines, joined up to size bytes.
// A size of 0 gives single sentences.
func spans(text string, size int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, end := 0, 0
		for end < len(text) {
			next := end + sentence(text[end:])
			if next-start > size && end > start {
				if !yield(start, end) {
					return
				}
				start = end
			}
			end = next
		}
		if end > start {
			yield(start, end)
		}
	}
}

// sentence returns the length of the first sentence or line of text, with the space after it.
// One that is too long is cut at a word.
func sentence(text string) int {
	head := chat.Head(text, passageBytes)
	space := 0
	for i, r := range head {
		end := i + max(utf8.RuneLen(r), 1)
		afterStop := i > 0 && strings.IndexByte(".!?", head[i-1]) >= 0
		switch {
		case r == ' ' && chat.SplitsNumber(text, end):
		case r == '\n', r == '。', r == '！', r == '？', r == ' ' && afterStop:
			return end
		case r == ' ':
			space = end
		}
	}
	if len(head) < len(text) && space > 0 {
		return space
	}
	return max(cmp.Or(len(chat.Opening(text, passageBytes)), len(head)), 1)
}
