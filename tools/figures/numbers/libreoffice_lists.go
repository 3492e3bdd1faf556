package numbers

import (
	"strings"

	"github.com/beevik/etree"
)

// label returns the number of a heading or a list's item, which is what its exported line has before its words.
func (f *flatFile) label(p *etree.Element) string {
	const longest = 30 // bytes
	const reach = 300  // lines; those between are of paragraphs that were not recognised
	if len(f.lines) <= 1 {
		return ""
	}
	words := strings.Join(strings.Fields(textOf(p)), "")
	if path := p.GetPath(); words == "" || strings.Contains(path, "/frame/") || strings.Contains(path, "/note/") {
		return ""
	}
	for i, line := range f.lines[:min(len(f.lines), reach)] {
		if label, found := cutWords(line, words); found && len(label) <= longest {
			f.lines = f.lines[i+1:]
			if p.Tag == "h" || p.Parent().Tag == "list-item" {
				return label + " "
			}
			break
		}
	}
	return ""
}

// cutWords returns what a line has before some words, which are given without their spaces.
func cutWords(line, words string) (before string, found bool) {
	fields := strings.Fields(line)
	for len(fields) > 0 && words != "" {
		if words, found = strings.CutSuffix(words, fields[len(fields)-1]); !found {
			return "", false
		}
		fields = fields[:len(fields)-1]
	}
	return strings.Join(fields, " "), words == ""
}

func textOf(e *etree.Element) (text string) {
	for _, token := range e.Child {
		switch token := token.(type) {
		case *etree.Element:
			text += textOf(token)
		case *etree.CharData:
			text += token.Data
		}
	}
	return text
}
