package document

import (
	"slices"
	"strconv"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isPlainCount reports whether Markdown can number a list as a browser does.
func isPlainCount(list *html.Node) bool {
	hasValue := func(item *html.Node) bool { return has(item, "value") }
	return !has(list, "reversed") && dom.GetAttributeOr(list, "type", "1") == "1" &&
		!slices.ContainsFunc(dom.AllChildElements(list), hasValue)
}

// writeNumbers turns a numbered list into paragraphs that start with their numbers.
func writeNumbers(list *html.Node) {
	items := slices.DeleteFunc(dom.AllChildElements(list), func(n *html.Node) bool { return !is(n, "li") })
	count, step := 1, 1
	if has(list, "reversed") {
		count, step = len(items), -1
	}
	count = countIn(list, "start", count)
	for _, item := range items {
		count = countIn(item, "value", count)
		item.InsertBefore(textNode(numeral(count, dom.GetAttributeOr(list, "type", ""))+". "), item.FirstChild)
		rename(item, atom.Div)
		count += step
	}
	rename(list, atom.Div)
}

func countIn(n *html.Node, name string, usual int) int {
	count, err := strconv.Atoi(dom.GetAttributeOr(n, name, ""))
	if err != nil {
		return usual
	}
	return count
}
