package views

import (
	"slices"
	"strings"

	"github.com/a-h/templ"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// Landing is where a link leads in a thread.
type Landing struct {
	Seq   int
	Query string // the search that found the entry, if any
}

// maxMarks bounds the marks in one message, which may be a book.
const maxMarks = 500

// withMarks renders the entry of the landing, with the words that were found in it marked.
func withMarks(t *Thread, e *chat.Entry, rendered templ.Component) templ.Component {
	if t.Landing.Query == "" {
		return rendered
	}
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, _ := html.ParseFragment(strings.NewReader(String(rendered)), root) // any text parses
	for _, node := range nodes {
		root.AppendChild(node)
	}
	texts := slices.DeleteFunc(slices.Collect(root.Descendants()), func(n *html.Node) bool { return !isContent(n) })
	marker := words.NewMarker(wordsOf(e), t.Landing.Query)
	left := maxMarks
	for _, text := range texts {
		left -= markIn(text, marker, left)
	}
	for _, element := range slices.Collect(root.Descendants()) {
		markSource(element, marker)
	}
	var out strings.Builder
	for node := range root.ChildNodes() {
		_ = html.Render(&out, node) // a Builder takes everything
	}
	return templ.Raw(out.String())
}

// asideTitle names an entry that a search can find and the thread does not show, and is empty for any other.
func (t *Thread) asideTitle(e *chat.Entry) string {
	switch {
	case e.Kind == chat.KindSetup:
		return "The system prompt that was set here"
	case e.Kind == chat.KindRule:
		return "A rule that was added here"
	case e.Kind == chat.KindPin && t.undone[e.Seq]:
		return "A note that is no longer pinned"
	}
	return ""
}

func wordsOf(e *chat.Entry) string {
	switch {
	case e.Message != nil:
		return chat.Unescaped(e.Message.WithCalls())
	case e.Setup != nil:
		return e.Setup.System
	}
	return e.Note
}

// isContent reports whether n is text that a search covers, and not a label of the page's or a formula's source.
func isContent(n *html.Node) bool {
	if n.Type != html.TextNode {
		return false
	}
	inside := false
	for parent := range n.Ancestors() {
		if parent.Data == "button" || parent.Data == "tex-formula" || hasClass(parent, "reasoning") {
			return false
		}
		inside = inside || parent.Data == "pre" || parent.Data == "b" || hasClass(parent, "plain", "prose", "gist")
	}
	return inside
}

func hasClass(n *html.Node, names ...string) bool {
	isWanted := func(class string) bool { return slices.Contains(names, class) }
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "class" && slices.ContainsFunc(strings.Fields(a.Val), isWanted)
	})
}

// markIn wraps at most so many matches of a text node in mark elements, and returns how many.
func markIn(text *html.Node, marker words.Marker, most int) (count int) {
	whole, done := text.Data, 0
	for from, to := range marker.Matches(whole) {
		if count == most {
			break
		}
		mark := newMark()
		mark.AppendChild(&html.Node{Type: html.TextNode, Data: whole[from:to]})
		text.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: whole[done:from]}, text)
		text.Parent.InsertBefore(mark, text)
		done = to
		count++
	}
	text.Data = whole[done:]
	return count
}

// markSource marks all of a formula or a link if the match is in its source or address, which is not shown.
func markSource(element *html.Node, marker words.Marker) {
	isSource := func(a html.Attribute) bool { return a.Key == "data-tex" || a.Key == "href" && isInProse(element) }
	at := slices.IndexFunc(element.Attr, isSource)
	if at < 0 {
		return
	}
	for range marker.Matches(element.Attr[at].Val) {
		mark := newMark()
		element.Parent.InsertBefore(mark, element)
		element.Parent.RemoveChild(element)
		mark.AppendChild(element)
		return
	}
}

func isInProse(n *html.Node) bool {
	isProse := func(parent *html.Node) bool { return hasClass(parent, "prose") }
	return slices.ContainsFunc(slices.Collect(n.Ancestors()), isProse)
}

func newMark() *html.Node {
	return &html.Node{Type: html.ElementNode, Data: "mark", DataAtom: atom.Mark}
}

// excerptOf returns as much of a text of the entry numbered seq as a page holds. That is its start, unless a search has
// led here and its first match lies further on.
func (t *Thread) excerptOf(seq int, text string) string {
	const lead = maxInline / 4 // bytes before the match
	landed := chat.Find(t.Transcript, t.Landing.Seq)
	if landed == nil || stored(landed) != seq || t.Landing.Query == "" || len(text) <= maxInline {
		return chat.Opening(text, maxInline)
	}
	for from := range words.NewMarker(text, t.Landing.Query).Matches(text) {
		if from < maxInline-lead {
			break
		}
		start := from - len(chat.Tail(text[:from], lead))
		return "…" + chat.Opening(text[start:], maxInline)
	}
	return chat.Opening(text, maxInline)
}
