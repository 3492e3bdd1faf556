// Package listing finds the whole files that a client has pasted into a message.
package listing

import (
	"regexp"
	"strings"

	"precis/internal/chat"
)

// Bounds on the search for files in a message.
const (
	minListing = 400 // bytes; a shorter message has nothing worth leaving out
	maxHeading = 240 // bytes in the line that names a file
	maxFiles   = 500 // any more stay, as the rest of the text does
)

// How a line names the file that follows it.
var (
	// Before a fence, the name stands alone but for a label and marks.
	namedFence = regexp.MustCompile("^[#*` ]*(?:\\w+: *)?[*`]*([\\w./\\\\@+~-]*\\w)[*`: ]*$")
	namedTag   = regexp.MustCompile(`^<([\w-]+) [^>]*?(?:path|name|source)="([^"]+)"[^>]*>$`)
	namedRule  = regexp.MustCompile(`^(?:-{3,}|={2,}>?) (?:[\w ]+:? )?(\S*[./]\S*\w) (?:-{3,}|<?={2,})$`)
)

// Files returns the named files that text lists: in fences, in elements, or between ruled headings.
// One whose end cannot be told is not among them, since what follows it may be the user's words.
func Files(text string) []chat.File {
	if len(text) < minListing {
		return nil
	}
	var l scanner
	for line := range strings.Lines(text) {
		if len(l.files) == maxFiles {
			break
		}
		l.read(strings.TrimRight(line, " \r\n"), l.at+len(line))
	}
	return l.files
}

// scanner finds files line by line.
type scanner struct {
	files          []chat.File
	open           chat.File // its Name is empty between files
	closer         string    // the line that ends it; "" if the next ruled heading does
	nested         bool      // a fence of its own is open
	previous       string    // the line before
	previousAt, at int       // where that line and this one start
}

func (l *scanner) read(line string, end int) {
	switch {
	case l.closer != "":
		l.readInside(line, end)
	case len(line) <= maxHeading:
		l.readBetween(line)
	}
	l.previous = line
	l.previousAt = l.at
	l.at = end
}

func (l *scanner) readInside(line string, end int) {
	switch {
	case !strings.HasPrefix(line, l.closer):
	case line != l.closer:
		l.nested = true
	case l.nested:
		l.nested = false
	default:
		l.close(end)
	}
}

func (l *scanner) readBetween(line string) {
	const shortestFence = 3
	fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]
	if found := namedRule.FindStringSubmatch(line); found != nil {
		l.close(l.at)
		l.open = chat.File{Name: found[1], Start: l.at}
		return
	}
	if l.open.Name != "" {
		return
	}
	if found := namedTag.FindStringSubmatch(line); found != nil {
		l.open = chat.File{Name: found[2], Start: l.at}
		l.closer = "</" + found[1] + ">"
	}
	if len(fence) < shortestFence || len(l.previous) > maxHeading {
		return
	}
	if found := namedFence.FindStringSubmatch(l.previous); found != nil && isFileName(found[1]) {
		l.open = chat.File{Name: found[1], Start: l.previousAt}
		l.closer = fence
	}
}

func isFileName(word string) bool {
	return strings.ContainsAny(word, `./\`) || strings.HasSuffix(word, "file") // as Makefile does
}

func (l *scanner) close(end int) {
	if l.open.Name != "" {
		l.open.End = end
		l.files = append(l.files, l.open)
	}
	l.open = chat.File{}
	l.closer = ""
}
