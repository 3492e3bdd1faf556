package tool

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"

	"precis/internal/chat"
	"precis/internal/text/plain"
)

// The limits of a diff.
const (
	maxCompared        = 1 << 20 // bytes of either text
	maxDifferenceLines = 400
	maxDifferenceBytes = 48 << 10
	contextLines       = 3 // unchanged lines on each side of a change
	// After diffTimeout the diff is still correct, but no longer minimal.
	diffTimeout = 500 * time.Millisecond
)

// compare fills in how a file's next text differs from its present one.
func compare(rewrite *chat.Rewrite, before plain.File, after string) {
	if max(rewrite.Size, len(after)) > maxCompared {
		rewrite.Uncompared = fmt.Sprintf("the old or the new content is over %d MB", maxCompared>>20)
		return
	}
	if strings.ContainsRune(before.Text, 0) || strings.ContainsRune(after, 0) {
		rewrite.Uncompared = "the old or the new content is no text"
		return
	}
	hadMixedLineEnds := before.WithLineEnds(before.Text) != before.Text
	rewrite.Recoded = hadMixedLineEnds && before.WithLineEnds(after) == after

	d := diffWriter{rewrite: rewrite, line: 1}
	chunks := diffLines(before.Clean(), plain.UnixLines(after))
	for i, chunk := range chunks {
		lines := slices.Collect(strings.Lines(chunk.Text))
		if chunk.Type == diffmatchpatch.DiffEqual {
			d.unchanged(lines, i > 0, i < len(chunks)-1)
		} else {
			d.changed(lines, chunk.Type == diffmatchpatch.DiffInsert)
		}
	}
	rewrite.Difference = d.text.String()
}

func diffLines(before, after string) []diffmatchpatch.Diff {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = diffTimeout
	old, next, lines := differ.DiffLinesToRunes(before, after)
	return differ.DiffCharsToLines(differ.DiffMainRunes(old, next, false), lines)
}

// diffWriter formats a diff with context lines, up to its limits, and counts the changed lines in rewrite.
type diffWriter struct {
	rewrite *chat.Rewrite
	text    strings.Builder
	line    int // the number of the next line of the old file
	written int // lines
	full    bool
}

func (d *diffWriter) changed(lines []string, added bool) {
	sign := "-"
	if added {
		sign = "+"
		d.rewrite.Added += len(lines)
	} else {
		d.rewrite.Removed += len(lines)
		d.line += len(lines)
	}
	d.rewrite.Omitted += len(lines) - d.write(sign, lines)
}

// unchanged writes those of lines that are near a change.
func (d *diffWriter) unchanged(lines []string, followsChange, precedesChange bool) {
	d.line += len(lines)
	if followsChange {
		near := min(contextLines, len(lines))
		d.write(" ", lines[:near])
		lines = lines[near:]
	}
	if !precedesChange {
		return
	}
	if len(lines) > contextLines {
		lines = lines[len(lines)-contextLines:]
		d.write("@", []string{fmt.Sprintf(" line %d", d.line-contextLines)})
	}
	d.write(" ", lines)
}

// write returns how many of lines fit within the limits.
func (d *diffWriter) write(sign string, lines []string) int {
	for i, line := range lines {
		d.full = d.full || d.written == maxDifferenceLines || d.text.Len()+len(line) > maxDifferenceBytes
		if d.full {
			return i
		}
		d.text.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
		d.written++
	}
	return len(lines)
}
