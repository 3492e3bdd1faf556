package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// The cases in which Word shows something other than the stored text: form fields and symbol fonts.

func checkBox(ticked bool) string {
	if ticked {
		return "☑"
	}
	return "☐"
}

// formField returns the answer in a check box or a drop-down list. That of a text field is ordinary text.
func formField(data *etree.Element) string {
	if box := child(data, "checkBox"); box != nil {
		return checkBox(isOn(firstOf(box, "checked", "default")))
	}
	list := child(data, "ddList")
	if list == nil {
		return ""
	}
	entries := list.SelectElements("listEntry")
	if chosen := number(firstOf(list, "result", "default"), "val", 0); chosen < len(entries) {
		return attribute(entries[chosen], "val")
	}
	return ""
}

func firstOf(e *etree.Element, tags ...string) *etree.Element {
	for _, tag := range tags {
		if found := child(e, tag); found != nil {
			return found
		}
	}
	return nil
}

// symbolFonts lists, for each font, the character codes that carry meaning, and the symbols that they show.
var symbolFonts = map[string][2]string{
	"Symbol": {
		"abgdezhqiklmnxoprstufcywjvJVCHRUGDQLXPSFYW£³±°´¸¹»®¬¥Ö·-",
		"αβγδεζηθικλμνξοπρστυφχψωϕϖϑςΧΗΡΥΓΔΘΛΞΠΣΦΨΩ≤≥±°×÷≠≈→←∞√•−",
	},
	"Wingdings": {"üûþý¨oàè§JL", "✓✗☑☒☐☐→→•☺☹"},
}

// inFont returns text as a font shows it.
func inFont(font, text string) string {
	const privateArea = 0xf000 // where Word may put a symbol's code
	table, isSymbolic := symbolFonts[font]
	if !isSymbolic {
		return text
	}
	codes, shown := []rune(table[0]), []rune(table[1])
	return strings.Map(func(r rune) rune {
		if at := slices.Index(codes, r&^privateArea); at >= 0 {
			return shown[at]
		}
		return r
	}, text)
}

// symbol returns a character that is given by its font and code.
func symbol(e *etree.Element) string {
	code, _ := strconv.ParseInt(attribute(e, "char"), 16, 32) // what is no number is no known symbol
	character := string(rune(code))
	if shown := inFont(attribute(e, "font"), character); shown != character {
		return shown
	}
	return unread("Symbol", "")
}
