package views

import (
	"bytes"
	"html"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMaths is the length in bytes of the longest formula.
const maxMaths = 2048

var kindMaths = ast.NewNodeKind("Maths")

// maths is a formula in TeX.
type maths struct {
	ast.BaseInline
	tex     string
	display bool
}

func (*maths) Kind() ast.NodeKind { return kindMaths }
func (*maths) Dump([]byte, int)   {}

// mathsParser finds formulas between $ or \( \), and displayed ones between $$ or \[ \].
type mathsParser struct{}

func (mathsParser) Trigger() []byte { return []byte{'$', '\\'} }

func (mathsParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	for _, marks := range [][2]string{{"$$", "$$"}, {`\[`, `\]`}, {`\(`, `\)`}, {"$", "$"}} {
		if !bytes.HasPrefix(line, []byte(marks[0])) {
			continue
		}
		number, position := block.Position()
		block.Advance(len(marks[0]))
		if tex, ok := readUntil(block, marks[1]); ok && (marks[0] != "$" || isFormula(tex, block.Peek())) {
			return &maths{tex: string(tex), display: marks[0] == "$$" || marks[0] == `\[`}
		}
		block.SetPosition(number, position)
		break
	}
	return nil
}

func readUntil(block text.Reader, mark string) (tex []byte, found bool) {
	for line, _ := block.PeekLine(); line != nil && len(tex) < maxMaths; line, _ = block.PeekLine() {
		line = line[:min(len(line), maxMaths)]
		if at := bytes.Index(line, []byte(mark)); at >= 0 {
			block.Advance(at + len(mark))
			return append(tex, line[:at]...), len(tex)+at > 0
		}
		tex = append(tex, line...)
		block.AdvanceLine()
	}
	return nil, false
}

// isFormula tells $x$ from "between $5 and $6".
func isFormula(tex []byte, next byte) bool {
	return len(bytes.TrimSpace(tex)) == len(tex) && !bytes.ContainsAny(tex, "\n`") && (next < '0' || next > '9')
}

// renderMaths writes MathML, or the TeX as it is if it uses something that is not known.
func renderMaths(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	formula, ok := node.(*maths)
	if !ok || !entering {
		return ast.WalkContinue, nil
	}
	markup, known := mathML(formula.tex, formula.display)
	if !known {
		markup = "<code>" + html.EscapeString(formula.tex) + "</code>"
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}
