package align

import (
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"precis/internal/chat"
)

// lineChange records that a line has changed lately.
type lineChange struct {
	Opens string `json:"opens"`
	To    uint32 `json:"to"`    // a hash of what it became
	At    int    `json:"at"`    // the number of the newest message by then
	Times int    `json:"times"` // in a row
}

func (c lineChange) sameLine(other lineChange) bool {
	return strings.HasPrefix(c.Opens, other.Opens) || strings.HasPrefix(other.Opens, c.Opens)
}

// learnLines compares two versions of a text on a branch, and returns known with the openings of the lines that keep
// changing. A line does so at its
//
//   - first change, if only its numbers change and it has a time of day;
//   - second change in a row, if only its numbers change;
//   - third change in a row, if at least half of the text stays the same.
//
// Until then a change is an edit, and is counted in p.Changed. Changes are in a row if the branch has grown between
// them, but not by much: a person who tries out wordings asks for the same reply again, or takes longer.
func (p *patterns) learnLines(known []string, was, now string, branch []storedMessage) []string {
	added, common := compareLines(now, was)
	removed, _ := compareLines(was, now)
	if max(len(added), len(removed)) > maxChangedLines {
		return known
	}
	earlier := p.Changed
	recent := lastSeq(branch[:max(len(branch)-maxChangeGap, 0)])
	for _, line := range added {
		opens, onlyNumbers := openingOfChange(line, removed, common)
		if opens == "" {
			continue
		}
		change := lineChange{Opens: opens, To: crc32.ChecksumIEEE([]byte(line)), At: lastSeq(branch), Times: 1}
		for _, last := range earlier {
			if change.sameLine(last) && change.To != last.To && recent <= last.At && last.At < change.At {
				change.Times += last.Times
				break
			}
		}
		isClock := onlyNumbers && strings.Contains(normalizeNumbers(line), "#:#")
		isCounter := onlyNumbers && change.Times >= changesOfNumbers
		isStatus := change.Times >= changesOfWords && size(added) <= size(common)
		if isClock || isCounter || isStatus {
			known = remember(known, opens, func(other string) bool { return strings.HasPrefix(other, opens) })
		} else {
			p.Changed = remember(p.Changed, change, change.sameLine)
		}
	}
	return known
}

func lastSeq(messages []storedMessage) int {
	if len(messages) == 0 {
		return 0
	}
	return messages[len(messages)-1].seq
}

// openingOfChange returns an opening that a new line shares with the one that it replaces and with none that stays, or
// "". It also reports whether the two lines differ only in their numbers.
func openingOfChange(line string, removed, staying []string) (opens string, onlyNumbers bool) {
	line = normalizeNumbers(line)
	shared := ""
	for _, old := range removed {
		old = normalizeNumbers(old)
		if start := commonStart(line, old); len(start) > len(shared) {
			shared, onlyNumbers = start, line == old
		}
	}
	if len(shared) < minOpening {
		shared = line // it replaces none
	}
	for _, opens := range []string{opening(shared), chat.Head(shared, longLine)} {
		taken := slices.ContainsFunc(staying, func(other string) bool { return opensWith(other, opens) })
		if len(opens) >= minOpening && !taken {
			return opens, onlyNumbers
		}
	}
	return "", false
}

// lines yields the lines of a text, and a long line sentence by sentence. Together they are the text.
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
func cutLines(text string, openings []string) (left, ephemeral string) {
	if len(openings) == 0 {
		return text, ""
	}
	var kept, cut strings.Builder
	for line := range lines(text) {
		matches := slices.ContainsFunc(openings, func(opening string) bool { return opensWith(line, opening) })
		if matches && !strings.Contains(line, chat.MediaMark) {
			cut.WriteString(line)
		} else {
			kept.WriteString(line)
		}
	}
	if cut.Len() > maxEphemeral {
		return text, ""
	}
	return kept.String(), cut.String()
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

// similar reports whether two system prompts are one agent's: numbers aside, at least half of each is in the other.
func similar(a, b string) bool {
	if a == b {
		return true
	}
	a, b = normalizeNumbers(a), normalizeNumbers(b)
	own, common := compareLines(a, b)
	others, _ := compareLines(b, a)
	return size(common) >= max(size(own), size(others))
}
