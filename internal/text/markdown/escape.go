package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// verbatimWriter writes text with its backslashes and entities. Goldmark's own writer would resolve them, and it
// sees the original text, so no mask would stop it.
type verbatimWriter struct{ html.Writer }

// spaceEntities are resolved all the same, since models lay text out with them.
var spaceEntities = strings.NewReplacer("&nbsp;", "\u00a0", "&ensp;", "\u2002", "&emsp;", "\u2003")

func (v verbatimWriter) Write(w util.BufWriter, source []byte) {
	v.RawWrite(w, []byte(spaceEntities.Replace(string(source))))
}

// escapeParser drops the backslash of each escape that mask has left, which verbatimWriter would show.
type escapeParser struct{}

func (escapeParser) Trigger() []byte { return []byte{'\\'} }

func (escapeParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	const length = len(`\*`)
	line, segment := block.PeekLine()
	if len(line) < length {
		return nil
	}
	block.Advance(length)
	return ast.NewTextSegment(text.NewSegment(segment.Start+1, segment.Start+length))
}
