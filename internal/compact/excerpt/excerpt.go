// Package excerpt chooses the lines that stand for a text which is too large to show whole: a log, a file, a page, a
// table or JSON. It knows no program's output. Start with Select.
package excerpt

import (
	"cmp"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/outline"
)

// Order says what to select from, for what, and how much.
type Order struct {
	Text string
	Task string // the words that say what is looked for
	// Ends are stretches that are wanted before all else, such as the question in a pasted text.
	Ends []chat.Span
	// IsFile says that the text is read from its top, and did not end in a verdict as a command's output does.
	IsFile bool
	// Sparing leaves room unused rather than fill it with lines that do not stand out.
	Sparing bool

	Tokens int              // the most that the lines and the notices of the gaps may take
	Notice int              // the tokens of one notice
	Count  func(string) int // counts tokens
}

// Select returns the lines of a text that matter most, as far as the tokens go.
//
// Each line gets a score from 0 to 1, which is the highest of these:
//
//   - It reports a failure. A later one counts for more, since a run ends at the one that is fatal, and one amid
//     many of its form counts for less.
//   - It is an outlier among records: it has a field or a value that few others have, or an extreme number.
//   - It has rare words of the task.
//   - It is near the start or the end.
//
// A line passes a share of its score to its neighbours, and they to theirs, which brings the context. Lines are then
// taken best first, each with the headings that it stands under. One that repeats a line already taken, but for its
// figures, is passed over. A line that is too long to take whole is treated as several.
func Select(o Order) chat.Selection {
	lines := split(o.Text, min(maxLine, max(o.Tokens, minLine)))
	p := picker{Order: o, lines: lines, taken: make([]bool, len(lines)), repeats: map[uint64]int{}}
	p.left = o.Tokens - o.Notice
	if p.plain = isNoisy(o.Text); p.plain {
		middle := lines[len(lines)/2].In(o.Text)
		p.Notice += o.Count(middle[:clockLength(middle)]) // the line after a notice keeps its clock
	} else {
		p.outline = outline.Of(o.Text)
	}
	for _, end := range o.Ends {
		p.takeSpan(end)
	}
	scores := score(&o, lines, p.plain)
	p.takeBest(scores)
	p.closeSmallGaps()
	return chat.Selection{Kept: p.kept(), Plain: p.plain}
}

// picker takes lines while they fit.
type picker struct {
	Order
	lines   []line
	plain   bool
	outline *outline.Outline

	taken   []bool
	left    int            // tokens
	repeats map[uint64]int // the lines taken, by shape
	misses  int            // lines that did not fit
}

func (p *picker) takeBest(scores []float32) {
	least := float32(0)
	if p.Sparing {
		least = standsOut
	}
	var order []int32
	for i, score := range scores {
		if score > least {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })

	for _, best := range order {
		if p.misses >= maxMisses {
			return
		}
		if !p.takeNew(int(best)) {
			continue
		}
		enough := max(runOn*scores[best], least)
		for _, step := range []int{1, -1} {
			for i := int(best) + step; i >= 0 && i < len(scores) && scores[i] > enough; i += step {
				if !p.lines[i].isBlank && !p.takeNew(i) {
					break
				}
			}
		}
	}
}

// takeNew takes a line with its labels, and reports whether it did. It passes over one that would tell nothing new.
func (p *picker) takeNew(i int) bool {
	l := &p.lines[i]
	if p.taken[i] || l.isBlank || l.isRepeated && p.repeats[l.shape] >= maxRepeats {
		return false
	}
	if !p.take(p.withLabels(i)) {
		p.misses++
		return false
	}
	p.repeats[l.shape]++
	return true
}

// withLabels returns a line with those that hold its headings and column names.
func (p *picker) withLabels(i int) []int {
	group := []int{i}
	if p.plain { // a terminal's output has none
		return group
	}
	for _, label := range p.outline.Over(p.lines[i].Start) {
		group = append(group, p.lineAt(label.Start))
	}
	return group
}

func (p *picker) lineAt(offset int) int {
	i, _ := slices.BinarySearchFunc(p.lines, offset+1, func(l line, end int) int { return l.End - end })
	return i
}

func (p *picker) takeSpan(span chat.Span) {
	for i := p.lineAt(span.Start); i < len(p.lines) && p.lines[i].Start < span.End && p.take([]int{i}); {
		i++
	}
}

// take takes all of a group of lines and reports true, or none if they do not fit.
func (p *picker) take(group []int) bool {
	left := p.left
	var added []int
	for _, i := range group {
		if !p.taken[i] {
			left -= p.cost(i)
			p.taken[i] = true
			added = append(added, i)
		}
	}
	if left >= 0 {
		p.left = left
		return true
	}
	for _, i := range added {
		p.taken[i] = false
	}
	return false
}

// cost returns the tokens that taking a line adds: its own, and a notice if it parts a gap or less one if it ends one.
func (p *picker) cost(i int) int {
	tokens := p.tokens(i) - p.Notice
	for _, step := range []int{-1, 1} {
		if p.gapBeside(i, step) {
			tokens += p.Notice
		}
	}
	return tokens
}

// gapBeside reports whether words are left out next to a line, on the side that step points to.
func (p *picker) gapBeside(i, step int) bool {
	for range maxBlanks {
		i += step
		if i < 0 || i == len(p.lines) || p.taken[i] {
			return false
		}
		if !p.lines[i].isBlank {
			break
		}
	}
	return true
}

func (p *picker) tokens(i int) int {
	text := p.lines[i].In(p.Text)
	if p.plain {
		text = withoutNoise(text) + "\n"
	}
	return p.Count(text)
}

// closeSmallGaps takes the lines of each gap that are blank, or take no more than its notice would.
func (p *picker) closeSmallGaps() {
	for start := 0; start < len(p.lines); start++ {
		if p.taken[start] || start > 0 && !p.taken[start-1] {
			continue
		}
		end, tokens := start, 0
		for ; end < len(p.lines) && !p.taken[end] && tokens <= p.Notice; end++ {
			tokens += p.tokens(end)
		}
		for i := start; i < end && tokens <= p.Notice; i++ {
			p.taken[i] = true
		}
	}
}

func (p *picker) kept() []chat.Span {
	spans := []chat.Span{}
	for i, l := range p.lines {
		switch {
		case !p.taken[i]:
		case i > 0 && p.taken[i-1]:
			spans[len(spans)-1].End = l.End
		default:
			spans = append(spans, l.Span)
		}
	}
	return spans
}
