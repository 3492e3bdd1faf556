package numbers

import (
	"maps"
	"slices"
)

type table [][]cell

func (t table) count() (numbers int) {
	for _, row := range t {
		for _, c := range row {
			numbers += len(numbersIn(c.shown))
		}
	}
	return numbers
}

// miss is the first cell of a table that was not found.
type miss struct {
	row             int
	number, context string
}

// takeTable finds a table's rows in their order, from the start of one of the reading's tables. If there is no such
// start, it returns what was missed from the best.
func (r reading) takeTable(t table) (best *miss) {
	for start := range len(r) + 1 {
		if start < len(r) && (r[start].cells == nil || r[start].isTaken || start > r[start].table && !r[start-1].isTaken) {
			continue
		}
		found, missed := r[start:].follow(t)
		if missed == nil {
			for _, at := range found {
				r[start+at].isTaken = true
			}
			return nil
		}
		if best == nil || missed.row > best.row {
			best = missed
		}
	}
	return best
}

// follow returns the indexes of the lines that are a table's rows. A row of words alone only ties the columns.
func (r reading) follow(t table) (found []int, _ *miss) {
	columns := map[int]columnMap{} // for each of the reading's tables, since it may have split this one
	next := 0
	for i, row := range t {
		isRow := func(l line) bool {
			if l.isTaken || l.cells == nil {
				return false
			}
			tied, unmatched := columns[l.table].tie(row, l.cells)
			if unmatched == nil {
				columns[l.table] = tied
			}
			return unmatched == nil
		}
		if !slices.ContainsFunc(row, cell.hasNumber) {
			if next < len(r) && r[next].hasWordsOf(row) && isRow(r[next]) {
				found, next = append(found, next), next+1
			}
			continue
		}
		at := slices.IndexFunc(r[next:r.endOfTableAt(next)], isRow)
		if at < 0 {
			return nil, r[next:].missOf(i, row, columns)
		}
		found, next = append(found, next+at), next+at+1
	}
	return found, nil
}

// endOfTableAt returns the index after the last row of the table that is at an index, or comes next.
func (r reading) endOfTableAt(at int) int {
	for at < len(r) && r[at].cells == nil {
		at++
	}
	for at < len(r) && r[at].cells != nil {
		at++
	}
	return at
}

func (l line) hasWordsOf(row []cell) bool {
	return slices.ContainsFunc(row, func(c cell) bool { return slices.ContainsFunc(l.cells, c.isSaidBy) })
}

// missOf describes a row by the cell in which the first line differs from it.
func (r reading) missOf(index int, row []cell, columns map[int]columnMap) *miss {
	unmatched := &row[slices.IndexFunc(row, cell.hasNumber)]
	if len(r) > 0 {
		if _, differs := columns[r[0].table].tie(row, r[0].cells); differs != nil {
			unmatched = differs
		}
	}
	return &miss{index, numbersIn(unmatched.shown)[0], unmatched.shown + ", in the row of " + row[0].shown}
}

// columnMap leads from the reference's columns to the reading's, which leaves out the empty ones.
type columnMap map[int]int

// tie returns the map with a row's columns in it, or else the first cell with a number that is not in its column.
func (m columnMap) tie(row []cell, cells []string) (tied columnMap, unmatched *cell) {
	tied = columnMap{}
	maps.Copy(tied, m)
	for i, c := range row {
		from, to := tied.room(c.column, len(cells))
		if at := slices.IndexFunc(cells[from:to], c.isSaidBy); at >= 0 {
			tied[c.column] = from + at
		} else if c.hasNumber() {
			return nil, &row[i]
		}
	}
	return tied, nil
}

// room returns the stretch of the reading's columns that keeps a column in order with those that are tied.
func (m columnMap) room(column, width int) (from, to int) {
	if at, isTied := m[column]; isTied {
		return min(at, width), min(at+1, width)
	}
	to = width
	for other, at := range m {
		if other < column {
			from = max(from, at+1)
		} else {
			to = min(to, at)
		}
	}
	return min(from, to), to
}
