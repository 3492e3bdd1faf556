package align

import (
	"maps"
	"slices"
)

// diffRest diffs the messages after the prefix. What follows the last equal pair is in no hunk.
func (a *Alignment) diffRest() (equal []pair, hunks []hunk) {
	first := a.prefix.end.stored
	var old, now []Digest
	for _, m := range a.stored[first:] {
		old = append(old, m.Digest)
	}
	for _, j := range a.rest {
		now = append(now, a.filter.at(j).Digest)
	}
	var next pair // in old and now
	for _, p := range commonSubsequence(old, now) {
		end := pair{first + p.stored, a.rest[p.sent]}
		if p != next {
			start := pair{first + next.stored, a.rest[next.sent]}
			hunks = append(hunks, hunk{start: start, end: end, added: a.rest[next.sent:p.sent]})
		}
		equal = append(equal, end)
		next = pair{p.stored + 1, p.sent + 1}
	}
	return equal, hunks
}

// commonSubsequence pairs equal elements of two lists in order, by their indexes. After a difference it resumes at the
// nearest pair, which is greedy but keeps the time about linear. As in a patience diff it prefers an element that is
// unique in old, or every "Go on." would be taken for the first one.
func commonSubsequence(old, now []Digest) (equal []pair) {
	all := make(map[Digest][]int, len(old))
	for i, d := range old {
		all[d] = append(all[d], i)
	}
	unique := maps.Clone(all)
	maps.DeleteFunc(unique, func(_ Digest, indexes []int) bool { return len(indexes) > 1 })

	for next := (pair{}); next.stored < len(old) && next.sent < len(now); {
		p, found := next, old[next.stored] == now[next.sent]
		if !found && unique != nil {
			if p, found = nearestPair(unique, now, next); !found {
				unique = nil // none is left, so the search need not be repeated
			}
		}
		if !found {
			if p, found = nearestPair(all, now, next); !found {
				break
			}
		}
		for p.stored > next.stored && p.sent > next.sent && old[p.stored-1] == now[p.sent-1] {
			p = pair{p.stored - 1, p.sent - 1}
		}
		equal = append(equal, p)
		next = pair{p.stored + 1, p.sent + 1}
	}
	return equal
}

// nearestPair returns the equal pair, at or after from, that skips the fewest elements. The old list is given as the
// indexes of each of its elements.
func nearestPair(old map[Digest][]int, now []Digest, from pair) (best pair, found bool) {
	for j := from.sent; j < len(now) && (!found || from.stored+j < best.stored+best.sent); j++ {
		indexes := old[now[j]]
		at, _ := slices.BinarySearch(indexes, from.stored)
		if at < len(indexes) && (!found || indexes[at]+j < best.stored+best.sent) {
			best, found = pair{indexes[at], j}, true
		}
	}
	return best, found
}
