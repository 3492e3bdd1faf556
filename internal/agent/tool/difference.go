package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"

	"precis/internal/chat"
	"precis/internal/text/plain"
)

// The limits of a difference.
const (
	maxCompared        = 1 << 20 // bytes of either text
	maxDifferenceLines = 400
	maxDifferenceBytes = 48 << 10
	contextLines       = 3 // unchanged lines on each side of a change
	// After compareTime the comparison settles for a difference that is true, but longer than it need be.
	compareTime = 500 * time.Millisecond
)

// compare fills in how a file's next content differs from its present one.
func compare(rewrite *chat.Rewrite, present, next []byte) {
	if max(rewrite.Size, len(next)) > maxCompared {
		rewrite.Uncompared = fmt.Sprintf("the old or the new content is over %d MB", maxCompared>>20)
		return
	}
	before, beforeErr := plain.Decode(present, "")
	after, afterErr := before.Sequel(next)
	if beforeErr != nil && !errors.Is(beforeErr, plain.ErrBinary) {
		rewrite.Uncompared = "its encoding cannot be told; the new content is in UTF-8"
		return
	}
	if beforeErr != nil || afterErr != nil {
		rewrite.Uncompared = "the old or the new content is no text"
		return
	}
	hadMixedLineEnds := before.WithLineEnds(before.Text) != before.Text
	rewrite.Recoded = !before.SameEncoding(after) || hadMixedLineEnds && before.WithLineEnds(after.Text) == after.Text

	d := difference{rewrite: rewrite, line: 1}
	stretches := compareLines(before.Clean(), after.Clean())
	for i, stretch := range stretches {
		lines := slices.Collect(strings.Lines(stretch.Text))
		if stretch.Type == diffmatchpatch.DiffEqual {
			d.unchanged(lines, i > 0, i < len(stretches)-1)
		} else {
			d.changed(lines, stretch.Type == diffmatchpatch.DiffInsert)
		}
	}
	rewrite.Difference = d.text.String()
}

func compareLines(before, after string) []diffmatchpatch.Diff {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = compareTime
	old, next, lines := differ.DiffLinesToRunes(before, after)
	return differ.DiffCharsToLines(differ.DiffMainRunes(old, next, false), lines)
}

// difference writes the changed lines with a few around them, as far as there is room.
type difference struct {
	rewrite *chat.Rewrite
	text    strings.Builder
	line    int // the next of the old file, from 1
	written int // lines
	full    bool
}

func (d *difference) changed(lines []string, added bool) {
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
func (d *difference) unchanged(lines []string, followsChange, precedesChange bool) {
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

// write returns how many of lines there was room for.
func (d *difference) write(sign string, lines []string) int {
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
