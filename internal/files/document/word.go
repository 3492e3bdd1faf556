package document

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// word reads a Word file.
type word struct {
	*office
	styles  map[string]*etree.Element // by id
	lists   lists
	numbers noteNumbers
	joined  string // the text of paragraphs whose end was deleted, which goes on in the next
}

func (o *office) readWord(name string, root *etree.Element) string {
	related := o.relations(name)
	w := word{office: o, styles: map[string]*etree.Element{}, numbers: noteNumbers{}}
	for _, part := range related.ofKind("styles") {
		w.styles = byAttribute(o.part(part), "style", "styleId")
	}
	for _, part := range related.ofKind("numbering") {
		w.lists = listsIn(o.part(part))
	}
	body := w.reader(name).inner(root)
	return w.headersOrFooters(related, "header") + "\n" + body + "\n" + w.headersOrFooters(related, "footer") +
		w.notes(related, "footnote") + w.notes(related, "endnote") + w.notes(related, "comment")
}

func (w *word) reader(part string) *ooxml {
	targets := w.relations(part).byID()
	return &ooxml{office: w.office, targets: targets, styles: w.styles, notes: w.numbers, paragraph: w.paragraph}
}

// headersOrFooters returns the distinct parts of that kind.
func (w *word) headersOrFooters(related relations, kind string) string {
	var all margins
	for _, part := range related.ofKind(kind) {
		all.add(kind, w.reader(part).inner(w.part(part)))
	}
	return all.String()
}

// noteNumbers counts the notes of each kind as the text comes to them. Their ids are not the numbers on the page.
type noteNumbers map[string]map[string]int

func (all noteNumbers) label(kind, id string) string {
	if all == nil { // a chart or a slide has no notes of its own
		return kind
	}
	if all[kind] == nil {
		all[kind] = map[string]int{}
	}
	if all[kind][id] == 0 {
		all[kind][id] = len(all[kind]) + 1
	}
	return kind + " " + strconv.Itoa(all[kind][id])
}

// notes returns the notes of one kind, each under the label that stands for it in the text.
func (w *word) notes(related relations, kind string) string {
	var text strings.Builder
	for _, part := range related.ofKind(kind + "s") {
		reader := w.reader(part)
		for _, note := range w.part(part).SelectElements(kind) {
			if words := reader.inner(note); strings.TrimSpace(words) != "" { // or it is the line above the notes
				text.WriteString(labelled(w.numbers.label(kind, attribute(note, "id")), words) + "\n")
			}
		}
	}
	return text.String()
}

func (w *word) paragraph(p *etree.Element, text string) string {
	own := child(p, "pPr")
	text, w.joined = w.joined+text, ""
	if firstOf(child(own, "rPr"), "del", "moveFrom") != nil && (text == "" || isBeforeParagraph(p)) {
		w.joined = text
		return ""
	}
	styleID := attribute(child(own, "pStyle"), "val")
	list := cmp.Or(child(own, "numPr", "numId"), w.inherited(styleID, "numPr", "numId"))
	level := cmp.Or(child(own, "numPr", "ilvl"), w.inherited(styleID, "numPr", "ilvl"))
	text = w.lists.next(attribute(list, "val"), number(level, "val", 0)) + text

	// A style's id is in the user's language, but its name is always English.
	name := strings.ToLower(attribute(child(w.styles[styleID], "name"), "val"))
	if depth, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil || name == "title" {
		return heading(depth, text)
	}
	return text + "\n"
}

func isBeforeParagraph(p *etree.Element) bool {
	next := p.NextSibling()
	return next != nil && next.Tag == "p"
}

// inherited returns a paragraph setting of a style, or of one that it is based on.
func (w *word) inherited(styleID string, tags ...string) *etree.Element {
	return styleSetting(w.styles, styleID, append([]string{"pPr"}, tags...)...)
}

// maxStyleChain stops a cycle of styles that are based on each other.
const maxStyleChain = 10

// styleSetting returns what tags lead to in a style, or in one that it is based on.
func styleSetting(styles map[string]*etree.Element, id string, tags ...string) *etree.Element {
	for range maxStyleChain {
		style := styles[id]
		if setting := child(style, tags...); setting != nil || style == nil {
			return setting
		}
		id = attribute(child(style, "basedOn"), "val")
	}
	return nil
}
