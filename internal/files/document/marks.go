package document

import (
	"strings"

	"precis/internal/chat"
)

// The marks that all office formats come to.

// hiddenMark follows the name of a sheet, a slide or a row that a viewer does not show.
const hiddenMark = " (hidden)"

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

// unread names what has no text to give, with the description that its author gave it.
func unread(what, description string) string {
	const longest = 300 // characters
	if description = chat.Line(description, longest); description != "" {
		return "[" + what + ", not read: " + description + "]"
	}
	return "[" + what + ", not read]"
}

// aside returns a note or a comment under its label, or nothing if it is empty.
func aside(label, text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

// raised keeps 10² from reading as 102.
func raised(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "^(" + text + ")"
}

// struck keeps words that were crossed out from reading as if they held.
func struck(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "~~" + text + "~~"
}
