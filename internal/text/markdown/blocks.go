package markdown

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxDepth is how many blocks may lie within one another. The marks of deeper ones stay text.
const maxDepth = 32

var (
	// formulaEnd keys the offset at which the latest formula ends.
	formulaEnd = parser.NewContextKey()

	underline  = regexp.MustCompile(`^\s*(===|---)`)
	quoteMark  = regexp.MustCompile(`^\s*>(>?\s|$|[\pL*"])`)
	loneSign   = regexp.MustCompile(`^\s*[-+*]\s*$`)
	itemNumber = regexp.MustCompile(`^\s*(\d+)[.)]`)
)

func blockParsers() []parser.BlockParser {
	return []parser.BlockParser{
		wary{parser.NewSetextHeadingParser(), opensWith(underline)},
		wary{parser.NewThematicBreakParser(), nil},
		lists{wary{parser.NewListParser(), opensList}},
		lists{wary{parser.NewListItemParser(), nil}},
		wary{parser.NewCodeBlockParser(), nil},
		wary{parser.NewATXHeadingParser(), nil},
		wary{parser.NewFencedCodeBlockParser(), nil},
		wary{parser.NewBlockquoteParser(), opensQuote},
		paragraphs{parser.NewParagraphParser()},
	}
}

// wary opens no block inside a formula, nor where its own test says that a mark is a sign.
type wary struct {
	parser.BlockParser
	opens func(parent ast.Node, line []byte) bool // nil means always
}

func (w wary) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	refused := w.opens != nil && !w.opens(parent, line)
	if refused || inFormula(reader, pc) {
		return nil, parser.NoChildren
	}
	return w.BlockParser.Open(parent, reader, pc)
}

func opensWith(mark *regexp.Regexp) func(ast.Node, []byte) bool {
	return func(_ ast.Node, line []byte) bool { return mark.Match(line) }
}

// opensQuote leaves ">= 5" and ">>> print(x)" alone.
func opensQuote(parent ast.Node, line []byte) bool {
	return quoteMark.Match(line) && depth(parent) < maxDepth
}

// opensList takes a plus for a bullet only within another list. Elsewhere it is a sum's or a diff's.
func opensList(parent ast.Node, line []byte) bool {
	if hasPrefix(bytes.TrimSpace(line), "+") && parent.Kind() != ast.KindListItem {
		return false
	}
	return !loneSign.Match(line) && depth(parent) < maxDepth
}

func depth(node ast.Node) int {
	levels := 0
	for ; node.Parent() != nil; node = node.Parent() {
		levels++
	}
	return levels
}

// lists keeps the numbers that items were given, and keeps an item open to the end of its formula.
type lists struct{ wary }

func (l lists) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	node, state := l.wary.Open(parent, reader, pc)
	item, ok := node.(*ast.ListItem)
	if !ok {
		return node, state
	}
	if number := itemNumber.FindSubmatch(line); number != nil {
		item.SetAttributeString("value", number[1])
	}
	return item, state
}

func (l lists) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if !inFormula(reader, pc) {
		return l.wary.Continue(node, reader, pc)
	}
	line, _ := reader.PeekLine()
	reader.Advance(len(line) - len(bytes.TrimLeft(line, " \t")))
	return parser.Continue | parser.HasChildren
}

// paragraphs notes the formulas that go on past their first line, and keeps each in one paragraph.
type paragraphs struct{ parser.BlockParser }

func (p paragraphs) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	noteFormulas(reader, pc)
	return p.BlockParser.Open(parent, reader, pc)
}

func (p paragraphs) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	line, _ := reader.PeekLine()
	if util.IsBlank(line) && inFormula(reader, pc) {
		return parser.Continue | parser.NoChildren
	}
	noteFormulas(reader, pc)
	return p.BlockParser.Continue(node, reader, pc)
}

func noteFormulas(reader text.Reader, pc parser.Context) {
	_, line := reader.PeekLine()
	end, _ := pc.Get(formulaEnd).(int)
	walkLine(reader.Source(), max(line.Start, end), line.Stop, func(found span) {
		// A formula that is cut off ends with its last sign, so that the line after it may open a block.
		pc.Set(formulaEnd, len(bytes.TrimRight(reader.Source()[:found.stop], " \t\r\n>")))
	})
}

// inFormula reports whether the line that is being read starts inside a formula.
func inFormula(reader text.Reader, pc parser.Context) bool {
	_, line := reader.PeekLine()
	end, _ := pc.Get(formulaEnd).(int)
	return line.Start < end
}
