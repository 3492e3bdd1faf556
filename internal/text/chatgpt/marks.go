// Package chatgpt turns the private marks in the texts of a ChatGPT export into what its page shows for them.
package chatgpt

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// anyMark matches what ChatGPT's page replaces by a link, a name or a picture: a kind and its arguments, between
// characters of Unicode's private area. Others of those enclose a cited passage. Older replies cite in brackets.
var anyMark = regexp.MustCompile(
	`\x{e200}(\w*)\x{e202}?([^\x{e200}\x{e201}]*)\x{e201}|[\x{e203}\x{e204}\x{e206}]|【[\d:]+†[^】]*】`)

// nothingShown stands for a message that was only marks.
const nothingShown = "[A picture or list that the export does not hold]"

// HasMarks reports whether text has any.
func HasMarks(text string) bool {
	return strings.ContainsAny(text, "\ue200\ue203†") && anyMark.MatchString(text)
}

// Shown returns the whole text of a message as it reads without its marks. See WithoutMarks.
func Shown(text string, shownAs map[string]string) string {
	if !HasMarks(text) {
		return text
	}
	return cmp.Or(strings.TrimRight(WithoutMarks(text, shownAs), " "), nothingShown)
}

// WithoutMarks returns a text with each mark replaced by what shownAs has for it, or else by the name in it.
// The map may be nil.
func WithoutMarks(text string, shownAs map[string]string) string {
	return anyMark.ReplaceAllStringFunc(text, func(mark string) string { return cmp.Or(shownAs[mark], nameIn(mark)) })
}

// Offsets returns a function from a place in text, in bytes, to the same place in Shown(text, nil).
// A place inside a mark goes to the mark's start.
func Offsets(text string) func(int) int {
	marks := anyMark.FindAllStringIndex(text, -1)
	length := len(Shown(text, nil))
	return func(offset int) int {
		lost := 0
		for _, mark := range marks {
			start, end := mark[0], mark[1]
			if offset < end {
				offset = min(offset, start)
				break
			}
			lost += end - start - len(nameIn(text[start:end]))
		}
		return min(max(offset-lost, 0), length)
	}
}

// nameIn returns the words of a mark that are a part of its sentence.
func nameIn(mark string) string {
	parts := anyMark.FindStringSubmatch(mark)
	kind, arguments := parts[1], parts[2]
	switch {
	case strings.HasSuffix(kind, "entity"), kind == "product": // a sort or an id, the name, and more
		return gjson.Get(arguments, "1").Str
	case kind == "link_title", kind == "url", kind == "video":
		title, _, _ := strings.Cut(arguments, "\ue202")
		return title
	}
	return ""
}
