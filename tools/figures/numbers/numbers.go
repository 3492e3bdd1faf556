// Package numbers checks that the text which Précis made of a file has every number that another program read there,
// and has it in the same place: on the same page, between the same words, or in the same row and column.
//
// It shares no code with the readers, so that a fault of theirs cannot hide itself.
package numbers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Reference is what another program read in a file.
type Reference struct {
	parts  []part // pages, slides or sheets
	isFlat bool   // it joins raised and lowered text to the line
	common part   // what is on none of them, which is all of a file that has none
}

type part struct {
	passages []string
	tables   []table
	charted  []float64 // the values in its charts
}

// Fault is a number that is not where the reference has it.
type Fault struct {
	IsMoved bool // it is elsewhere; if not, it is changed or lost
	Number  string
	Context string // what the reference has around it
}

// Result is the outcome for one file. A table gives at most one fault.
type Result struct {
	Numbers int // that the reference has
	Faults  []Fault
}

var (
	partLabel   = regexp.MustCompile(`(?m)^\[(?:(?:Page|Slide) (\d+)|Sheet: )`)
	offLineMark = regexp.MustCompile(`[_^]\(([^()]*)\)`)
	// unreadPage, and unreadObject for a chart, are the notes that excuse a loss.
	unreadPage   = regexp.MustCompile(`(?m)^\[Page \d+ .*not read\]`)
	unreadObject = regexp.MustCompile(`\[(Chart|Embedded file)[^\]]*, not read`)
)

// Check compares Précis's text with the reference.
func (r Reference) Check(text string) (result Result) {
	if r.isFlat {
		text = offLineMark.ReplaceAllString(text, "$1")
	}
	texts := partsOf(text)
	for i, p := range r.parts {
		if !unreadPage.MatchString(texts[i+1]) {
			result.add(p, texts[i+1])
		}
	}
	result.add(r.common, text)
	return result
}

// partsOf returns the text of each page, slide or sheet, by its number from 1.
func partsOf(text string) map[int]string {
	texts := map[int]string{}
	labels := partLabel.FindAllStringSubmatchIndex(text, -1)
	for i, label := range labels {
		number, end := i+1, len(text)
		if label[2] >= 0 {
			number, _ = strconv.Atoi(text[label[2]:label[3]]) // the pattern has only digits
		}
		if i+1 < len(labels) {
			end = labels[i+1][0]
		}
		texts[number] += text[label[0]:end]
	}
	return texts
}

func (r *Result) add(p part, text string) {
	read := parse(text)
	everywhere := numbersIn(withoutLabels(text))
	fault := func(number, context string) {
		r.Faults = append(r.Faults, Fault{slices.Contains(everywhere, number), number, context})
	}
	for _, t := range p.tables {
		r.Numbers += t.count()
		if missed := read.takeTable(t); missed != nil {
			fault(missed.number, missed.context)
		}
	}
	wanted := placesIn(p.passages)
	r.Numbers += len(wanted) + len(p.charted)
	for _, missed := range read.missing(wanted) {
		fault(missed.number, strings.TrimSpace(missed.before+" "+missed.number+" "+missed.after))
	}
	if len(p.charted) > 0 && !unreadObject.MatchString(text) {
		for _, value := range missingValues(p.charted, text) {
			r.Faults = append(r.Faults, Fault{Number: fmt.Sprint(value), Context: "a chart"})
		}
	}
}
