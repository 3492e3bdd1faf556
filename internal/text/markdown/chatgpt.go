package markdown

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// chatGPTMark matches what ChatGPT's page replaces by a link, a name or a picture: a kind and its arguments, between
// characters of Unicode's private area. Others of those enclose a cited passage. Older replies cite in brackets.
var chatGPTMark = regexp.MustCompile(
	`\x{e200}(\w*)\x{e202}?([^\x{e200}\x{e201}]*)\x{e201}|[\x{e203}\x{e204}\x{e206}]|【[\d:]+†[^】]*】`)

// WithoutChatGPTMarks returns a text with each mark replaced by what shownAs has for it, or else by the name in it.
// The map may be nil.
func WithoutChatGPTMarks(text string, shownAs map[string]string) string {
	if !strings.ContainsAny(text, "\ue200\ue203†") {
		return text
	}
	return chatGPTMark.ReplaceAllStringFunc(text, func(mark string) string {
		return cmp.Or(shownAs[mark], nameIn(mark))
	})
}

// nameIn returns the words of a mark that are a part of its sentence.
func nameIn(mark string) string {
	parts := chatGPTMark.FindStringSubmatch(mark)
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
