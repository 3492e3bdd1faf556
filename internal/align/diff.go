package align

import "slices"

// hunk is a stretch in which two lists differ, by the indexes at which it starts and ends in each.
type hunk struct{ oldStart, oldEnd, newStart, newEnd int }

// diff pairs the equal elements of two lists in order. It returns, for each element of now, its index in old or -1,
// and the stretches before each pair that have none. After a difference it takes the nearest pair, which is not
// always the best, but keeps the time in proportion to the lists.
func diff(old, now []Digest) (pairs []int, hunks []hunk) {
	places := make(map[Digest][]int, len(old))
	for i, d := range old {
		places[d] = append(places[d], i)
	}
	pairs = slices.Repeat([]int{-1}, len(now))
	for i, j := 0, 0; j < len(now); i, j = i+1, j+1 {
		nextI, nextJ, found := nearestPair(places, now, i, j)
		if !found {
			break
		}
		if nextI > i || nextJ > j {
			hunks = append(hunks, hunk{i, nextI, j, nextJ})
		}
		i, j = nextI, nextJ
		pairs[j] = i
	}
	return pairs, hunks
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
