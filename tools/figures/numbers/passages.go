package numbers

import (
	"regexp"
	"slices"
	"strings"
)

// place is a number with the word or the number on each side of it, or "" where its passage ends.
type place struct{ before, number, after string }

func placesIn(passages []string) (places []place) {
	for _, passage := range passages {
		tokens := slices.Concat([]string{""}, tokensIn(passage), []string{""})
		for i, token := range tokens {
			if isNumber(token) {
				places = append(places, place{tokens[i-1], token, tokens[i+1]})
			}
		}
	}
	return places
}

// reading is Précis's text, line by line.
type reading []line

type line struct {
	text    string
	cells   []string // if it is a row
	table   int      // the index of its table's first line
	isTaken bool     // by a table of the reference
}

var (
	cellBorder = regexp.MustCompile(`(?:^| )\|`)
	rule       = regexp.MustCompile(`^(\| ?:?-+:? ?)+\|$`)
)

func parse(text string) (lines reading) {
	for text := range strings.SplitSeq(strings.ReplaceAll(text, "<br />", "<br>"), "\n") {
		next := line{text: strings.ReplaceAll(text, "<br>", " "), table: len(lines)}
		if text = strings.TrimLeft(next.text, " >"); rule.MatchString(text) {
			continue
		}
		if strings.HasPrefix(text, "|") {
			next.cells = cellBorder.Split(text, -1)
			if last := len(lines) - 1; last >= 0 && lines[last].cells != nil {
				next.table = lines[last].table
			}
		}
		lines = append(lines, next)
	}
	return lines
}

// afterCell matches a note that hangs on a cell.
var afterCell = regexp.MustCompile(`\[(comment|footnote|endnote): [^|]*`)

// missing returns the places that the lines do not have. Each number of theirs counts once.
func (r reading) missing(wanted []place) (missed []place) {
	var text strings.Builder
	for _, l := range r {
		if l.isTaken {
			l.text = strings.Join(afterCell.FindAllString(l.text, -1), " ")
		}
		text.WriteString(withoutLabels(l.text) + "\n")
	}
	free := map[string][]place{}
	for _, p := range placesIn([]string{text.String()}) {
		free[p.number] = append(free[p.number], p)
	}
	// Those with more neighbours choose first, since fewer can serve them.
	slices.SortStableFunc(wanted, func(a, b place) int { return b.neighbours() - a.neighbours() })
	for _, p := range wanted {
		at := slices.IndexFunc(free[p.number], p.isMetBy)
		if at < 0 {
			missed = append(missed, p)
			continue
		}
		free[p.number] = slices.Delete(free[p.number], at, at+1)
	}
	return missed
}

func (p place) neighbours() int { return min(len(p.before), 1) + min(len(p.after), 1) }

func (p place) isMetBy(found place) bool {
	return (p.before == "" || p.before == found.before) && (p.after == "" || p.after == found.after)
}
