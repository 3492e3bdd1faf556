package plain

import "strings"

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UnixLines returns text with every line end as "\n".
func UnixLines(text string) string { return unixLines.Replace(text) }

// WithLineEnds converts text to the line end that most of the file's lines have. If it has none, text is unchanged.
func (f File) WithLineEnds(text string) string {
	windows := strings.Count(f.Text, "\r\n")
	unix := strings.Count(f.Text, "\n") - windows
	mac := strings.Count(f.Text, "\r") - windows
	switch max(windows, unix, mac) {
	case 0:
		return text
	case unix:
		return UnixLines(text)
	case windows:
		return strings.ReplaceAll(UnixLines(text), "\n", "\r\n")
	}
	return strings.ReplaceAll(UnixLines(text), "\n", "\r")
}

// Offset converts a byte offset in UnixLines(f.Text) to one in f.Text.
func (f File) Offset(offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(f.Text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
