package document

import (
	"slices"
	"strconv"

	"github.com/beevik/etree"
)

// attribute returns the value of an attribute in any namespace, or "" if it or the element is missing.
func attribute(e *etree.Element, name string) string {
	if e == nil {
		return ""
	}
	return e.SelectAttrValue(name, "")
}

// number returns an attribute's number, or else the usual one.
func number(e *etree.Element, name string, usual int) int {
	n, err := strconv.Atoi(attribute(e, name))
	if err != nil || n < 0 {
		return usual
	}
	return n
}

// child returns the element that tags lead to from e, or nil.
func child(e *etree.Element, tags ...string) *etree.Element {
	for _, tag := range tags {
		if e != nil {
			e = e.SelectElement(tag)
		}
	}
	return e
}

// within returns the elements with a tag below e, in order, but none that is inside another of them.
func within(e *etree.Element, tags ...string) (found []*etree.Element) {
	for _, inner := range e.ChildElements() {
		if slices.Contains(tags, inner.Tag) {
			found = append(found, inner)
		} else {
			found = append(found, within(inner, tags...)...)
		}
	}
	return found
}

// byAttribute returns e's children with a tag, by the value of one of their attributes.
func byAttribute(e *etree.Element, tag, name string) map[string]*etree.Element {
	found := map[string]*etree.Element{}
	for _, inner := range e.SelectElements(tag) {
		found[attribute(inner, name)] = inner
	}
	return found
}
