package document

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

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

// isTrue reports whether an attribute is set, in either of the ways that XML has for that.
func isTrue(e *etree.Element, name string) bool {
	value := attribute(e, name)
	return value == "1" || value == "true"
}

// childrenOf returns the elements in one that may be nil.
func childrenOf(e *etree.Element) []*etree.Element {
	if e == nil {
		return nil
	}
	return e.ChildElements()
}

// joined returns the texts of the elements in one that may be nil, end to end.
func joined(e *etree.Element, textOf func(*etree.Element) string) string {
	var text strings.Builder
	for _, inner := range childrenOf(e) {
		text.WriteString(textOf(inner))
	}
	return text.String()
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

// textOf returns an element's text, or "" for nil.
func textOf(e *etree.Element) string {
	if e == nil {
		return ""
	}
	return e.Text()
}

// scan yields each element with one of some tags as soon as it is whole, and holds no others. Namespaces are dropped.
func scan(input io.Reader, tags []string, yield func(*etree.Element) bool) error {
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var open *etree.Element
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if open != nil || slices.Contains(tags, token.Name.Local) {
				open = elementIn(open, token)
			}
		case xml.CharData:
			if open != nil {
				open.CreateText(string(token))
			}
		case xml.EndElement:
			if open == nil {
				continue
			}
			if open.Parent() == nil && !yield(open) {
				return nil
			}
			open = open.Parent()
		}
	}
}

// elementIn returns a new element, under a parent unless that is nil.
func elementIn(parent *etree.Element, start xml.StartElement) *etree.Element {
	e := etree.NewElement(start.Name.Local)
	for _, a := range start.Attr {
		e.Attr = append(e.Attr, etree.Attr{Key: a.Name.Local, Value: a.Value})
	}
	if parent != nil {
		parent.AddChild(e)
	}
	return e
}
