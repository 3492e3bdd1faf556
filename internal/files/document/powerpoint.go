package document

import (
	"fmt"
	"strings"

	"github.com/beevik/etree"
)

func (o *office) readPowerPoint(name string, root *etree.Element) string {
	targets := o.relations(name).byID()
	var text strings.Builder
	for i, listed := range within(root, "sldId") {
		slide := targets[relationID(listed)]
		mark := ""
		if attribute(o.part(slide), "show") == "0" {
			mark = hiddenMark
		}
		fmt.Fprintf(&text, "\n[Slide %d%s]\n%s", i+1, mark, o.slide(slide))
		for _, notes := range o.relations(slide).ofKind("notesSlide") {
			text.WriteString(labelled("Notes", o.slide(notes)) + "\n")
		}
		for _, comments := range o.relations(slide).ofKind("comments") {
			text.WriteString(o.slideComments(comments))
		}
	}
	return text.String()
}

// slideComments reads both kinds: the older have a plain text, and the newer have paragraphs, as have their replies.
func (o *office) slideComments(part string) string {
	reader := ooxml{office: o, paragraph: line}
	var text strings.Builder
	for _, comment := range o.part(part).SelectElements("cm") {
		said := textOf(child(comment, "text")) + reader.inner(child(comment, "txBody"))
		text.WriteString(labelled("comment", said+reader.inner(child(comment, "replyLst"))) + "\n")
	}
	return text.String()
}

// relationID returns the relationship id (r:id) of a slide or a sheet, which may also have a plain id attribute.
func relationID(slide *etree.Element) string {
	for _, a := range slide.Attr {
		if a.Key == "id" && a.Space != "" {
			return a.Value
		}
	}
	return ""
}

func (o *office) slide(name string) string {
	reader := ooxml{office: o, targets: o.relations(name).byID(), paragraph: new(slideLists).paragraph}
	return reader.inner(o.part(name))
}
