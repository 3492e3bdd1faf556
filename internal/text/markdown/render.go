package markdown

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
	chromahtml "github.com/alecthomas/chroma/v2/formatters/html"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/alecthomas/chroma/v2/styles"
	"github.com/gohugoio/hugo-goldmark-extensions/passthrough"
	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// maxHighlighted is the size in bytes of the longest code that is highlighted, which takes more than linear time.
const maxHighlighted = 24 << 10

var formatter = chromahtml.New(
	chromahtml.WithClasses(true),
	chromahtml.ClassPrefix("hl-"),
	chromahtml.PreventSurroundingPre(true),
)

// nodeRenderer replaces goldmark's HTML for some kinds of node.
type nodeRenderer struct{ highlight bool }

func (n nodeRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, n.renderCode)
	r.Register(ast.KindCodeBlock, n.renderCode)
	r.Register(ast.KindImage, renderImage)
	r.Register(extended.KindTable, renderTable)
	r.Register(ast.KindRawHTML, renderLineBreak)
	r.Register(passthrough.KindPassthroughInline, renderFormula)
}

// renderCode puts code under a heading with a button that copies it.
func (n nodeRenderer) renderCode(
	w util.BufWriter, source []byte, node ast.Node, entering bool,
) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var heading, language string
	if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		heading = string(fenced.Info.Value(source))
		language = string(fenced.Language(source))
	}
	if !n.highlight {
		language = ""
	}
	const block = `<div class="code"><span>%s</span><button class="copy" type="button">Copy</button>` +
		`<pre tabindex="0"><code>%s</code></pre></div>`
	code := string(node.Lines().Value(source))
	_, err := fmt.Fprintf(w, block, html.EscapeString(heading), highlighted(language, code))
	return ast.WalkSkipChildren, err
}

// highlighted returns code as HTML, with syntax highlighting if it can.
func highlighted(language, code string) string {
	plain := html.EscapeString(code)
	if language == "" || len(code) > maxHighlighted {
		return plain
	}
	lexer := lexers.Get(language)
	if lexer == nil {
		return plain
	}
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, code)
	if err != nil {
		return plain
	}
	var coloured strings.Builder
	if err := formatter.Format(&coloured, styles.Fallback, tokens); err != nil {
		return plain
	}
	return coloured.String()
}

// renderImage links to an image, because loading it would tell its host what the model put in the address.
func renderImage(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	markup := "</a>"
	if image, ok := node.(*ast.Image); ok && entering {
		markup = `<a href="` + html.EscapeString(string(image.Destination)) + `">Image: `
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

// renderTable wraps a table in a box that scrolls, and that the keyboard can focus.
func renderTable(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	markup := "</table></div>"
	if entering {
		markup = `<div class="table" tabindex="0"><table>`
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

// renderLineBreak renders inline HTML, of which mask leaves only <br>.
func renderLineBreak(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	_, err := w.WriteString("<br>\n")
	return ast.WalkContinue, err
}

var itemNumber = regexp.MustCompile(`^\s*(\d+)[.)]`)

// keepItemNumbers shows each item of a list with the number that it was given, where HTML would count up.
func keepItemNumbers(document ast.Node, source []byte) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if entering && node.Kind() == ast.KindListItem {
			if number := itemNumber.FindSubmatch(source[node.Pos():]); number != nil {
				node.SetAttributeString("value", number[1])
			}
		}
		return ast.WalkContinue, nil
	})
}
