package outline

// How each kind of label is known.

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

const (
	maxHeading = 160 // bytes in a heading that has marks
	maxTitle   = 70  // and in one that is known only by standing alone
	maxSpeaker = 40  // bytes in a speaker's name
	maxHeader  = 600 // bytes in a table's column names
	minRows    = 4   // lines in a row with as many cells, that make a table
	levels     = tableRank - headingRank
)

// numbered matches the start of "2.1 Terms" or "Chapter IV", with the number as its group.
var numbered = regexp.MustCompile(`^(?:\p{Lu}\pL+ )?(\d{1,3}(?:\.\d{1,3})*|[IVX]+)[.:)]?(?:\s+\p{Lu}|$)`)

// rankOf returns the rank of a trimmed line, if all of it is a label. The rest is the text after it.
func rankOf(line, rest string, afterBlank bool) (rank int, isLabel bool) {
	if line == "" || len(line) > maxHeading {
		return 0, false
	}
	hashes := len(line) - len(strings.TrimLeft(line, "#"))
	switch {
	case line[0] == '[' && strings.HasSuffix(line, "]"):
		return rankOfMark(line)
	case 0 < hashes && hashes <= levels && strings.HasPrefix(line[hashes:], " "):
		return headingRank + hashes - 1, true
	case !afterBlank || len(line) > maxTitle:
		return 0, false
	case strings.HasPrefix(rest, "==="):
		return headingRank, true
	case strings.HasPrefix(rest, "---"):
		return headingRank + 1, true
	}
	if found := numbered.FindStringSubmatch(line); found != nil {
		return headingRank + min(strings.Count(found[1], ".")+1, levels-1), true
	}
	return headingRank + 1, isInCapitals(line)
}

// rankOfMark knows the lines that package document puts in a file's text.
func rankOfMark(line string) (rank int, isLabel bool) {
	word, rest, _ := strings.Cut(line[len("["):], " ")
	switch word {
	case "Attached":
		return fileRank, true
	case "Sheet:", "Slide":
		return sheetRank, true
	case "Page":
		return pageRank, rest != "" && unicode.IsDigit(rune(rest[0]))
	}
	return 0, false
}

func isInCapitals(line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	return unicode.IsUpper(first) && strings.Contains(line, " ") && !strings.ContainsFunc(line, unicode.IsLower)
}

// speakerOf returns the "Name:" with which a line starts, or "".
func speakerOf(line string) string {
	name, _, found := strings.Cut(chat.Head(line, maxSpeaker), ": ")
	first, _ := utf8.DecodeRuneInString(name)
	isForeign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" .-'", r)
	}
	if !found || !unicode.IsUpper(first) || strings.ContainsFunc(name, isForeign) {
		return ""
	}
	return line[:len(name)+len(":")]
}

// htmlHeadings yields the h1 to h6 elements in a line of text, each with its level from 0.
func htmlHeadings(text string, line chat.Span) iter.Seq2[int, chat.Span] {
	const closer = len("</h1>")
	return func(yield func(int, chat.Span) bool) {
		for at := line.Start; ; at++ {
			skipped := strings.IndexByte(text[at:line.End], '<')
			if skipped < 0 {
				return
			}
			at += skipped
			tag := text[at:min(at+maxHeading, line.End)]
			if len(tag) < closer || tag[1] != 'h' && tag[1] != 'H' || tag[2] < '1' || tag[2] > '6' {
				continue
			}
			end := strings.Index(tag, "</"+tag[1:3]+">")
			if end > 0 && !yield(int(tag[2]-'1'), chat.Span{Start: at, End: at + end + closer}) {
				return
			}
		}
	}
}

// tableFinder finds the first line of each table, line by line.
type tableFinder struct {
	text    string
	headers []label

	first chat.Span // of the run of lines that have as many cells
	cells cells
	rows  int
}

// cells is how a line is divided.
type cells struct {
	separator string
	count     int
}

func (t *tableFinder) read(line chat.Span) {
	words := t.text[line.Start:line.End]
	if t.rows >= minRows && strings.Contains(words, t.cells.separator) { // a quoted cell may hold separators
		t.headers[len(t.headers)-1].until = line.End
		return
	}
	if t.rows == 0 || t.rows >= minRows || strings.Count(words, t.cells.separator) < t.cells.count {
		t.first, t.cells, t.rows = line, cellsOf(words), 0
	}
	if t.cells.count == 0 {
		return
	}
	t.rows++
	if t.rows == minRows {
		t.headers = append(t.headers, label{t.first, line.End})
	}
}

// cellsOf returns the most frequent separator of a line that may be a table's first. In prose, and in JSON, a comma is
// followed by a space or ends its line.
func cellsOf(line string) (best cells) {
	if len(line) > maxHeader {
		return best
	}
	for _, separator := range []string{"\t", "|", ";", ","} {
		inner := strings.Trim(line, "\t ,;\r\n")
		isPunctuation := separator == "," || separator == ";"
		isProse := isPunctuation && (strings.Contains(inner, separator+" ") || strings.Contains(inner, `":`))
		if count := strings.Count(inner, separator); count > best.count && !isProse {
			best = cells{separator, count}
		}
	}
	return best
}
