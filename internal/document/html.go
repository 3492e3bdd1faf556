package tool

import (
	"fmt"
	"io"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"codeberg.org/readeck/go-readability/v2/render"
	"golang.org/x/net/html"
)

// maxScored is the most elements in a page whose main text is searched for. That search cannot be interrupted.
const maxScored = 20_000

// readable returns a page's title and main text, without its navigation. Preformatted text keeps its lines.
// Where no main text can be told, it returns all the text.
func readable(page io.Reader) (string, error) {
	document, err := html.Parse(page)
	if err != nil {
		return "", fmt.Errorf("the page cannot be read: %w", err)
	}
	dropFurniture(document)
	parser := readability.NewParser()
	parser.MaxElemsToParse = maxScored
	article, err := parser.ParseDocument(document, nil)
	if err != nil || article.Node == nil {
		return strings.TrimSpace(render.InnerText(document)), nil
	}
	return strings.TrimSpace(article.Title() + "\n\n" + render.InnerText(article.Node)), nil
}

// dropFurniture removes what a page itself marks as no content. Readability would keep it on a short page.
func dropFurniture(document *html.Node) {
	var furniture []*html.Node
	for node := range document.Descendants() {
		if node.Type != html.ElementNode {
			continue
		}
		switch node.Data {
		case "nav", "noscript", "template":
			furniture = append(furniture, node)
		}
	}
	for _, node := range furniture {
		node.Parent.RemoveChild(node)
	}
}
