package markdown

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/gohugoio/hugo-goldmark-extensions/passthrough"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// maxFormula is the size in bytes of the longest formula that is typeset, which the browser does on its main thread.
const maxFormula = 2 << 10

var (
	// A macro of a few bytes can expand without bound, so TeX that defines one is not typeset. Nor are KaTeX's
	// internal commands, which have an @ in their names.
	definition = regexp.MustCompile(`\\([gex]?def|(future)?let|(re)?newcommand|providecommand)([^a-zA-Z]|$)|\\[a-z]*@`)
	// An environment's name, and its number of columns if that is small: alignat makes as many as it is told to.
	environment = regexp.MustCompile(`\\begin\s*(\{[a-zA-Z*]+\})?\s*(\{\d\d?\})?`)
	// TeX would drop the rest of the line after the percent sign in "50% of x".
	comment = regexp.MustCompile(`(^|[^\\])(\\\\)*%`)

	quotePrefix = regexp.MustCompile(`\n[ \t>]*>`)
)

// renderFormula writes a formula's source. If it is safe to typeset, static/formula.js finds it in a tex-formula.
func renderFormula(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	formula, ok := node.(*passthrough.PassthroughInline)
	if !ok || !entering {
		return ast.WalkContinue, nil
	}
	written := string(formula.Segment.Value(source))
	if isQuoted(node) {
		written = quotePrefix.ReplaceAllString(written, "\n")
	}
	markup := `<span class="source">` + html.EscapeString(written) + `</span>`
	d, ok := delimitersAt([]byte(written))
	tex := written
	if !d.environment {
		tex = strings.TrimSuffix(strings.TrimPrefix(tex, d.open), d.close)
	}
	if ok && isBounded(tex) && !comment.MatchString(tex) {
		const element = `<tex-formula data-display="%t" data-tex="%s">%s</tex-formula>`
		markup = fmt.Sprintf(element, d.display, html.EscapeString(tex), markup)
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

func isQuoted(node ast.Node) bool {
	return node != nil && (node.Kind() == ast.KindBlockquote || isQuoted(node.Parent()))
}

// isBounded reports whether typesetting tex is sure to take little time and memory.
func isBounded(tex string) bool {
	if len(tex) > maxFormula || definition.MatchString(tex) {
		return false
	}
	for _, match := range environment.FindAllStringSubmatch(tex, -1) {
		name, count := match[1], match[2]
		takesCount := strings.HasPrefix(name, "{alignat") || name == "{alignedat}"
		if name == "" {
			return false
		}
		if takesCount && count == "" {
			return false
		}
	}
	return true
}
