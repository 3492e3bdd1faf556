package document

import (
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium/requests"
)

// Where a line that strikes text lies, as shares of the text's height.
const (
	lowestStrike  = 0.12 // above the baseline; an underline is below it
	highestStrike = 0.45
	strikeBeyond  = 0.5 // the most that it reaches past the text, as over a space
)

// strikesAmong returns the rules that begin and end in words. One that runs on is a chart's grid, or a table's.
func strikesAmong(rules []box, words []pdfWord) []box {
	return slices.DeleteFunc(slices.Clone(rules), func(rule box) bool {
		var begins, ends bool
		for _, word := range words {
			line, extent := word.direction.upright(rule), word.extent()
			if runsThrough(line, extent) {
				beyond := strikeBeyond * heightOf(extent)
				begins = begins || line.Left > extent.Left-beyond
				ends = ends || line.Right < extent.Right+beyond
			}
		}
		return !begins || !ends
	})
}

func runsThrough(line, text box) bool {
	return line.Bottom > text.Bottom && line.Top < text.Top && widthOf(line) > heightOf(line) &&
		sharedWidth(line, text) > 0
}

func (t pageText) isStruck(index int, drawn direction) bool {
	return slices.ContainsFunc(t.strikes, func(rule box) bool {
		line, character := drawn.upright(rule), drawn.upright(t.boxAt(index))
		if !runsThrough(line, character) || sharedWidth(line, character) < widthOf(character)/2 {
			return false
		}
		origin, err := t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.handle, Index: index})
		if err != nil {
			return false
		}
		baseline := drawn.upright(pointAt(float32(origin.X), float32(origin.Y))).Bottom
		above := (midHeightOf(line) - baseline) / heightOf(character)
		return above > lowestStrike && above < highestStrike
	})
}

// walls are the places of the nearest upright rules on each side of some text, or infinite where there is none.
type walls struct{ left, right float32 }

func wallsOf(word pdfWord, rules []box) walls {
	nearest := walls{float32(math.Inf(-1)), float32(math.Inf(1))}
	extent := word.extent()
	for _, rule := range rules {
		line := word.direction.upright(rule)
		isBeside := line.Bottom < midHeightOf(extent) && line.Top > midHeightOf(extent)
		switch {
		case !isBeside || heightOf(line) < max(widthOf(line), smallType*heightOf(extent)):
		case middleOf(line) < middleOf(extent):
			nearest.left = max(nearest.left, middleOf(line))
		default:
			nearest.right = min(nearest.right, middleOf(line))
		}
	}
	return nearest
}

// isWalledFrom reports whether a rule beside either of two words runs between them. The other is to the right.
func (w pdfWord) isWalledFrom(other pdfWord) bool {
	isBetween := func(wall float32) bool { return wall > middleOf(w.last) && wall < middleOf(other.first) }
	return isBetween(w.walls.right) || isBetween(other.walls.left)
}
