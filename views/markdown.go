package views

import (
	"bytes"
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/a-h/templ"
	"github.com/alecthomas/chroma/v2"
	chromahtml "github.com/alecthomas/chroma/v2/formatters/html"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/alecthomas/chroma/v2/styles"
	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// Past these sizes in bytes, a text is shown plain and code without colours: both take more than linear time.
const (
	maxMarkdown    = 128 << 10
	maxHighlighted = 24 << 10
)

var (
	whole     = newMarkdown(nodes{highlight: true})
	arriving  = newMarkdown(nodes{})
	formatter = chromahtml.New(chromahtml.WithClasses(true), chromahtml.ClassPrefix("hl-"), chromahtml.PreventSurroundingPre(true))
	sanitiser = newSanitiser()
)

// newMarkdown leaves out the parsers of raw HTML, so that a model's tags stay text and no word is lost.
func newMarkdown(n nodes) goldmark.Markdown {
	blocks := parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000))
	inlines := parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(mathsParser{}, 150), util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500))
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(blocks, inlines, parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(markup.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(n, 100))))
}

func newSanitiser() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li", "em", "strong", "del",
		"code", "table", "thead", "tbody", "tr", "th", "td")
	p.AllowNoAttrs().OnElements("span")
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^(code|copy|hl-[a-z0-9]+)$`)).OnElements("div", "span", "button")
	p.AllowAttrs("type").Matching(regexp.MustCompile(`^button$`)).OnElements("button")
	p.AllowAttrs("tabindex").Matching(regexp.MustCompile(`^0$`)).OnElements("pre")
	p.AllowElements("pre")
	p.AllowNoAttrs().OnElements(strings.Fields("math mrow mi mn mo mtext mfrac msqrt mroot msub msup msubsup munder mover munderover mtable mtr mtd")...)
	p.AllowAttrs("display", "mathvariant", "stretchy", "linethickness").Matching(regexp.MustCompile(`^\w+$`)).OnElements("math", "mi", "mo", "mfrac")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	p.AllowAttrs("href").OnElements("a")
	p.AllowURLSchemes("http", "https", "mailto")
	p.RequireParseableURLs(true).RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
	return p
}

// markdown renders a model's text. It runs no script and loads nothing.
func markdown(engine goldmark.Markdown, text string) templ.Component {
	var out bytes.Buffer
	if len(text) > maxMarkdown || engine.Convert([]byte(text), &out) != nil {
		return plainText(text)
	}
	return templ.Raw(sanitiser.SanitizeReader(&out).String())
}

// nodes renders code blocks with a heading, and images as links.
type nodes struct{ highlight bool }

func (n nodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, n.code)
	r.Register(ast.KindCodeBlock, n.code)
	r.Register(ast.KindImage, image)
	r.Register(kindMaths, renderMaths)
}

func (n nodes) code(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	language, code := "", string(node.Lines().Value(source))
	if fenced, ok := node.(*ast.FencedCodeBlock); ok {
		language = string(fenced.Language(source))
	}
	_, _ = w.WriteString(`<div class="code"><span>` + html.EscapeString(language) + `</span><button class="copy" type="button">Copy</button><pre tabindex="0"><code>`)
	if !n.highlight || !highlight(w, language, code) {
		_, _ = w.WriteString(html.EscapeString(code))
	}
	_, err := w.WriteString("</code></pre></div>")
	return ast.WalkSkipChildren, err
}

func highlight(w io.Writer, language, code string) bool {
	if language == "" || len(code) > maxHighlighted {
		return false
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return false
	}
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, code)
	return err == nil && formatter.Format(w, styles.Fallback, tokens) == nil
}

func image(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	text := "</a>"
	if picture, ok := node.(*ast.Image); ok && entering {
		text = `<a href="` + html.EscapeString(string(picture.Destination)) + `">Image: `
	}
	_, err := w.WriteString(text)
	return ast.WalkContinue, err
}
