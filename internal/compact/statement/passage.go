// Package statement keeps what the user laid down or told of themselves when their messages leave the view. The model
// only sorts the user's own passages. Code quotes those that count, word for word, and carries them from one compaction
// to the next, so that nothing in them is invented or worn away. It does no I/O, and is handed its way of asking.
package statement

import (
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// In bytes.
const (
	// shortMessage stays in one piece, so that no rule is parted from its exception.
	shortMessage = 500
	// maxPassage leaves room for a rule with a long list. More is taken to be pasted.
	maxPassage = 2000
	// typedBytes at either end of a message are likely to have been typed. What lies between is taken to be pasted.
	typedBytes = 1000
)

// maxPassages bounds how long one compaction sorts. Of more, the newest are taken.
const maxPassages = 160

// unsorted returns, oldest first, the passages of the user's messages that a compaction of v must decide on: those that
// are not settled. A passage that was said again counts as said the last time.
func unsorted(v *window.View, next *chat.Compaction) (all []chat.Statement) {
	last := inForce(v)
	task := firstRequest(v.Path)
	for e := range chat.NewestMessages(v.Path) {
		isSettled := e.Seq < last.Sorting.Settled && !last.Keeps(e.Seq)
		setsTheWork := next.Keeps(e.Seq) && (e.Seq == task || e.Seq == next.Brief || slices.Contains(next.Opening, e.Seq))
		if !e.IsRequest() || isSettled || setsTheWork {
			continue
		}
		for _, text := range slices.Backward(passagesOf(e.Message.Text)) {
			if len(all) < maxPassages && !has(all, text) {
				all = append(all, chat.Statement{Seq: e.Seq, Text: text, Name: e.Message.Name})
			}
		}
		if len(all) == maxPassages {
			break
		}
	}
	slices.Reverse(all)
	return all
}

func firstRequest(path []chat.Entry) int {
	for i := range path {
		if path[i].IsRequest() {
			return path[i].Seq
		}
	}
	return 0
}

func has(statements []chat.Statement, text string) bool {
	return slices.ContainsFunc(statements, func(s chat.Statement) bool { return s.Text == text })
}

// leaves reports whether a compaction takes the message of s out of the view.
func leaves(s chat.Statement, c *chat.Compaction) bool { return s.Seq < c.Cut && !c.Keeps(s.Seq) }

// passagesOf returns the parts of a message that can each be quoted alone.
func passagesOf(text string) (passages []string) {
	text = strings.TrimSpace(strings.ReplaceAll(text, chat.MediaMark, ""))
	if text == "" {
		return nil
	}
	if len(text) <= shortMessage {
		return []string{text}
	}
	start := 0
	for _, end := range paragraphEnds(text) {
		if end-start > maxPassage {
			passages = append(passages, typedEnds(text, start, end)...)
		} else if start < typedBytes || end > len(text)-typedBytes {
			passages = append(passages, strings.TrimSpace(text[start:end]))
		}
		start = end
	}
	return passages
}

// typedEnds returns the first and the last sentences of a message, as far as they are in the overlong paragraph from
// start to end.
func typedEnds(text string, start, end int) (ends []string) {
	if start == 0 {
		ends = append(ends, chat.WholeSentences(text, shortMessage))
	}
	if end == len(text) {
		closing := chat.Tail(text, shortMessage)
		if at := sentenceEnd.FindStringIndex(closing); at != nil && at[1] < len(closing) {
			ends = append(ends, strings.TrimSpace(closing[at[1]:]))
		}
	}
	return ends
}

var (
	sentenceEnd = regexp.MustCompile(`[^\d][.!?]\s+|[\n。！？]`)
	blankLine   = regexp.MustCompile(`\n\s*\n`)
	listItem    = regexp.MustCompile(`^\s*([-*•]|\d+[.)])\s`)
)

// paragraphEnds returns where each paragraph of text ends. A list belongs to the one that introduces it, and so does
// the paragraph after the list, which often has its exceptions.
func paragraphEnds(text string) (ends []int) {
	for _, gap := range blankLine.FindAllStringIndex(text, -1) {
		before := strings.TrimSpace(text[:gap[0]])
		lastLine := before[strings.LastIndexByte(before, '\n')+1:]
		introduces := strings.HasSuffix(before, ":") || strings.HasSuffix(before, "：")
		if !introduces && !listItem.MatchString(lastLine) && !listItem.MatchString(text[gap[1]:]) {
			ends = append(ends, gap[1])
		}
	}
	return append(ends, len(text))
}
