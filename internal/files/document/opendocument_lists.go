package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// openList is the list that is being read in an OpenDocument file.
type openList struct {
	style  string
	labels []string       // the numerals of the items that the present one is inside
	ended  map[string]int // the count at which a list of the top level ended, by style
}

func (d *openDocument) readList(e *etree.Element) string {
	outer := d.list.style
	defer func() { d.list.style = outer }()
	d.list.style = cmp.Or(attribute(e, "style-name"), outer)
	depth := len(d.list.labels)
	level := d.listLevel(depth)

	count := number(level, "start-value", 1) - 1
	if depth == 0 && (attribute(e, "continue-numbering") == "true" || attribute(e, "continue-list") != "") {
		count = d.list.ended[d.list.style]
	}
	var text strings.Builder
	for _, item := range e.ChildElements() {
		hasWords := item.Tag == "list-item" && cmp.Or(child(item, "p"), child(item, "h")) != nil
		if hasWords || count == 0 {
			count = number(item, "start-value", count+1)
		}
		d.list.labels = append(d.list.labels, numeral(count, attribute(level, "num-format")))
		if hasWords {
			text.WriteString(indent(depth) + d.list.label(level))
		}
		text.WriteString(strings.TrimLeft(d.inner(item), "\n#"))
		d.list.labels = d.list.labels[:depth]
	}
	if depth == 0 {
		d.list.ended[d.list.style] = count
	}
	return text.String()
}

// listLevel returns the style of the present list at a depth, or nil unless that has numbers.
func (d *openDocument) listLevel(depth int) *etree.Element {
	style := d.lists[d.list.style]
	if style == nil {
		return nil
	}
	levels := style.SelectElements("list-level-style-number")
	at := slices.IndexFunc(levels, func(e *etree.Element) bool { return attribute(e, "level") == strconv.Itoa(depth+1) })
	if at < 0 || attribute(levels[at], "num-format") == "" {
		return nil
	}
	return levels[at]
}

func (l *openList) label(level *etree.Element) string {
	if level == nil {
		return "- "
	}
	shown := l.labels[max(len(l.labels)-number(level, "display-levels", 1), 0):]
	return attribute(level, "num-prefix") + strings.Join(shown, ".") + attribute(level, "num-suffix") + " "
}
