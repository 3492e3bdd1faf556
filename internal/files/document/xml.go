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

// number returns an attribute as a number, or else the default.
func number(e *etree.Element, name string, fallback int) int {
	n, err := strconv.Atoi(attribute(e, name))
	if err != nil || n < 0 {
		return fallback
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

// within returns e's descendants with a tag, in document order, without looking inside those that it finds.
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
