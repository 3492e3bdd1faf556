package markdown

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxFormula is the size in bytes of the longest formula that is typeset, which the browser does on its main thread.
const maxFormula = 2 << 10

var (
	kindFormula = ast.NewNodeKind("Formula")

	// A macro of a few bytes can grow without bound, so TeX that defines one is not typeset. Nor are the
	// typesetter's own commands, which have an @ in their names.
	definition = regexp.MustCompile(`\\([gex]?def|(future)?let|(re)?newcommand|providecommand)([^a-zA-Z]|$)|\\[a-z]*@`)
	// An environment's name, and the count of columns if it is small: alignat makes as many as it is told to.
	beginning = regexp.MustCompile(`\\begin\s*(\{[a-zA-Z*]+\})?\s*(\{\d\d?\})?`)
	// TeX would drop the rest of the line after the sign in "50% of x".
	comment = regexp.MustCompile(`(^|[^\\])(\\\\)*%`)
)

// formula is TeX, as it was written.
type formula struct {
	ast.BaseInline
	span
	written string
}

func (*formula) Kind() ast.NodeKind { return kindFormula }
func (*formula) Dump([]byte, int)   {}

// tex returns what is to be typeset, and reports false if the formula has to stay as it was written.
func (f *formula) tex() (string, bool) {
	if f.cutOff {
		return "", false
	}
	tex := f.written
	if !f.areTeX {
		tex = strings.TrimSuffix(strings.TrimPrefix(tex, f.opening), f.closing)
	}
	return tex, isBounded(tex) && !comment.MatchString(tex)
}

// isBounded reports whether typesetting tex is sure to take little time and memory.
func isBounded(tex string) bool {
	if len(tex) > maxFormula || definition.MatchString(tex) {
		return false
	}
	for _, match := range beginning.FindAllStringSubmatch(tex, -1) {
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

func parseFormula(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	_, here := block.PeekLine()
	lines := parent.Lines()
	source := block.Source()[:lines.At(lines.Len()-1).Stop]
	found, ok := formulaAt(source, here.Start)
	if !ok {
		return nil
	}
	// Read line by line, which leaves out the marks of the quotes and lists around the formula.
	var written strings.Builder
	for line, segment := block.PeekLine(); line != nil; line, segment = block.PeekLine() {
		if found.stop < segment.Stop || segment.Stop == len(source) {
			length := max(0, found.stop-segment.Start)
			written.Write(line[:length])
			block.Advance(length)
			break
		}
		written.Write(line)
		block.AdvanceLine()
	}
	return &formula{span: found, written: written.String()}
}

// renderFormula writes the source. static/formula.js typesets it in the element that it knows.
func renderFormula(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	f, ok := node.(*formula)
	if !ok || !entering {
		return ast.WalkContinue, nil
	}
	markup := `<span class="source">` + html.EscapeString(f.written) + `</span>`
	if tex, ok := f.tex(); ok {
		const element = `<tex-formula data-display="%t" data-tex="%s">%s</tex-formula>`
		markup = fmt.Sprintf(element, f.display, html.EscapeString(tex), markup)
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}
