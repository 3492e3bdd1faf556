package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// maxRepeats limits a run of repeated cells, rows or spaces. A sheet usually ends in empty ones up to its last column.
const maxRepeats = 1 << 14

// openDocument reads a text, a spreadsheet or a presentation. They share their tags.
type openDocument struct {
	styles map[string]*etree.Element // of runs of text, by name
	lists  map[string]*etree.Element // their styles, by name
	slides int
	list   openList
}

func (o *office) readOpenDocument() (string, error) {
	if len(within(o.part("META-INF/manifest.xml"), "encryption-data")) > 0 {
		return "", errPassword
	}
	if !o.has("content.xml") {
		return "", ErrUnknown
	}
	content := o.part("content.xml")
	d := openDocument{styles: map[string]*etree.Element{}, lists: map[string]*etree.Element{}}
	d.list.ended = map[string]int{}
	if o.has("styles.xml") {
		d.learnStyles(o.part("styles.xml"))
	}
	d.learnStyles(content)
	return d.inner(cmp.Or(child(content, "body"), content)), nil
}

func (d *openDocument) learnStyles(root *etree.Element) {
	for _, style := range within(root, "style") {
		d.styles[attribute(style, "name")] = child(style, "text-properties")
	}
	for _, style := range within(root, "list-style") {
		d.lists[attribute(style, "name")] = style
	}
}

// textElements are those in which white space is text, and not indentation of the XML.
var textElements = []string{"p", "h", "span", "a"}

func (d *openDocument) inner(e *etree.Element) string {
	var text strings.Builder
	for _, token := range e.Child {
		switch token := token.(type) {
		case *etree.Element:
			text.WriteString(d.text(token))
		case *etree.CharData:
			if !token.IsWhitespace() || slices.Contains(textElements, e.Tag) {
				text.WriteString(strings.ReplaceAll(token.Data, "\n", " "))
			}
		}
	}
	return text.String()
}

// openLiterals are the elements that stand for one character, or for none that is shown.
var openLiterals = map[string]string{
	"tab": "\t", "line-break": "\n",
	"tracked-changes": "", "note-citation": "", "ruby-text": "", "binary-data": "", "page-number": "",
	"desc": "", "creator": "", "creator-initials": "", "forms": "", "index-title-template": "",
}

func (d *openDocument) text(e *etree.Element) string {
	if literal, found := openLiterals[e.Tag]; found {
		return literal
	}
	switch e.Tag {
	case "p":
		return d.inner(e) + "\n"
	case "h":
		return heading(number(e, "outline-level", 1), d.inner(e))
	case "s":
		return strings.Repeat(" ", min(number(e, "c", 1), maxRepeats))
	case "span":
		return d.styled(e)
	case "a":
		return link(d.inner(e), attribute(e, "href"))
	case "list":
		return d.readList(e)
	case "table":
		return d.table(e)
	case "note":
		return labelled(attribute(e, "note-class"), d.inner(e))
	case "annotation":
		e.RemoveChild(cmp.Or(child(e, "date"), etree.NewElement("")))
		return labelled("comment", d.inner(e))
	case "notes":
		return labelled("Notes", d.inner(e)) + "\n"
	case "fieldmark", "fieldmark-start":
		return openField(e)
	case "frame":
		return d.frame(e)
	case "page":
		d.slides++
		return fmt.Sprintf("\n[Slide %d]\n", d.slides) + d.inner(e)
	}
	return d.inner(e)
}

// openField returns the answer in a check box or a drop-down list that came from Word.
func openField(e *etree.Element) string {
	var entries []string
	values := map[string]*etree.Element{}
	for _, parameter := range e.SelectElements("param") {
		values[attribute(parameter, "name")] = parameter
		if attribute(parameter, "name") == "Dropdown_ListEntry" {
			entries = append(entries, attribute(parameter, "value"))
		}
	}
	if strings.HasSuffix(attribute(e, "type"), "FORMCHECKBOX") {
		return checkBox(attribute(values["Checkbox_Checked"], "value") == "true")
	}
	if chosen := number(values["Dropdown_Selected"], "value", 0); chosen < len(entries) {
		return entries[chosen]
	}
	return ""
}

// styled returns what a span or a cell holds, as its style shows it.
func (d *openDocument) styled(e *etree.Element) string {
	style := d.styles[attribute(e, "style-name")]
	position := attribute(style, "text-position") // a word, or a percentage
	switch {
	case attribute(style, "display") == "none":
		return ""
	case strings.HasPrefix(position, "sub"), strings.HasPrefix(position, "-"):
		return subscript(d.inner(e))
	case position != "" && position[0] != '0':
		return superscript(d.inner(e))
	case attribute(style, "text-line-through-style") == "solid":
		return struckThrough(strings.TrimSuffix(d.inner(e), "\n"))
	}
	return inFont(strings.TrimRight(attribute(style, "font-name"), "0123456789"), d.inner(e)) // names may be numbered
}

// frame returns the first of a frame's contents. The others stand in for it in programs that cannot show it.
func (d *openDocument) frame(e *etree.Element) string {
	contents := e.ChildElements()
	if len(contents) == 0 {
		return ""
	}
	description := ""
	if described := cmp.Or(child(e, "desc"), child(e, "title")); described != nil {
		description = described.Text()
	}
	switch contents[0].Tag {
	case "image":
		return unread("Picture", description) + "\n"
	case "object", "object-ole":
		return unread("Chart or formula", description) + "\n"
	}
	return d.text(contents[0])
}

func (d *openDocument) table(e *etree.Element) string {
	var rows [][]string
	for _, row := range within(e, "table-row") {
		if cells := d.row(row); cells != nil {
			rows = append(rows, slices.Repeat([][]string{cells}, min(number(row, "number-rows-repeated", 1), MaxText))...)
		}
	}
	if e.Parent().Tag == "spreadsheet" {
		return labelled("Sheet", attribute(e, "name")) + "\n" + table(rows)
	}
	return table(rows)
}

// row returns a row's cells up to the last that has something in it.
func (d *openDocument) row(row *etree.Element) (cells []string) {
	empty := 0
	for _, cell := range within(row, "table-cell", "covered-table-cell") {
		repeats := min(number(cell, "number-columns-repeated", 1), maxRepeats)
		text := withSign(cell, strings.TrimSpace(d.styled(cell)))
		if text == "" {
			empty += repeats
			continue
		}
		cells = append(cells, make([]string, empty)...)
		cells = append(cells, slices.Repeat([]string{text}, repeats)...)
		empty = 0
	}
	return cells
}

// withSign returns a cell's text, with a minus if its number is negative and only a colour says so.
func withSign(cell *etree.Element, text string) string {
	isNegative := strings.HasPrefix(attribute(cell, "value"), "-")
	if isNegative && strings.ContainsAny(text, "123456789") && !strings.ContainsAny(text, "-−(") {
		return "-" + text
	}
	return text
}
