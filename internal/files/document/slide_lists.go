package document

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// slideLists numbers the paragraphs of a slide. As in Word, the file does not hold the numbers.
type slideLists struct {
	body   *etree.Element // the box of text that the last paragraph was in
	counts [listLevels]slideCount
}

// slideCount is a run of items with one style of number and one start.
type slideCount struct {
	style        string
	start, items int
}

func (l *slideLists) paragraph(p *etree.Element, text string) string {
	isSlideNumber := attribute(child(p, "fld"), "type") == "slidenum" && child(p, "r") == nil
	if text == "" || isSlideNumber {
		return ""
	}
	level := min(number(child(p, "pPr"), "lvl", 0), listLevels-1)
	return indent(level) + l.next(p, level) + text + "\n"
}

// next counts a paragraph, and returns its label, if it has one.
func (l *slideLists) next(p *etree.Element, level int) string {
	if p.Parent() != l.body {
		*l = slideLists{body: p.Parent()}
	}
	clear(l.counts[level+1:])
	bullet := func(settings *etree.Element) *etree.Element {
		return firstOf(settings, "buAutoNum", "buNone", "buChar", "buBlip")
	}
	own := cmp.Or(bullet(child(p, "pPr")), bullet(child(l.body, "lstStyle", "lvl"+strconv.Itoa(level+1)+"pPr")))
	count := &l.counts[level]
	if style, start := attribute(own, "type"), number(own, "startAt", 1); style != count.style || start != count.start {
		*count = slideCount{style: style, start: start}
	}
	if count.style == "" {
		return ""
	}
	count.items++
	return slideLabel(count.style, count.start+count.items-1) + " "
}

// slideLabel writes n in a style such as "alphaLcParenR".
func slideLabel(style string, n int) string {
	const lengthOfKind = len("alphaLc")
	firsts := map[string]string{"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
	label := numeral(n, firsts[style[:min(len(style), lengthOfKind)]])
	switch {
	case strings.HasSuffix(style, "ParenBoth"):
		return "(" + label + ")"
	case strings.HasSuffix(style, "ParenR"):
		return label + ")"
	}
	return label + "."
}
