package excerpt

import (
	"math"
	"slices"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// maxTask is the bytes at each end of a task that are read.
const maxTask = 2 << 10

// score returns the score of each line. Select has the rules.
func score(o *Order, lines []line, fromTerminal bool) []float32 {
	scores := make([]float32, len(lines))
	if len(lines) == 0 {
		return scores
	}
	taskWeight := float32(onTask)
	scoreFailures(scores, lines)
	hasFailed := slices.Max(scores) > mentioned && !o.IsFile
	isRecords := !fromTerminal && scoreRecords(scores, lines) // a log's lines may be as alike as rows
	if hasFailed && !isRecords {
		taskWeight = onTaskInAFail
	}
	scoreTask(scores, lines, o.Task, taskWeight)

	first, last := float32(outputStart), float32(outputEnd)
	if o.IsFile {
		first, last = fileStart, fileEnd
	}
	scores[0] = max(scores[0], first)
	scores[len(lines)-1] = max(scores[len(lines)-1], last)
	spread(scores, lines)
	return scores
}

// spread raises each score to the share that it gets of its neighbours'.
func spread(scores []float32, lines []line) {
	passed := func(share float64, i int) float32 {
		if lines[i].isBlank {
			return 1
		}
		return float32(math.Pow(share, (float64(len(lines[i].words))/usualLine+1)/2))
	}
	// A score that has all but vanished still orders the lines by their distance, as long as a float can hold it.
	for i := 1; i < len(lines); i++ {
		scores[i] = max(scores[i], scores[i-1]*passed(passedOn, i))
	}
	for i := len(lines) - 2; i >= 0; i-- {
		scores[i] = max(scores[i], scores[i+1]*passed(passedBack, i))
	}
}

// scoreTask scores the lines that have the task's terms, each weighted by how rare it is in the text. It takes two
// unique terms to get the whole weight, so a task that shares only common words with the text changes little.
func scoreTask(scores []float32, lines []line, task string, weight float32) {
	matches, having := matchTerms(lines, task)
	rarity := func(count int) float64 { return math.Log(float64(len(lines)+1) / float64(count)) }
	sums := make([]float64, len(lines))
	for _, m := range matches {
		sums[m.line] += rarity(having[m.term])
	}
	full := max(slices.Max(sums), 2*rarity(1))
	for i, sum := range sums {
		scores[i] = max(scores[i], weight*float32(sum/full))
	}
}

// match says that a line has a term of the task.
type match struct{ line, term int32 }

// matchTerms returns each term of the task once for each line that has it, and the number of lines for each term.
func matchTerms(lines []line, task string) (matches []match, having []int) {
	stems := words.Stems{}
	places := map[string]int32{}
	// Stemming every word of a log would take most of the time. A stem starts as its word does.
	var initials [256][256]bool
	for _, term := range stems.Terms(chat.Ends(task, maxTask)) {
		if _, known := places[term]; !known && len(term) > 1 {
			places[term] = int32(len(places))
			initials[term[0]][term[1]] = true
		}
	}
	having = make([]int, len(places))
	for i := 0; i < len(lines) && len(places) > 0; i++ {
		own := len(matches)
		for word := range words.In(lines[i].words) {
			if len(word) < 2 || !initials[word[0]][word[1]] {
				continue
			}
			term, found := places[stems.Term(word)]
			if m := (match{int32(i), term}); found && !slices.Contains(matches[own:], m) {
				matches = append(matches, m)
				having[term]++
			}
		}
	}
	return matches, having
}
