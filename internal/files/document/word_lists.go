package document

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

const listLevels = 9

// firstNumerals names Word's styles of number by their first.
var firstNumerals = map[string]string{"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}

// lists numbers the paragraphs of a Word file. The file does not hold the numbers, though its text refers to them.
type lists struct {
	instances   map[string]*etree.Element // by id
	definitions map[string]*etree.Element // by id; instances of one definition count on from each other
	counts      map[string]*[listLevels]listCount
	begun       map[string]bool // instances
}

func listsIn(root *etree.Element) lists {
	return lists{
		instances:   byAttribute(root, "num", "numId"),
		definitions: byAttribute(root, "abstractNum", "abstractNumId"),
		counts:      map[string]*[listLevels]listCount{},
		begun:       map[string]bool{},
	}
}

// next counts an item and returns its label, or "" if there is no such list.
func (l lists) next(id string, level int) string {
	definitionID := attribute(child(l.instances[id], "abstractNumId"), "val")
	definition := l.definitions[definitionID]
	if definition == nil || level >= listLevels {
		return ""
	}
	levels := byAttribute(definition, "lvl", "ilvl")
	overrides := byAttribute(l.instances[id], "lvlOverride", "ilvl")
	setting := func(level int, tag string) *etree.Element {
		return cmp.Or(child(overrides[strconv.Itoa(level)], "lvl", tag), child(levels[strconv.Itoa(level)], tag))
	}
	if attribute(setting(level, "numFmt"), "val") == "bullet" {
		return indent(level) + "- "
	}
	counts := cmp.Or(l.counts[definitionID], new([listLevels]listCount))
	l.counts[definitionID] = counts
	for above := range level + 1 { // one that was skipped counts as if it had had an item
		counts[above].advance(above == level, number(setting(above, "start"), "val", 1))
	}
	if restart := child(overrides[strconv.Itoa(level)], "startOverride"); restart != nil && !l.begun[id] {
		counts[level].n = number(restart, "val", 1)
	}
	l.begun[id] = true
	clear(counts[level+1:])

	label := attribute(setting(level, "lvlText"), "val") // such as "%1.%2."
	for above := range level + 1 {
		written := numeral(counts[above].n, firstNumerals[attribute(setting(above, "numFmt"), "val")])
		switch {
		case attribute(setting(above, "numFmt"), "val") == "none":
			written = ""
		case isOn(setting(level, "isLgl")): // as in contracts, where Article II has a Section 2.1
			written = strconv.Itoa(counts[above].n)
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(above+1), written)
	}
	return indent(level) + strings.TrimLeft(label+" ", " ")
}

// listCount is how far one level of a list has come.
type listCount struct {
	n        int
	hasBegun bool
}

func (c *listCount) advance(hasItem bool, start int) {
	switch {
	case !c.hasBegun:
		*c = listCount{n: start, hasBegun: true}
	case hasItem:
		c.n++
	}
}
