package align

import (
	"maps"
	"slices"
)

// hunk is a stretch in which two lists differ, by the indexes at which it starts and ends in each.
type hunk struct{ oldStart, oldEnd, newStart, newEnd int }

// diff pairs the equal elements of two lists in order. It returns, for each element of now, its index in old or -1,
// and the stretches before each pair that have none. After a difference it takes the nearest pair, which is not
// always the best, but keeps the time in proportion to the lists. An element that old has only once goes first, or
// every "Go on." would be taken for the first one.
func diff(old, now []Digest) (pairs []int, hunks []hunk) {
	anchors := anchorsIn(old)
	pairs = slices.Repeat([]int{-1}, len(now))
	for i, j := 0, 0; j < len(now) && i < len(old); i, j = i+1, j+1 {
		nextI, nextJ, found := i, j, old[i] == now[j]
		if !found {
			nextI, nextJ, found = anchors.next(now, i, j)
		}
		if !found {
			break
		}
		for nextI > i && nextJ > j && old[nextI-1] == now[nextJ-1] {
			nextI, nextJ = nextI-1, nextJ-1
		}
		if nextI > i || nextJ > j {
			hunks = append(hunks, hunk{i, nextI, j, nextJ})
		}
		i, j = nextI, nextJ
		pairs[j] = i
	}
	return pairs, hunks
}

// anchors are the places of a list's elements: of those that it has once, and of all.
type anchors struct{ unique, all map[Digest][]int }

func anchorsIn(list []Digest) *anchors {
	a := &anchors{all: make(map[Digest][]int, len(list))}
	for i, d := range list {
		a.all[d] = append(a.all[d], i)
	}
	a.unique = maps.Clone(a.all)
	maps.DeleteFunc(a.unique, func(_ Digest, places []int) bool { return len(places) > 1 })
	return a
}

// next returns the pair at which the lists agree again, from i and j on.
func (a *anchors) next(now []Digest, i, j int) (nextI, nextJ int, found bool) {
	if a.unique != nil {
		if nextI, nextJ, found = nearestPair(a.unique, now, i, j); found {
			return nextI, nextJ, true
		}
		a.unique = nil // none is left, so that search need not be made again
	}
	return nearestPair(a.all, now, i, j)
}

// nearestPair returns the equal elements from i and j on that skip the fewest.
func nearestPair(places map[Digest][]int, now []Digest, i, j int) (bestI, bestJ int, found bool) {
	for k := j; k < len(now) && (!found || i+k < bestI+bestJ); k++ {
		all := places[now[k]]
		at, _ := slices.BinarySearch(all, i)
		if at < len(all) && (!found || all[at]+k < bestI+bestJ) {
			bestI, bestJ, found = all[at], k, true
		}
	}
	return bestI, bestJ, found
}
