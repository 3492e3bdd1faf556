// Package outline finds the labels that a stretch of a document needs in order to be understood by itself: its page,
// its headings, its table's column names and its speaker. They are found by their form, which is a guess, so callers
// quote them word for word and claim nothing of them.
package outline

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"precis/internal/chat"
)

// Outline is the labels of one text. Each list has those of one rank, in order.
type Outline [ranks][]label

// label holds for the text from its start up to until, unless a later label ends it.
type label struct {
	chat.Span
	until int
}

// A label ends those of its own rank and the higher ones. But a page ends only the page before, since a section or a
// table may run on across it.
const (
	fileRank = iota
	pageRank
	sheetRank   // and a slide's
	headingRank // of the first level, which five more follow
	tableRank   = headingRank + 6
	speakerRank = tableRank + 1
	ranks       = speakerRank + 1
)

// Of returns the outline of a text.
func Of(text string) *Outline {
	o := new(Outline)
	tables := tableFinder{text: text}
	line := chat.Span{}
	afterBlank := true
	for words := range strings.Lines(text) {
		line = chat.Span{Start: line.End, End: line.End + len(words)}
		if rank, isLabel := rankOf(strings.TrimSpace(words), text[line.End:], afterBlank); isLabel {
			o[rank] = append(o[rank], label{line, len(text)})
		} else if name := speakerOf(words); name != "" {
			o[speakerRank] = append(o[speakerRank], label{chat.Span{Start: line.Start, End: line.Start + len(name)}, line.End})
		}
		for level, heading := range htmlHeadings(text, line) {
			o[headingRank+level] = append(o[headingRank+level], label{heading, len(text)})
		}
		tables.read(line)
		afterBlank = strings.TrimSpace(words) == ""
	}
	o[tableRank] = tables.headers
	return o
}

// Over returns the labels that hold at an offset and stand before it, in the order of the text.
func (o *Outline) Over(offset int) (labels []chat.Span) {
	ended := 0 // labels that start before this no longer hold
	for rank := range o {
		list := o[rank]
		next := firstAfter(list, offset)
		if next == 0 || list[next-1].Start < ended {
			continue
		}
		last := list[next-1]
		if rank != pageRank {
			ended = last.Start
		}
		if last.End <= offset && offset < last.until {
			labels = append(labels, last.Span)
		}
	}
	slices.SortFunc(labels, func(a, b chat.Span) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Compact(labels)
}

// Heading returns the last heading, or label of a sheet, that does not start after an offset. It is empty for none.
func (o *Outline) Heading(offset int) (last chat.Span) {
	for _, list := range o[sheetRank:tableRank] {
		if next := firstAfter(list, offset); next > 0 && list[next-1].End > last.End {
			last = list[next-1].Span
		}
	}
	return last
}

// NextSection returns where the first page, sheet or heading starts that is after an offset, or math.MaxInt.
func (o *Outline) NextSection(offset int) int {
	start := math.MaxInt
	for _, list := range o[pageRank:tableRank] {
		if next := firstAfter(list, offset); next < len(list) {
			start = min(start, list[next].Start)
		}
	}
	return start
}

func firstAfter(list []label, offset int) int {
	return sort.Search(len(list), func(i int) bool { return list[i].Start > offset })
}
