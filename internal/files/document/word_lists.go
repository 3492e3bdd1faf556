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
	counts      map[string]*[listLevels]int
	begun       map[string]bool // instances
}

func listsIn(root *etree.Element) lists {
	return lists{
		instances:   byAttribute(root, "num", "numId"),
		definitions: byAttribute(root, "abstractNum", "abstractNumId"),
		counts:      map[string]*[listLevels]int{},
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
	setting := func(level int, tag string) *etree.Element { return child(levels[strconv.Itoa(level)], tag) }
	if attribute(setting(level, "numFmt"), "val") == "bullet" {
		return indent(level) + "- "
	}

	counts := cmp.Or(l.counts[definitionID], new([listLevels]int))
	l.counts[definitionID] = counts
	counts[level] = cmp.Or(l.restart(id, level), following(counts[level], number(setting(level, "start"), "val", 1)))
	clear(counts[level+1:])

	label := attribute(setting(level, "lvlText"), "val") // such as "%1.%2."
	for above := range level + 1 {
		first := firstNumerals[attribute(setting(above, "numFmt"), "val")]
		count := cmp.Or(counts[above], number(setting(above, "start"), "val", 1))
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(above+1), numeral(count, first))
	}
	return indent(level) + strings.TrimLeft(label+" ", " ")
}

// restart returns the number from which an instance starts again, when it is first met, and else 0.
func (l lists) restart(id string, level int) int {
	if l.begun[id] {
		return 0
	}
	l.begun[id] = true
	override := byAttribute(l.instances[id], "lvlOverride", "ilvl")[strconv.Itoa(level)]
	return number(child(override, "startOverride"), "val", 0)
}

func following(count, start int) int {
	if count == 0 {
		return start
	}
	return count + 1
}
