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
	*office
	styles   map[string]*etree.Element // by name
	controls map[string]*etree.Element // the fields of forms, by id
	lists    openLists
	slides   int
}

func (o *office) readOpenDocument() (string, error) {
	if len(within(o.part("META-INF/manifest.xml"), "encryption-data")) > 0 {
		return "", errPassword
	}
	if !o.has("content.xml") {
		return "", ErrUnknown
	}
	d := openDocument{office: o, styles: map[string]*etree.Element{}, controls: map[string]*etree.Element{}}
	d.lists = openLists{
		styles: map[string]*etree.Element{}, byID: map[string]*openCounts{}, byStyle: map[string]*openCounts{},
	}
	content := o.part("content.xml")
	var headers, footers string
	if o.has("styles.xml") {
		styles := o.part("styles.xml")
		d.learn(styles) // the content has styles of its own, whose names may be the same
		pages := pagesOf(content, styles)
		headers, footers = d.margins(pages, "header"), d.margins(pages, "footer")
	}
	d.learn(content)
	return headers + "\n" + d.inner(cmp.Or(child(content, "body"), content)) + "\n" + footers, nil
}

// learn notes what other elements refer to.
func (d *openDocument) learn(root *etree.Element) {
	for _, e := range within(root, "style", "list-style", "outline-style", "form") {
		switch name := attribute(e, "name"); e.Tag {
		case "style":
			d.styles[name] = e
		case "list-style":
			d.lists.styles[name] = e
		case "outline-style":
			d.lists.outline = e
		case "form":
			for _, field := range e.FindElements(".//*[@id]") {
				d.controls[attribute(field, "id")] = field
			}
		}
	}
}

// pagesOf returns the kinds of page. A spreadsheet has samples among them, so only those that a sheet names count.
func pagesOf(content, styles *etree.Element) []*etree.Element {
	pages := childrenOf(child(styles, "master-styles"))
	if child(content, "body", "spreadsheet") == nil {
		return pages
	}
	named := byAttribute(cmp.Or(child(content, "automatic-styles"), content), "style", "master-page-name")
	return slices.DeleteFunc(pages, func(page *etree.Element) bool { return named[attribute(page, "name")] == nil })
}

// margins returns the headers or the footers of some kinds of page.
func (d *openDocument) margins(pages []*etree.Element, kind string) string {
	var all margins
	for _, page := range pages {
		for _, e := range page.ChildElements() {
			if !strings.HasPrefix(e.Tag, kind) || attribute(e, "display") == "false" {
				continue
			}
			for _, field := range within(e, printedFields...) {
				field.Parent().RemoveChild(field)
			}
			all.add(kind, d.inner(e))
		}
	}
	return all.String()
}

// printedFields are filled in for each page when it is printed. What the file has for them is only a sample.
var printedFields = []string{"sheet-name", "page-count", "file-name"}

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
	"number":      "", // the last that an item was given; it is counted anew
	"date-string": "", "desc": "", "creator": "", "creator-initials": "", "forms": "", "index-title-template": "",
}

func (d *openDocument) text(e *etree.Element) string {
	if literal, found := openLiterals[e.Tag]; found {
		return literal
	}
	switch e.Tag {
	case "p":
		return d.styled(e) + "\n"
	case "h":
		return heading(number(e, "outline-level", 1), d.headingLabel(e)+d.styled(e))
	case "s":
		return strings.Repeat(" ", min(number(e, "c", 1), maxRepeats))
	case "span":
		return d.styled(e)
	case "a":
		return link(d.inner(e), attribute(e, "href"))
	case "list", "numbered-paragraph":
		return d.list(e)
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
	case "control":
		return d.control(e)
	case "page":
		d.slides++
		return fmt.Sprintf("\n[Slide %d%s]\n", d.slides, d.markIfHidden(e)) + d.inner(e)
	}
	if isShape(e) {
		return d.shape(e)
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

// markIfHidden returns the mark for a sheet or a slide whose style hides it, and else "".
func (d *openDocument) markIfHidden(e *etree.Element) string {
	style := d.styles[attribute(e, "style-name")]
	hides := attribute(child(style, "table-properties"), "display") == "false" ||
		attribute(child(style, "drawing-page-properties"), "visibility") == "hidden"
	if hides {
		return hiddenMark
	}
	return ""
}

// styled returns what a span or a paragraph holds, as its style shows it.
func (d *openDocument) styled(e *etree.Element) string { return d.inStyle(e, d.inner(e)) }

func (d *openDocument) inStyle(e *etree.Element, text string) string {
	setting := func(name string) string {
		return d.inherited(e, func(style *etree.Element) string { return attribute(child(style, "text-properties"), name) })
	}
	if text == "" || attribute(e, "style-name") == "" {
		return text
	}
	if setting("display") == "none" {
		return ""
	}
	if e.Tag != "span" && len(within(e, "span")) > 0 { // each of which may undo what follows
		return text
	}
	text = inFont(strings.TrimRight(setting("font-name"), "0123456789"), text) // names may be numbered
	text = placed(alignmentOf(setting("text-position")), text)
	line := cmp.Or(setting("text-line-through-style"), setting("text-line-through-type"))
	if line != "" && line != "none" {
		return struckThrough(text)
	}
	return text
}

// inherited returns the first setting that an element's style has, or one that this is based on.
func (d *openDocument) inherited(e *etree.Element, setting func(style *etree.Element) string) string {
	style := d.styles[attribute(e, "style-name")]
	for i := 0; style != nil && i < maxStyleChain; i++ {
		if value := setting(style); value != "" {
			return value
		}
		style = d.styles[attribute(style, "parent-style-name")]
	}
	return ""
}
