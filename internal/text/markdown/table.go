package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// disguised keys a copy of the source, of the same length, in which no bar in a formula or in code is left.
var disguised = parser.NewContextKey()

// filler stands in that copy for a sign that is no mark.
const filler = 'x'

// tables finds goldmark's tables, but cuts no cell inside a formula or code, and drops none.
type tables struct{}

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source := reader.Source()
	copied, ok := pc.Get(disguised).([]byte)
	if !ok {
		copied = bytes.Clone(source)
		pc.Set(disguised, copied)
	}
	for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		walkLine(source[:line.Stop], line.Start, line.Stop, func(found span) { hideBars(copied, found) })
		if !bytes.ContainsRune(line.Value(source), '|') {
			copied[line.Start] = filler // or a lone minus would be the rule under a table's head
		}
	}

	// Cells are offsets, so what is found in the copy is then read from the source.
	parent := paragraph.Parent()
	next := paragraph.NextSibling()
	extension.NewTableParagraphTransformer().Transform(paragraph, text.NewReader(copied), pc)
	last := parent.LastChild()
	if next != nil {
		last = next.PreviousSibling()
	}
	if table, ok := last.(*extended.Table); ok {
		for row := table.FirstChild(); row != nil; row = row.NextSibling() {
			keepSurplus(row.LastChild(), source)
		}
	}
}

// hideBars leaves the escaped ones, which cut no cell, and from which goldmark takes the backslash in code.
func hideBars(source []byte, found span) {
	if found.cutOff {
		return
	}
	for at := found.start + 1; at < found.stop; at++ {
		if source[at] == '|' && source[at-1] != '\\' {
			source[at] = filler
		}
	}
}

// keepSurplus extends a row's last cell over the cells for which the table has no columns.
func keepSurplus(cell ast.Node, source []byte) {
	if cell == nil || cell.Lines().Len() == 0 {
		return
	}
	content := cell.Lines().At(0)
	rest, _, _ := bytes.Cut(source[content.Stop:], []byte("\n"))
	content.Stop += len(bytes.TrimRight(rest, "| \t\r"))
	cell.Lines().Set(0, content)
}
