package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// deepestList is the most levels that a list or an outline has.
const deepestList = 10

// openCounts is how far each level of a list has come.
type openCounts [deepestList]listCount

// openLists numbers the items and the headings of an OpenDocument file, which need not hold the numbers.
type openLists struct {
	styles   map[string]*etree.Element // by name
	outline  *etree.Element            // the style of headings
	headings openCounts
	byID     map[string]*openCounts // for a list that goes on from one which it names
	byStyle  map[string]*openCounts // for one that goes on from the last of its style
}

// openList is one level of the list that is being read.
type openList struct {
	style  string
	depth  int
	counts *openCounts
}

// begin returns a list of the top level.
func (l *openLists) begin(e *etree.Element, style string) openList {
	counts := l.byID[cmp.Or(attribute(e, "continue-list"), attribute(e, "list-id"))]
	if counts == nil && isTrue(e, "continue-numbering") {
		counts = l.byStyle[style]
	}
	counts = cmp.Or(counts, new(openCounts))
	l.byStyle[style] = counts
	if id := cmp.Or(attribute(e, "list-id"), attribute(e, "id")); id != "" {
		l.byID[id] = counts
	}
	return openList{style: style, counts: counts}
}

func (d *openDocument) list(e *etree.Element) string {
	style := attribute(e, "style-name")
	if paragraphs := within(e, "p", "h"); style == "" && paragraphs != nil {
		style = d.inherited(paragraphs[0], func(style *etree.Element) string { return attribute(style, "list-style-name") })
	}
	list := d.lists.begin(e, style)
	if e.Tag == "numbered-paragraph" { // which is its own one item
		list.depth = min(max(number(e, "level", 1), 1), deepestList) - 1
		return d.item(e, list)
	}
	return d.items(e, list)
}

func (d *openDocument) items(e *etree.Element, list openList) string {
	return joined(e, func(item *etree.Element) string { return d.item(item, list) })
}

// item returns an item with the lists inside it. Only one that starts with words of its own has a label.
func (d *openDocument) item(item *etree.Element, list openList) string {
	var text strings.Builder
	isLabelled := item.Tag == "list-header"
	for _, e := range item.ChildElements() {
		switch {
		case e.Tag == "list":
			inner := openList{cmp.Or(attribute(e, "style-name"), list.style), min(list.depth+1, deepestList-1), list.counts}
			text.WriteString(d.items(e, inner))
			isLabelled = true
		case !isLabelled && (e.Tag == "p" || e.Tag == "h"):
			style := d.lists.styles[cmp.Or(attribute(item, "style-override"), list.style)]
			label := cmp.Or(list.counts.next(style, list.depth, item), "- ")
			text.WriteString(indent(list.depth) + label + d.styled(e) + "\n")
			isLabelled = true
		default:
			text.WriteString(d.text(e))
		}
	}
	return text.String()
}

// headingLabel counts a heading, and returns its number if the outline has any.
func (d *openDocument) headingLabel(h *etree.Element) string {
	isExempt := d.inherited(h, func(style *etree.Element) string {
		if list := style.SelectAttr("list-style-name"); list != nil {
			return strconv.FormatBool(list.Value == "") // which takes it out of the outline's count
		}
		return ""
	}) == "true"
	if isExempt || isTrue(h, "is-list-header") || strings.HasPrefix(h.Parent().Tag, "list-") {
		return ""
	}
	depth := min(max(number(h, "outline-level", 1), 1), deepestList) - 1
	return d.lists.headings.next(d.lists.outline, depth, h)
}

// next counts an item, and returns its label, or "" unless the style has numbers at that depth.
func (c *openCounts) next(style *etree.Element, depth int, item *etree.Element) string {
	var numerals []string
	for above := range depth + 1 { // one that was skipped counts as if it had had an item
		level := levelOf(style, above)
		c[above].advance(above == depth, number(level, "start-value", 1))
		if above == depth {
			c[above].n = number(item, "start-value", c[above].n)
		}
		first := attribute(level, "num-format")
		numerals = append(numerals, numeral(c[above].n, first))
		if first == "" {
			numerals[above] = ""
		}
	}
	clear(c[depth+1:])
	level := levelOf(style, depth)
	if attribute(level, "num-format") == "" {
		return ""
	}
	shown := numerals[max(len(numerals)-number(level, "display-levels", 1), 0):]
	shown = slices.DeleteFunc(shown, func(numeral string) bool { return numeral == "" })
	return attribute(level, "num-prefix") + strings.Join(shown, ".") + attribute(level, "num-suffix") + " "
}

// levelOf returns what a style, which may be nil, says of a depth.
func levelOf(style *etree.Element, depth int) *etree.Element {
	for _, level := range childrenOf(style) {
		if number(level, "level", 0) == depth+1 {
			return level
		}
	}
	return nil
}
