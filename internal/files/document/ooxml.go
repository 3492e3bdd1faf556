package document

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

const maxSpan = 64 // columns; the most that a Word table has

// ooxml reads one part of a Word or PowerPoint file. The two have the same tags for paragraphs, runs and tables.
type ooxml struct {
	*office
	targets map[string]string         // of the part's relations, by id
	styles  map[string]*etree.Element // Word's, by id
	notes   noteNumbers               // Word's
	// paragraph finishes a paragraph whose words are text.
	paragraph func(p *etree.Element, text string) string
}

func (x *ooxml) inner(e *etree.Element) string { return joined(e, x.text) }

// literals are the elements that stand for one character, or for none that is shown.
var literals = map[string]string{
	"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-",
	"pPr": "", "lstStyle": "", // whose tab stops are no tabs
	"del": "", "moveFrom": "", // tracked changes read as if accepted
	"rt": "", // a reading aid above a word
}

func (x *ooxml) text(e *etree.Element) string {
	if literal, found := literals[e.Tag]; found {
		return literal
	}
	switch e.Tag {
	case "t":
		if child(e, "p") != nil { // a diagram's box
			return x.inner(e)
		}
		return e.Text()
	case "p":
		return x.paragraph(e, x.inner(e))
	case "r":
		return x.run(e)
	case "tbl":
		return x.table(e)
	case "hyperlink":
		return link(x.inner(e), x.targets[attribute(e, "id")])
	case "footnoteReference", "endnoteReference", "commentReference":
		return "[" + x.notes.label(strings.TrimSuffix(e.Tag, "Reference"), attribute(e, "id")) + "]"
	case "AlternateContent": // the same thing, for newer programs and then for older
		return cmp.Or(x.inner(child(e, "Choice")), x.inner(child(e, "Fallback")))
	case "sym":
		return symbol(e)
	case "ffData":
		return formField(e)
	case "txbxContent":
		return "\n" + x.inner(e)
	case "oMath":
		if e.Parent().Tag == "oMathPara" { // in which each has a line of its own
			return "\n" + x.equation(e)
		}
		return x.equation(e)
	}
	if drawing := x.drawing(e); drawing != "" {
		return drawing
	}
	return x.inner(e)
}

var slideStrikes = []string{"sngStrike", "dblStrike"}

func (x *ooxml) run(r *etree.Element) string {
	style := child(r, "rPr")
	named := attribute(child(style, "rStyle"), "val")
	setting := func(tag string) *etree.Element {
		return cmp.Or(child(style, tag), styleSetting(x.styles, named, "rPr", tag))
	}
	text := x.inner(r)
	if isOn(setting("vanish")) {
		return ""
	}
	if child(r, "t") != nil { // or it is the mark of a footnote, which is raised too
		alignment := cmp.Or(alignmentOf(attribute(style, "baseline")), attribute(setting("vertAlign"), "val"))
		if alignment == "" || alignment == "baseline" {
			alignment = shiftOf(setting("position"))
		}
		text = placed(alignment, inFont(attribute(setting("rFonts"), "ascii"), text))
	}
	if isOn(setting("strike")) || isOn(setting("dstrike")) || slices.Contains(slideStrikes, attribute(style, "strike")) {
		text = struckThrough(text)
	}
	return link(text, x.targets[attribute(child(style, "hlinkClick"), "id")])
}

// shiftOf returns the alignment of text that was raised or lowered by hand. A slight shift only lines it up.
func shiftOf(position *etree.Element) string {
	const least = 4 // half points
	shift := attribute(position, "val")
	if size, _ := strconv.Atoi(shift); max(size, -size) < least {
		return ""
	}
	return alignmentOf(shift)
}

func isOn(setting *etree.Element) bool {
	value := attribute(setting, "val")
	return setting != nil && value != "0" && value != "false" && value != "off"
}

func (x *ooxml) table(e *etree.Element) string {
	var rows [][]string
	for _, row := range within(e, "tr") {
		skipped := number(child(row, "trPr", "gridBefore"), "val", 0)
		cells := make([]string, min(skipped, maxSpan))
		for _, cell := range within(row, "tc") {
			span := number(child(cell, "tcPr", "gridSpan"), "val", 1)
			cells = append(cells, x.inner(cell))
			cells = append(cells, make([]string, min(max(span-1, 0), maxSpan))...)
		}
		rows = append(rows, cells)
	}
	return table(rows)
}

// drawing returns what stands for a picture, a chart or a diagram, and "" for any other element.
func (x *ooxml) drawing(e *etree.Element) string {
	switch e.Tag {
	case "pic":
		return unread("Picture", attribute(child(e, "nvPicPr", "cNvPr"), "descr")) + "\n"
	case "imagedata":
		return unread("Picture", attribute(e, "title")) + "\n"
	case "altChunk", "oleObj":
		return unread("Embedded file", path.Base(cmp.Or(x.targets[attribute(e, "id")], "unnamed"))) + "\n"
	case "chart":
		return x.chart(x.part(x.targets[attribute(e, "id")]))
	case "relIds":
		diagram := ooxml{office: x.office, paragraph: line}
		return "\n" + diagram.inner(x.part(x.targets[attribute(e, "dm")]))
	}
	return ""
}

func line(_ *etree.Element, text string) string { return text + "\n" }
