// Package markdown turns a model's text into HTML that runs no script and loads nothing.
//
// Models mix Markdown with TeX, prices, paths and code, and escape none of them. So a sign counts as a mark only
// where it can hardly be anything else, and is otherwise shown as it was written.
package markdown

import (
	"bytes"
	"regexp"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// MaxText is the size in bytes of the longest text that is rendered: parsing takes more than linear time.
const MaxText = 128 << 10

// Renderer renders texts. It is safe for concurrent use.
type Renderer struct{ engine goldmark.Markdown }

var (
	// Whole is for a finished text.
	Whole = newRenderer(nodes{highlight: true})
	// Arriving is for a text that is rendered again as it grows. It spares the cost of colouring code.
	Arriving = newRenderer(nodes{})

	sanitiser = newSanitiser()
)

// HTML renders text, and reports false if it has to be shown plain instead.
func (r Renderer) HTML(text string) (string, bool) {
	if len(text) > MaxText {
		return "", false
	}
	var out bytes.Buffer
	if err := r.engine.Convert([]byte(text), &out); err != nil {
		return "", false
	}
	return sanitiser.SanitizeReader(&out).String(), true
}

// newRenderer leaves out raw HTML and the definitions of links, which would both vanish from the page.
func newRenderer(own nodes) Renderer {
	reading := parser.NewParser(
		parser.WithBlockParsers(inOrder(blockParsers()...)...),
		parser.WithInlineParsers(inOrder(inlineParsers()...)...),
		parser.WithParagraphTransformers(inOrder(tables{})...),
		parser.WithASTTransformers(inOrder[parser.ASTTransformer](extension.NewTableASTTransformer(), lineEnds{})...),
	)
	writers := inOrder[renderer.NodeRenderer](
		own,
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.NewStrikethroughHTMLRenderer(),
	)
	return Renderer{goldmark.New(
		goldmark.WithParser(reading),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(writers...)),
	)}
}

// inOrder gives each part precedence over those after it.
func inOrder[T any](parts ...T) []util.PrioritizedValue {
	ranked := make([]util.PrioritizedValue, len(parts))
	for rank, part := range parts {
		ranked[rank] = util.Prioritized(part, rank)
	}
	return ranked
}

func newSanitiser() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li")
	p.AllowElements("em", "strong", "del", "code", "pre", "table", "thead", "tbody", "tr", "th", "td")
	p.AllowNoAttrs().OnElements("span")

	classes := regexp.MustCompile(`^(code|copy|table|source|hl-[a-z0-9]+)$`)
	p.AllowAttrs("class").Matching(classes).OnElements("div", "span", "button")
	p.AllowAttrs("type").Matching(regexp.MustCompile(`^button$`)).OnElements("button")
	p.AllowAttrs("tabindex").Matching(regexp.MustCompile(`^0$`)).OnElements("pre", "div")
	p.AllowAttrs("start", "value").Matching(bluemonday.Integer).OnElements("ol", "li")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	p.AllowAttrs("data-tex", "data-display").OnElements("tex-formula")

	p.AllowAttrs("href", "title").OnElements("a")
	p.AllowURLSchemes("http", "https", "mailto")
	p.RequireParseableURLs(true).RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
	return p
}
