package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxColumnSpan is the most that browsers follow.
const maxColumnSpan = 1000

// unmerge puts empty cells where merged ones reach, so that every cell of a table stands in its own column.
func unmerge(t *html.Node) {
	var takenUntil []int // by column, the first row in which it is free again
	var group *html.Node
	for index, row := range ownParts(t, "tr") {
		if row.Parent != group { // a cell reaches no further than its head, body or foot
			group, takenUntil = row.Parent, nil
		}
		filled := 0 // columns of this row
		for _, cell := range ownParts(row, "td", "th") {
			for ; filled < len(takenUntil) && takenUntil[filled] > index; filled++ {
				row.InsertBefore(&html.Node{Type: html.ElementNode, DataAtom: atom.Td, Data: atom.Td.String()}, cell)
			}
			end := filled + min(takeSpan(cell, "colspan"), maxColumnSpan)
			takenUntil = append(takenUntil, make([]int, max(end-len(takenUntil), 0))...)
			until := index + takeSpan(cell, "rowspan")
			for column := filled; column < end; column++ {
				takenUntil[column] = max(takenUntil[column], until)
			}
			filled++
		}
	}
}

// takeSpan removes one of a cell's spans, and returns it.
func takeSpan(cell *html.Node, name string) int {
	const toTheEnd = 65534 // rows; what a rowspan of 0 means
	span, err := strconv.ParseUint(strings.TrimSpace(dom.GetAttributeOr(cell, name, "1")), 10, 16)
	cell.Attr = slices.DeleteFunc(cell.Attr, func(a html.Attribute) bool { return a.Key == name })
	if err == nil && span == 0 && name == "rowspan" {
		return toTheEnd
	}
	return max(int(span), 1)
}
