package markdown

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	webAddress = `(?i:https?://|mailto:)`
	// escapable are the signs that a model puts a backslash before to keep them from being marks.
	escapable = "*_`~$#|[]<>"
	// maxLabel is how many bytes after a bracket are searched for a link's address.
	maxLabel = 1 << 10
)

var (
	linkPart    = regexp.MustCompile(`^(!?\[([^\[\]]|\[[^\[\]]*\])*)?\]\(<?` + webAddress + `[^\[\]]*\)`)
	angledLink  = regexp.MustCompile(`^<` + webAddress)
	lineBreak   = regexp.MustCompile(`^(?i)<br ?/?>`)
	spaceEntity = regexp.MustCompile(`^&(nbsp|ensp|emsp);`)
	// In a Windows path or a regular expression, backslashes are meant.
	pathOrPattern = regexp.MustCompile(`\\[\pL\d.\\]|\b[A-Za-z]:\\|[.%]\\`)
)

func inlineParsers() []parser.InlineParser {
	return []parser.InlineParser{
		parser.NewCodeSpanParser(),
		inline{`$\`, parseFormula},
		inline{`\`, parseBackslash},
		inline{"&", parseAmpersand},
		inline{"<", parseAngle},
		links{parser.NewLinkParser()},
		inline{"*_~", parseEmphasis},
		extension.NewLinkifyParser(),
	}
}

// inline makes a parser of a function.
type inline struct {
	triggers string
	parse    func(parent ast.Node, block text.Reader, pc parser.Context) ast.Node
}

func (i inline) Trigger() []byte { return []byte(i.triggers) }

func (i inline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	return i.parse(parent, block, pc)
}

// literal takes the next bytes as text, whatever they are.
func literal(block text.Reader, length int) ast.Node {
	line, _ := block.PeekLine()
	node := ast.NewString(line[:length])
	node.SetRaw(true)
	block.Advance(length)
	return node
}

// parseBackslash keeps every backslash but those that escape a mark.
func parseBackslash(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	beforeMark := len(line) > 1 && strings.IndexByte(escapable, line[1]) >= 0
	if !beforeMark {
		return literal(block, 1)
	}
	if pathOrPattern.Match(wordAround(block.Source(), segment.Start)) {
		return literal(block, len(`\*`))
	}
	return nil
}

func wordAround(source []byte, at int) []byte {
	const spaces = " \t\r\n"
	before := source[max(0, at-maxLead):at]
	after := source[at:min(len(source), at+maxLead)]
	start := at - len(before) + bytes.LastIndexAny(before, spaces) + 1
	if length := bytes.IndexAny(after, spaces); length >= 0 {
		return source[start : at+length]
	}
	return source[start : at+len(after)]
}

// parseAmpersand keeps entities as they are written, but for those that lay text out.
func parseAmpersand(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if spaceEntity.Match(line) {
		return nil
	}
	return literal(block, 1)
}

// parseAngle knows web addresses, and <br> in a cell, which has no other way to break a line. All else stays text.
func parseAngle(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if angledLink.Match(line) {
		return parser.NewAutoLinkParser().Parse(parent, block, pc)
	}
	tag := lineBreak.Find(line)
	if tag == nil || parent.Kind() != extended.KindTableCell {
		return nil
	}
	block.Advance(len(tag))
	node := ast.NewTextSegment(segment.WithStop(segment.Start))
	node.SetHardLineBreak(true)
	return node
}

// links parses only links that the page can follow, so that handlers[0](event) keeps its brackets and argument.
type links struct{ parser.InlineParser }

func (l links) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if !linkPart.Match(line[:min(len(line), maxLabel)]) {
		return nil
	}
	return l.InlineParser.Parse(parent, block, pc)
}

func (l links) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := l.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// lineEnds gives back the backslash at the end of a line, which goldmark takes for a line break's mark.
type lineEnds struct{}

func (lineEnds) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		line, ok := node.(*ast.Text)
		if !ok || !entering || !line.HardLineBreak() {
			return ast.WalkContinue, nil
		}
		if hasPrefix(reader.Source()[line.Segment.Stop:], `\`) {
			line.Segment.Stop++
		}
		return ast.WalkContinue, nil
	})
}
