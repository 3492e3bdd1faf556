package document

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// fewestTicks is the least that make a scale.
const fewestTicks = 3

// scalesIn returns the indexes of the lines that are the labels of a chart's upright axis. Those are drawn one after
// another, and their numbers grow upwards in even steps at even distances.
func scalesIn(lines []pdfLine) map[int]bool {
	labels := map[int]bool{}
	for start := 0; start < len(lines); start++ {
		end := start + ticksAt(lines[start:])
		if end-start < fewestTicks || hasHeading(lines, lines[start:end]) {
			continue
		}
		for i := start; i < end; i++ {
			labels[i] = true
		}
		start = end - 1
	}
	return labels
}

// withTopTicksApart parts an axis's top label from what was drawn next at its height, such as a table's header.
func withTopTicksApart(lines []pdfLine) (parted []pdfLine) {
	for i, line := range lines {
		if i >= fewestTicks-1 && len(line) > 1 && line.extent().Bottom > lines[i-1].extent().Bottom {
			ticks := append(slices.Clone(lines[i-fewestTicks+1:i]), line[:1])
			if ticksAt(ticks) == fewestTicks {
				parted, line = append(parted, line[:1]), line[1:]
			}
		}
		parted = append(parted, line)
	}
	return parted
}

// ticksAt counts the first lines that keep to one scale.
func ticksAt(lines []pdfLine) (count int) {
	const tolerance = 0.1 // of a step
	isNear := func(a, b float64) bool { return math.Abs(a-b) <= tolerance*math.Abs(b) }
	steps := func(i int) (value, height float64) {
		return tickValue(lines[i]) - tickValue(lines[i-1]), float64(lines[i].extent().Bottom - lines[i-1].extent().Bottom)
	}
	for count = 1; count < len(lines); count++ {
		firstValue, firstHeight := steps(1)
		value, height := steps(count)
		isAbove := sharedWidth(lines[count].extent(), lines[count-1].extent()) > 0
		if !isAbove || !(value*height > 0) || !isNear(value, firstValue) || !isNear(height, firstHeight) {
			break
		}
	}
	return count
}

// tickValue is NaN unless the line is one number.
func tickValue(line pdfLine) float64 {
	digits := strings.NewReplacer(",", "", "−", "-").Replace(strings.Trim(line[0].text, "$€£%"))
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || len(line) > 1 {
		return math.NaN()
	}
	return value
}

// hasHeading reports whether a line stands above the numbers as they stand above each other. Then they are a column of
// a table that happens to count down, as years do.
func hasHeading(lines, ticks []pdfLine) bool {
	top, below := ticks[0].extent(), ticks[1].extent()
	if top.Bottom < below.Bottom {
		top, below = ticks[len(ticks)-1].extent(), ticks[len(ticks)-2].extent()
	}
	const reach = 2 // steps
	return slices.ContainsFunc(lines, func(line pdfLine) bool {
		above := line.extent().Bottom - top.Bottom
		return sharedWidth(line.extent(), top) > 0 && above > 0 && above < reach*(top.Bottom-below.Bottom) &&
			slices.ContainsFunc(lines, func(other pdfLine) bool {
				return other[0].isLevelWith(line[0]) && (&other[0] != &line[0] || len(line.cells(cellGap)) > 1)
			})
	})
}
