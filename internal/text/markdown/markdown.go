// Package markdown turns a model's text into HTML that runs no script and loads nothing.
//
// Models mix Markdown with TeX, prices, paths and code, and escape none of them. So goldmark parses a masked copy of
// the text, in which a letter replaces each character that is unlikely to be meant as markup. Its syntax tree holds
// only offsets, and is rendered against the original text.
package markdown

import (
	"bytes"
	"regexp"

	"github.com/gohugoio/hugo-goldmark-extensions/passthrough"
	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// MaxText is the size in bytes of the longest text that is rendered: parsing takes more than linear time.
const MaxText = 128 << 10

// Renderer renders texts. It is safe for concurrent use.
type Renderer struct{ markdown goldmark.Markdown }

var (
	// Whole is for a finished text.
	Whole = newRenderer(nodeRenderer{highlight: true})
	// Arriving is for a text that is rendered again as it streams in. It skips syntax highlighting.
	Arriving = newRenderer(nodeRenderer{})

	sanitiser = newSanitiser()
)

// HTML renders source, and reports false if it has to be shown as plain text instead.
func (r Renderer) HTML(source string) (string, bool) {
	if len(source) > MaxText {
		return "", false
	}
	original := []byte(source)
	document := r.markdown.Parser().Parse(text.NewReader(mask(original)))
	keepItemNumbers(document, original)
	var out bytes.Buffer
	if err := r.markdown.Renderer().Render(&out, original, document); err != nil {
		return "", false
	}
	return sanitiser.SanitizeReader(&out).String(), true
}

func newRenderer(nodes nodeRenderer) Renderer {
	const first = 0 // the priority that overrides goldmark's own
	formulas := passthrough.Delimiters{Open: string(formulaMark), Close: string(formulaMark)}
	return Renderer{goldmark.New(
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough,
			extension.Linkify,
			passthrough.New(passthrough.Config{InlineDelimiters: []passthrough.Delimiters{formulas}}),
		),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(escapeParser{}, first))),
		goldmark.WithRendererOptions(
			html.WithHardWraps(),
			html.WithWriter(verbatimWriter{html.DefaultWriter}),
			renderer.WithNodeRenderers(util.Prioritized(nodes, first)),
		),
	)}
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
