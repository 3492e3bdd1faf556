package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Where a browser shows something other than an element's text. Only inline styles count, not style sheets.

var (
	hiddenStyle = regexp.MustCompile(`display\s*:\s*none`)
	struckStyle = regexp.MustCompile(`line-through`)
	placedStyle = regexp.MustCompile(`vertical-align\s*:\s*(super|sub)`)
	fontStyle   = regexp.MustCompile(`font-family\s*:([^;]*)`)
	apartStyle  = regexp.MustCompile(`display\s*:\s*(inline-)?(flex|grid)`)
)

func applyRendering(page *html.Node) {
	// The innermost come first, so that each is ready when the one around it is made text.
	for _, n := range slices.Backward(slices.Collect(page.Descendants())) {
		if n.Type != html.ElementNode {
			continue
		}
		followFont(n)
		followStyle(n)
		if text, replaces := shownText(n); replaces && n.Parent != nil {
			dom.ReplaceNode(n, textNode(text))
		}
	}
}

// followFont gives an element's text the characters that its font shows, where that is a font of symbols.
func followFont(n *html.Node) {
	fonts := dom.GetAttributeOr(n, "face", "")
	if named := fontStyle.FindStringSubmatch(dom.GetAttributeOr(n, "style", "")); named != nil {
		fonts = named[1]
	}
	first, _, _ := strings.Cut(fonts, ",")
	font := strings.Trim(first, ` "'`)
	if _, isSymbolic := symbolFonts[font]; !isSymbolic {
		return
	}
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			inner.Data = inFont(font, inner.Data)
		}
	}
}

func followStyle(n *html.Node) {
	style := dom.GetAttributeOr(n, "style", "")
	isHidden := has(n, "hidden") || hiddenStyle.MatchString(style)
	switch {
	case isHidden && !is(n, "html", "body", "td", "th"): // a script may show the page, and a cell keeps its column
		dom.RemoveNode(n)
	case struckStyle.MatchString(style):
		n.InsertBefore(textNode("~~"), n.FirstChild)
		n.AppendChild(textNode("~~"))
	case placedStyle.MatchString(style) && is(n, "span", "font", "a"):
		rename(n, atom.Sup)
		if placedStyle.FindStringSubmatch(style)[1] == "sub" {
			rename(n, atom.Sub)
		}
	case apartStyle.MatchString(style):
		for _, inner := range dom.AllChildElements(n) {
			n.InsertBefore(textNode(" "), inner)
		}
	}
}

// shownText returns the text that takes an element's place, if any does.
func shownText(n *html.Node) (text string, replaces bool) {
	part := func(index int) string {
		if parts := dom.AllChildElements(n); index < len(parts) {
			return dom.CollectText(parts[index])
		}
		return ""
	}
	switch n.Data {
	case "sup":
		return superscript(dom.CollectText(n)), true
	case "sub":
		return subscript(dom.CollectText(n)), true
	case "msub", "munder":
		return part(0) + subscript(part(1)), true
	case "msubsup", "munderover":
		return part(0) + subscript(part(1)) + superscript(part(2)), true
	case "mroot":
		return root(part(1), part(0)), true
	case "mtable", "mmultiscripts", "menclose", "mover", "mphantom":
		return unread("Part of an equation", ""), true
	case "mfrac":
		return "(" + part(0) + ")/(" + part(1) + ")", true
	case "msup":
		return part(0) + superscript(part(1)), true
	case "msqrt":
		rename(n, atom.Span)
		n.InsertBefore(textNode("√("), n.FirstChild)
		n.AppendChild(textNode(")"))
	case "annotation", "template":
		return "", true
	case "svg":
		return svgText(n), true
	case "input":
		return inputText(n), true
	case "textarea":
		return " " + dom.CollectText(n) + " ", true
	case "select":
		options := all(n, "option")
		chosen := max(slices.IndexFunc(options, func(option *html.Node) bool { return has(option, "selected") }), 0)
		if chosen < len(options) {
			return " " + dom.CollectText(options[chosen]) + " ", true
		}
	}
	return "", false
}

func svgText(n *html.Node) (text string) {
	for _, label := range all(n, "text") {
		text += " " + dom.CollectText(label)
	}
	return text
}

func inputText(n *html.Node) string {
	switch cmp.Or(dom.GetAttributeOr(n, "type", ""), "text") {
	case "checkbox", "radio":
		return checkBox(has(n, "checked")) + " "
	case "hidden", "password":
		return ""
	}
	return " " + dom.GetAttributeOr(n, "value", "") + " "
}

func has(n *html.Node, name string) bool {
	_, found := dom.GetAttribute(n, name)
	return found
}
