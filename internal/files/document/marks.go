package document

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

// The Markdown and the bracketed labels that all readers write.

// hiddenMark follows the name of a sheet, a slide or a row that a viewer does not show.
const hiddenMark = " (hidden)"

// hiddenColumnMark follows the first value in such a column.
const hiddenColumnMark = " (hidden column)"

func heading(level int, text string) string {
	const deepest = 6
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return "\n" + strings.Repeat("#", min(max(level, 1), deepest)) + " " + strings.TrimSpace(text) + "\n"
}

func indent(level int) string {
	const deepest = 9
	return strings.Repeat("  ", min(level, deepest))
}

func link(text, address string) string {
	if address == "" || address[0] == '#' || strings.TrimPrefix(address, "mailto:") == text {
		return text
	}
	return "[" + text + "](" + address + ")"
}

// unread returns the placeholder for something without text, such as a picture, with its alt text.
func unread(what, description string) string {
	const longest = 300 // characters
	if description = chat.Line(description, longest); description != "" {
		return "[" + what + ", not read: " + description + "]"
	}
	return "[" + what + ", not read]"
}

// labelled returns a note or a comment with its label, or "" if it is empty.
func labelled(label, text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

// superscript marks raised text, so that 10² does not read as 102.
func superscript(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "^(" + text + ")"
}

// subscript marks lowered text, so that 101₂ does not read as 1012.
func subscript(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "_(" + text + ")"
}

// placed marks text that an office file says is in "superscript" or "subscript".
func placed(alignment, text string) string {
	switch alignment {
	case "superscript":
		return superscript(text)
	case "subscript":
		return subscript(text)
	}
	return text
}

// alignmentOf returns the name for a shift from the line, which is given as a word or as a share of its height.
func alignmentOf(shift string) string {
	shift, _, _ = strings.Cut(shift, " ") // before the size of the type
	switch {
	case strings.Trim(shift, "-0.%") == "":
		return ""
	case strings.HasPrefix(shift, "sub"), strings.HasPrefix(shift, "-"):
		return "subscript"
	}
	return "superscript"
}

// splitMark matches raised or lowered text that a file has in several runs.
var splitMark = regexp.MustCompile(`(?:\^\([^()\n]*\)){2,}|(?:_\([^()\n]*\)){2,}`)

// withWholeMarks joins such runs, so that 10¹² does not read as 10¹ squared.
func withWholeMarks(text string) string {
	return splitMark.ReplaceAllStringFunc(text, strings.NewReplacer(")^(", "", ")_(", "").Replace)
}

// struckThrough marks crossed-out text, so that it does not read as if it still held.
func struckThrough(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "~~" + text + "~~"
}

// meetInDigits reports whether two texts would read as one number if nothing stood between them.
func meetInDigits(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return unicode.IsDigit(last) && unicode.IsDigit(first)
}

// withValue follows a cell's text with its number, where the text leaves the sign in doubt, as "3.00 Cr" does.
func withValue(shown string, n float64) string {
	return shown + " " + labelled("value", plainNumber(n))
}
