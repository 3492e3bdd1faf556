package document

import (
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// simplify removes markup that costs tokens and says little, and whatever a Markdown table cannot hold.
func simplify(root *html.Node) {
	applyRendering(root)
	for _, n := range all(root, "a", "b", "strong", "i", "em") {
		rename(n, atom.Span)
	}
	for _, picture := range all(root, "img") {
		name := ""
		if description := dom.GetAttributeOr(picture, "alt", ""); description != "" {
			name = unread("Picture", description)
		}
		dom.ReplaceNode(picture, textNode(name))
	}
	for _, t := range all(root, "table") {
		simplifyTable(t)
	}
}

func simplifyTable(t *html.Node) {
	if len(all(t, "table")) > 0 || len(all(t, "td", "th")) < 2 || dom.GetAttributeOr(t, "role", "") == "presentation" {
		flattenTable(t)
		return
	}
	for _, block := range all(t, "ul", "ol", "li", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6") {
		rename(block, atom.Div)
	}
	for n := range t.Descendants() {
		if n.Type == html.TextNode {
			n.Data = strings.ReplaceAll(n.Data, "|", `\|`)
		}
	}
}

// flattenTable turns a layout table into blocks, so that its cells do not run together.
func flattenTable(n *html.Node) {
	rename(n, atom.Div)
	for inner := range n.ChildNodes() {
		if is(inner, "thead", "tbody", "tfoot", "tr", "td", "th", "caption") {
			flattenTable(inner)
		}
	}
}

func rename(n *html.Node, to atom.Atom) {
	n.DataAtom = to
	n.Data = to.String()
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }
