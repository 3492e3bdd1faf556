package numbers

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// apart ends a passage, where Précis may put something of its own or take another order.
const apart = "\n"

// flatFile is a file as LibreOffice saves it in OpenDocument's flat XML.
type flatFile struct {
	styles    map[string]*etree.Element // by name
	lines     []string                  // of its export as text, from the last list item on
	pivoted   map[string]bool           // the sheets with a pivot table, which LibreOffice lays out anew
	deletions map[string]bool           // the ids of tracked changes, whose text may still stand in its place

	into              *part
	inCell, isDeleted bool
}

// FromLibreOffice reads a flat OpenDocument file. For a text, lines is its export as plain text, which alone has the
// numbers of its lists.
func FromLibreOffice(flat []byte, lines string) (r Reference, _ error) {
	document := etree.NewDocument()
	if err := document.ReadFromBytes(flat); err != nil {
		return r, err
	}
	body := document.FindElement("/document/body/*")
	if body == nil {
		return r, errors.New("it has no body")
	}
	f := flatFileOf(document, lines)
	if body.Tag == "text" {
		f.read(body, &r.common)
	} else {
		for _, e := range slices.DeleteFunc(body.ChildElements(), isNoPart) {
			r.parts = append(r.parts, part{})
			f.read(e, &r.parts[len(r.parts)-1])
		}
	}
	if body.Tag != "presentation" {
		f.readMargins(document, &r.common)
	}
	return r, nil
}

func flatFileOf(document *etree.Document, lines string) *flatFile {
	f := &flatFile{lines: strings.Split(lines, "\n"), styles: map[string]*etree.Element{}}
	f.pivoted, f.deletions = map[string]bool{}, map[string]bool{}
	for _, style := range document.FindElements("/document/*/style") {
		f.styles[style.SelectAttrValue("name", "")] = style
	}
	for _, pivot := range document.FindElements("/document/body/*/data-pilot-tables/*") {
		sheet, _, _ := strings.Cut(pivot.SelectAttrValue("target-range-address", ""), ".")
		f.pivoted[strings.Trim(sheet, "'")] = true
	}
	for _, change := range document.FindElements("/document/body/*/tracked-changes/*[deletion]") {
		f.deletions[change.SelectAttrValue("id", "")] = true
	}
	return f
}

// isNoPart is also true of the sheets in which LibreOffice keeps what is linked from other files.
func isNoPart(e *etree.Element) bool {
	return e.Tag != "page" && e.Tag != "table" || strings.HasPrefix(e.SelectAttrValue("name", ""), "'file:")
}

// readMargins reads each header and footer once, though several kinds of page may have it.
func (f *flatFile) readMargins(document *etree.Document, into *part) {
	var margins part
	f.into, f.inCell = &margins, true
	for _, margin := range document.FindElements("/document/master-styles/master-page/*") {
		if margin.SelectAttrValue("display", "") != "false" {
			margins.passages = append(margins.passages, strings.Split(f.inner(margin), apart)...)
		}
	}
	into.passages = append(into.passages, slices.Compact(slices.Sorted(slices.Values(margins.passages)))...)
}

func (f *flatFile) read(e *etree.Element, into *part) {
	f.into = into
	text := f.text(e)
	into.passages = append(into.passages, strings.Split(text, apart)...)
}

// unchecked are the elements that show no text, or one that LibreOffice works out anew, such as today's date.
var unchecked = strings.Fields(`tracked-changes note-citation ruby-text binary-data desc title creator creator-initials
	sender-initials forms date time page-number page-count file-name sheet-name word-count character-count image
	editing-duration editing-cycles print-date print-time creation-date creation-time modification-date modification-time
	table-of-content-source alphabetical-index-source bibliography-source illustration-index-source number date-time`)

func (f *flatFile) text(e *etree.Element) string {
	if slices.Contains(unchecked, e.Tag) || f.property(e, "display") == "none" {
		return apart
	}
	switch e.Tag {
	case "change-start", "change-end":
		if f.deletions[e.SelectAttrValue("change-id", "")] {
			f.isDeleted = e.Tag == "change-start"
		}
	case "s", "tab", "line-break":
		return " "
	case "p", "h":
		text := offLineRuns.Replace(f.inner(e))
		return apart + f.label(e) + text + apart
	case "span":
		if position := f.property(e, "text-position"); position != "" && position[0] != '0' {
			return offLine + f.inner(e) + offLine
		}
	case "object":
		f.readChart(e)
		return apart
	case "table":
		if !f.inCell {
			f.readTable(e)
			return apart
		}
	case "annotation":
		if strings.HasPrefix(strings.TrimSpace(textOf(cmp.Or(e.SelectElement("p"), e))), "HTML:") {
			return "" // it is how LibreOffice keeps a tag that it does not know
		}
		return f.attached(e)
	case "frame", "custom-shape", "note", "a":
		return f.attached(e)
	}
	return f.inner(e)
}

// attached returns what hangs on a paragraph. A note, and what hangs on a sheet's cell, is not in the cell.
func (f *flatFile) attached(e *etree.Element) string {
	if e.Tag != "note" && e.Tag != "annotation" && !strings.HasSuffix(e.Parent().Tag, "table-cell") {
		return apart + f.inner(e) + apart
	}
	f.into.passages = append(f.into.passages, strings.Split(f.inner(e), apart)...)
	return apart
}

func (f *flatFile) inner(e *etree.Element) string {
	var text strings.Builder
	for _, token := range e.Child {
		switch token := token.(type) {
		case *etree.Element:
			text.WriteString(f.text(token))
		case *etree.CharData:
			if !f.isDeleted {
				text.WriteString(strings.ReplaceAll(token.Data, "\n", " "))
			}
		}
	}
	return text.String()
}

// offLine stands on both sides of a raised or lowered run, until its paragraph is whole.
const offLine = "\x00"

// offLineRuns parts a raised or lowered number from the one on the line, but not from the rest of itself.
var offLineRuns = strings.NewReplacer(offLine+offLine, "", offLine, " ")

// property returns a setting of an element's text, from its style or one that this is based on.
func (f *flatFile) property(e *etree.Element, name string) string {
	const longestChain = 10
	style := f.styles[e.SelectAttrValue("style-name", "")]
	for i := 0; style != nil && i < longestChain; i++ {
		if set := style.SelectElement("text-properties"); set != nil && set.SelectAttr(name) != nil {
			return set.SelectAttrValue(name, "")
		}
		style = f.styles[style.SelectAttrValue("parent-style-name", "")]
	}
	return ""
}
