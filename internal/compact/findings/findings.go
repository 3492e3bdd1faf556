// Package findings picks, from a tool's result, the few lines that bear on the task. They stay in view when the rest
// is masked or folded, so that an agent still knows what it found. It goes by the words that a line shares with the
// task, which is a guess; the lines themselves are word for word.
package findings

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
	"precis/internal/text/words"
)

const (
	// maxBytes bounds the findings of one result: a few short lines.
	maxBytes = 120
	// shortResult is the bytes up to which a result stays whole. It is often a list of what to do, and a part of that
	// would pass for all of it.
	shortResult = 320
	// resultDivisor keeps them under a quarter of the result, or taking that out of view would free too little.
	resultDivisor = 4
	// minScore is the score that a line needs. A label with its value, as in "Status: open", has 0.5.
	minScore = 0.25
	// Each term of the task asks for so much more, since a longer one shares more by chance.
	scorePerTerm = 0.002
	// maxTerms is the length of a request, about 250 words, past which it shares some with any line, and is no guide.
	maxTerms = 120
	// crowdedFactor is how many times their room the lines that bear on the task may take, for a choice among them.
	crowdedFactor = 2
	// maxNeighbours is how many lines after such a line may come with it.
	maxNeighbours = 3
	// readBytes is the bytes at either end of a result or a request that are read. A plan reads many.
	readBytes = 2 << 10
)

// Task is what the user has asked for. It is not safe for concurrent use.
type Task struct {
	stems words.Stems
	terms map[string]bool
}

// NewTask returns the task that some requests set.
func NewTask(requests ...string) *Task {
	t := &Task{stems: words.Stems{}, terms: map[string]bool{}}
	for _, request := range requests {
		terms := t.stems.Terms(chat.Ends(request, readBytes))
		if len(terms) > maxTerms {
			continue
		}
		for _, term := range terms {
			t.terms[term] = true
		}
	}
	return t
}

// Room returns the most bytes that the findings of a result can take.
func Room(result string) int {
	if len(result) <= shortResult {
		return len(result)
	}
	return min(maxBytes, len(result)/resultDivisor)
}

// In returns the lines of a result that bear most on the task, in their order. The task may be nil.
func (t *Task) In(result string) []string {
	if t == nil {
		return nil
	}
	lines := linesOf(chat.Ends(result, readBytes))
	matches := t.matches(lines)
	room := Room(result)
	switch {
	case matches == nil:
		return nil
	case len(result) <= shortResult:
		return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	case len(fitting(lines, matches, crowdedFactor*room)) < len(fitting(lines, matches, len(result))):
		return nil // a few of many such lines, as of a table's rows, would pass for all
	}
	return fitting(lines, withNeighbours(matches, lines), room)
}

// fitting takes the lines at some places, each text once, as far as so many bytes go. It returns them in their order.
func fitting(lines []string, places []int, room int) (found []string) {
	var kept []int
	seen := map[string]bool{}
	for _, place := range places {
		if text := lines[place]; len(text) <= room && !seen[text] {
			kept = append(kept, place)
			seen[text] = true
			room -= len(text)
		}
	}
	for _, place := range slices.Sorted(slices.Values(kept)) {
		found = append(found, lines[place])
	}
	return found
}

// Concerns reports whether any of some lines bears on the task, which may be nil.
func (t *Task) Concerns(lines []string) bool { return t != nil && t.matches(lines) != nil }

// matches returns the places of the lines that have enough of the task's words, the best first.
func (t *Task) matches(lines []string) (places []int) {
	least := minScore + scorePerTerm*float64(len(t.terms))
	scores := make([]float64, len(lines))
	for place, text := range lines {
		if scores[place] = t.score(text); scores[place] >= least {
			places = append(places, place)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return places
}

// withNeighbours adds, after some places among lines, those of the fields that follow them closely. A line alone can
// mislead: asked which ships are late, a model takes each "Ship: …" for one, unless it sees "State: on time" too.
func withNeighbours(places []int, lines []string) []int {
	all := slices.Clone(places)
	for distance := 1; distance <= maxNeighbours; distance++ {
		for _, place := range places {
			next := place + distance
			if next < len(lines) && isField(lines[next]) && !slices.ContainsFunc(lines[place+1:next+1], startsRecord) {
				all = append(all, next)
			}
		}
	}
	return all
}

func startsRecord(line string) bool { return line == "" || strings.HasPrefix(line, "{") }

// isField reports whether a line gives a value, and is not just prose.
func isField(line string) bool {
	return strings.ContainsAny(line, ":：=") || strings.ContainsFunc(line, unicode.IsDigit)
}

// score returns the share of a line's terms that are the task's, times their number, since two are seldom shared
// by chance.
func (t *Task) score(text string) float64 {
	if len(text) > maxBytes {
		return 0
	}
	shared, others := map[string]bool{}, 0
	for _, term := range t.stems.Terms(text) {
		switch {
		case t.terms[term]:
			shared[term] = true
		case !strings.ContainsFunc(term, unicode.IsDigit): // a line is wanted for its figures
			others++
		}
	}
	share := float64(len(shared)) / float64(max(len(shared)+others, 1))
	return share * float64(len(shared))
}

// linesOf returns the lines of a text. One that is too long to keep is parted into sentences, or members of JSON.
func linesOf(text string) (lines []string) {
	for whole := range strings.Lines(text) {
		parts := []string{whole}
		if len(whole) > maxBytes {
			parts = nil
			for member := range strings.SplitSeq(memberBreaks.Replace(whole), "\n") {
				parts = append(parts, chat.Sentences(member)...)
			}
		}
		for _, part := range parts {
			lines = append(lines, strings.TrimSpace(part))
		}
	}
	return lines
}

// memberBreaks also parts records, or the last value of one would stand beside the name of the next.
var memberBreaks = strings.NewReplacer(`,"`, "\n\"", `, "`, "\n\"", `,{`, "\n{", `, {`, "\n{")
