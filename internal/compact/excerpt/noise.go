package excerpt

// Noise is what a terminal or a log's collector adds to a line: colours, what was drawn over, and a leading clock.

import (
	"strings"

	"precis/internal/chat"
)

const escape = '\x1b'

// Plain returns some lines without their noise, and without those that were nothing else. The first keeps its clock,
// which dates the others.
func Plain(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		words := withoutNoise(line)
		if strings.TrimSpace(words) == "" {
			continue
		}
		if out.Len() == 0 {
			words = withoutColours(lastDrawn(line))
		}
		out.WriteString(words + "\n")
	}
	return out.String()
}

// isNoisy reports whether a text has colours or redrawn lines, or starts most of its lines with a clock.
func isNoisy(text string) bool {
	const sample = 64 << 10
	lines, clocks := 0, 0
	for line := range strings.Lines(chat.Ends(text, sample)) {
		if strings.Contains(strings.TrimRight(line, "\r\n"), "\r") {
			return true
		}
		lines++
		clocks += min(clockLength(line), 1)
	}
	return 2*clocks > lines || strings.Contains(text, "\x1b[")
}

// withoutNoise returns a line without its noise and its line break.
func withoutNoise(line string) string {
	line = withoutColours(lastDrawn(line))
	return line[clockLength(line):]
}

// lastDrawn returns what a terminal would be left showing of a line, as of a progress bar.
func lastDrawn(line string) string {
	line = strings.TrimRight(line, "\r\n")
	return line[strings.LastIndexByte(line, '\r')+1:]
}

// withoutColours removes ANSI's control sequences.
func withoutColours(line string) string {
	if strings.IndexByte(line, escape) < 0 {
		return line
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(line, "\x1b[")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		line = strings.TrimLeft(rest, "0123456789;:?")
		if line != "" && isLetter(line[0]) {
			line = line[1:]
		}
	}
}

// clockLength returns the bytes of the time of day that starts a line, with its date and the space after it, or 0.
// One that a tab or a comma follows is a table's cell.
func clockLength(line string) int {
	const longest = len("[2006-01-02 15:04:05.000000000+07:00] ")
	colons := 0
	for i := range min(len(line), longest) {
		switch c := line[i]; {
		case c == ':':
			colons++
		case c == ' ' && colons >= 2:
			return i + 1
		case isDigit(c), c == '[' && i == 0:
		case i == 0, !strings.ContainsRune("-/.,+TZ] ", rune(c)), c == ',' && line[i-1] == 'Z':
			return 0
		}
	}
	if colons >= 2 && len(line) < longest {
		return len(line)
	}
	return 0
}
