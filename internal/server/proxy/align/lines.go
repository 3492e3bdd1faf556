package align

import (
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"precis/internal/chat"
)

const (
	// longLine is the length in bytes from which a line is taken a sentence at a time.
	longLine = 400
	// maxChangedLines is how many lines may differ between two texts that are one text with a changing part.
	maxChangedLines = 16
)

// lines yields the parts of a text that may change on their own. Together they are the text.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			parts := []string{line}
			if len(line) > longLine {
				parts = strings.SplitAfter(line, ". ")
			}
			for _, part := range parts {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// cutLines takes the lines that have one of the openings out of a text.
func cutLines(text string, openings []string) (left, passing string) {
	if len(openings) == 0 {
		return text, ""
	}
	var kept, cut strings.Builder
	for line := range lines(text) {
		if opensWithAny(line, openings) && !strings.Contains(line, chat.MediaMark) {
			cut.WriteString(line)
		} else {
			kept.WriteString(line)
		}
	}
	if cut.Len() > MaxPassing {
		return text, ""
	}
	return kept.String(), cut.String()
}

func opensWithAny(line string, openings []string) bool {
	return slices.ContainsFunc(openings, func(opening string) bool { return opensWith(line, opening) })
}

// compareLines returns the lines of a that b lacks, and those that it has.
func compareLines(a, b string) (own, common []string) {
	inB := map[string]bool{}
	for line := range lines(b) {
		inB[strings.TrimSpace(line)] = true
	}
	for line := range lines(a) {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case inB[line]:
			common = append(common, line)
		default:
			own = append(own, line)
		}
	}
	return own, common
}

func size(lines []string) (bytes int) {
	for _, line := range lines {
		bytes += len(line)
	}
	return bytes
}

// change is a line that has lately changed.
type change struct {
	Opens string `json:"opens"`
	To    uint32 `json:"to"`    // a hash of what it became
	At    int    `json:"at"`    // the number of the newest message by then
	Times int    `json:"times"` // in a row
}

func (c change) ofSameLine(other change) bool {
	return strings.HasPrefix(c.Opens, other.Opens) || strings.HasPrefix(other.Opens, c.Opens)
}

// follows reports whether c comes within a few steps of another change to its line. A person who tries out wordings
// asks for the same reply again, or takes longer.
func (c change) follows(other change, branch []stored) bool {
	const soon = 8 // messages
	lately := other.At >= newestSeq(branch[:max(len(branch)-soon, 0)])
	return c.ofSameLine(other) && c.To != other.To && c.At > other.At && lately
}

func newestSeq(branch []stored) int {
	if len(branch) == 0 {
		return 0
	}
	return branch[len(branch)-1].seq
}

// changingLines compares two versions of a text on a branch, and returns known with the openings
// of the lines that keep changing. A change is an edit, and is only noted, until it is the third in a row; the second,
// if only numbers change; or the first, if they tell the time of day.
func (h *habits) changingLines(known []string, was, now string, branch []stored) []string {
	added, common := compareLines(now, was)
	removed, _ := compareLines(was, now)
	if max(len(added), len(removed)) > maxChangedLines {
		return known
	}
	earlier := h.Changed
	for _, line := range added {
		opens, sameShape := openingOfChange(line, removed, common)
		if opens == "" {
			continue
		}
		this := change{Opens: opens, To: crc32.ChecksumIEEE([]byte(line)), At: newestSeq(branch), Times: 1}
		if i := slices.IndexFunc(earlier, func(other change) bool { return this.follows(other, branch) }); i >= 0 {
			this.Times += earlier[i].Times
		}
		ticks := sameShape && (this.Times > 1 || strings.Contains(shape(line), "#:#"))
		if ticks || this.Times > 2 && size(added) <= size(common) {
			known = remember(known, opens, func(other string) bool { return strings.HasPrefix(other, opens) })
		} else {
			h.Changed = remember(h.Changed, this, this.ofSameLine)
		}
	}
	return known
}

// openingOfChange returns the shortest opening that a line shares with the one that it replaces and with none that
// stays, or "". It also reports whether the two differ only in their numbers.
func openingOfChange(line string, removed, staying []string) (opens string, sameShape bool) {
	line = shape(line)
	shared := ""
	for _, old := range removed {
		if start := commonStart(line, shape(old)); len(start) > len(shared) {
			shared = start
			sameShape = line == shape(old)
		}
	}
	if len(shared) < shortestOpening {
		shared = line // it replaces none
	}
	for _, opens := range []string{opening(shared), chat.Head(shared, longLine)} {
		taken := slices.ContainsFunc(staying, func(other string) bool { return opensWith(other, opens) })
		if len(opens) >= shortestOpening && !taken {
			return opens, sameShape
		}
	}
	return "", false
}

// resembles reports whether two system prompts are one agent's: but for their numbers, they are mostly the same.
func resembles(a, b string) bool {
	if a == b {
		return true
	}
	own, common := compareLines(shape(a), shape(b))
	others, _ := compareLines(shape(b), shape(a))
	return size(common) >= max(size(own), size(others))
}
