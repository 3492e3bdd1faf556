package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	tables "github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// maxScored is the most elements on which Readability, which is slow, looks for a page's main text.
const maxScored = 20_000

// readHTML returns a page's title and words, as Markdown. A page that has no words is its source.
func readHTML(file File) (Reading, error) {
	reading, err := Decode(file)
	if err != nil {
		return Reading{}, err
	}
	root, err := html.Parse(strings.NewReader(reading.Text))
	if err != nil {
		return Reading{}, fmt.Errorf("its HTML cannot be read (%w); save it as text", err)
	}
	title := titleOf(root)
	if file.Markup == MainText {
		root = mainText(root)
	}
	text, err := markdown(root)
	if err != nil {
		return Reading{}, errDamaged
	}
	if text != "" || file.Markup != WholePage {
		reading.Text = strings.TrimSpace(title + "\n\n" + text)
	}
	return reading, nil
}

func titleOf(root *html.Node) string {
	title := dom.FindFirstNode(root, func(n *html.Node) bool { return is(n, "title") && n.Namespace == "" })
	if title == nil {
		return ""
	}
	return strings.Join(strings.Fields(dom.CollectText(title)), " ")
}

// mainText returns the page's article without navigation, or the whole page if Readability finds none.
func mainText(root *html.Node) *html.Node {
	// Readability would keep these on a short page.
	for _, boilerplate := range all(root, "nav", "noscript", "template") {
		dom.RemoveNode(boilerplate)
	}
	parser := readability.NewParser()
	parser.MaxElemsToParse = maxScored
	article, err := parser.ParseDocument(root, nil)
	if err != nil {
		return root
	}
	return cmp.Or(article.Node, root)
}

func markdown(root *html.Node) (string, error) {
	simplify(root)
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a model would copy the backslashes into names
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
			strikethrough.NewStrikethroughPlugin(),
			tables.NewTablePlugin(
				tables.WithHeaderPromotion(true),
				tables.WithSkipEmptyRows(true),
				tables.WithNewlineBehavior(tables.NewlineBehaviorPreserve),
				tables.WithCellPaddingBehavior(tables.CellPaddingBehaviorMinimal),
			),
		),
	)
	entities := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	c.Register.TextTransformer(
		func(_ converter.Context, text string) string { return entities.Replace(text) }, converter.PriorityLate)
	text, err := c.ConvertNode(root)
	return string(text), err
}

func is(n *html.Node, tags ...string) bool {
	return n.Type == html.ElementNode && slices.Contains(tags, n.Data)
}

func all(root *html.Node, tags ...string) []*html.Node {
	return dom.FindAllNodes(root, func(n *html.Node) bool { return is(n, tags...) })
}
