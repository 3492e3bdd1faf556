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
	for _, list := range all(root, "ol") {
		if !isPlainCount(list) {
			writeNumbers(list)
		}
	}
	for _, a := range all(root, "a") {
		if before := a.PrevSibling; before != nil && is(before, "a") { // as in a menu, which a style sheet spaces out
			a.Parent.InsertBefore(textNode(" "), a)
		}
		if after := a.NextSibling; after != nil && meetInDigits(dom.CollectText(a), dom.CollectText(after)) {
			a.Parent.InsertBefore(textNode(" "), after) // as after the number of a footnote
		}
	}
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
		if is(t, "table") { // or it has become a part of a cell
			simplifyTable(t)
		}
	}
}

func simplifyTable(t *html.Node) {
	if isLayout(t) {
		flattenTable(t)
		return
	}
	unmerge(t)
	for _, inner := range all(t, "table") {
		unmerge(inner)
		tableAsLines(inner)
	}
	for _, list := range all(t, "ol") {
		writeNumbers(list)
	}
	for _, block := range all(t, "ul", "li", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6") {
		rename(block, atom.Div)
	}
	for n := range t.Descendants() {
		if n.Type == html.TextNode {
			n.Data = strings.ReplaceAll(n.Data, "|", `\|`)
		}
	}
}

// isLayout reports whether a table only arranges a page. One with tables in it does, unless it is a small grid.
func isLayout(t *html.Node) bool {
	const longestGrid = 2000 // bytes of text
	cells := len(all(t, "td", "th"))
	if cells < 2 || dom.GetAttributeOr(t, "role", "") == "presentation" {
		return true
	}
	if len(all(t, "table")) == 0 {
		return false
	}
	rows := ownParts(t, "tr")
	isGrid := len(rows) > 1 && len(ownParts(t, "td", "th")) > len(rows)
	return !isGrid || len(ownParts(t, "th")) == 0 && len(dom.CollectText(t)) > longestGrid
}

// ownParts returns a table's rows or cells, without those of the tables in it.
func ownParts(n *html.Node, tags ...string) (parts []*html.Node) {
	for inner := range n.ChildNodes() {
		if is(inner, tags...) {
			parts = append(parts, inner)
		} else if is(inner, "thead", "tbody", "tfoot", "tr") {
			parts = append(parts, ownParts(inner, tags...)...)
		}
	}
	return parts
}

// tableAsLines makes a table fit into another's cell: a line for each row, with bars between its cells.
func tableAsLines(t *html.Node) {
	for _, row := range ownParts(t, "tr") {
		for i, cell := range ownParts(row, "td", "th") {
			if i > 0 {
				row.InsertBefore(textNode(" | "), cell)
			}
			rename(cell, atom.Span)
		}
		row.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: atom.Br, Data: atom.Br.String()})
		rename(row, atom.Span)
	}
	for _, group := range ownParts(t, "thead", "tbody", "tfoot") {
		rename(group, atom.Span)
	}
	flattenTable(t)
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
