package ledger

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

const (
	filesHeading   = "Files touched: "
	namesHeading   = "Names: "
	figuresHeading = "Figures: "
	figureGap      = "; " // a space or a comma would make one number of two

	openDivisor   = 4 // failures and open questions each take at most a quarter of the budget, so facts get half
	minFactTokens = 3 // with less left, hardly any fact would fit
)

// Ledger is what Write needs to know.
type Ledger struct {
	Path   []chat.Entry
	Shown  string // the text that stays in view
	Budget int    // in tokens
	Count  func(string) int
	Cut    int  // the first message that stays in view
	Folds  bool // a journal says which calls failed, and what the user answered
}

// Write lists, within the budget, what the model is most likely to need of all that is no longer shown.
func (l Ledger) Write() string {
	open := ""
	if !l.Folds {
		open += l.section("Failed: ", "; ", l.failures())
		open += l.section("Asked, with no plain yes or no: ", " ", l.unanswered())
	}
	files, names, figures := l.facts(l.Budget - l.Count(open+filesHeading+"\n"+namesHeading+"\n"+figuresHeading))
	facts := line(filesHeading, " ", files) + line(namesHeading, " ", names) + line(figuresHeading, figureGap, figures)
	return strings.TrimSpace(open + facts)
}

// facts returns the highest-ranked facts that are not shown, as far as so many tokens go.
func (l Ledger) facts(left int) (files, names, figures []string) {
	listed := ""
	for _, fact := range Rank(l.Path) {
		if left < minFactTokens {
			break
		}
		if find(listed, fact.Text) >= 0 || find(l.Shown, fact.Text) >= 0 {
			continue
		}
		list, gap := &names, " "
		switch first, _ := utf8.DecodeRuneInString(fact.Text); {
		case fact.Used && KindOf(fact.Text) == Path:
			list = &files
		case KindOf(fact.Text) == Figure && !fact.Used:
			continue // without what it is the figure of, a model pins it on the wrong thing
		case KindOf(fact.Text) == Figure, unicode.IsDigit(first):
			list, gap = &figures, figureGap
		}
		tokens := l.Count(gap + fact.Text)
		if tokens > left {
			left-- // bounds how many long facts are tried
			continue
		}
		left -= tokens
		listed += "\n" + fact.Text
		*list = append(*list, fact.Text)
	}
	return files, names, figures
}

// section takes items, the newest first, as far as its share of the budget goes, and lists them oldest first.
func (l Ledger) section(heading, gap string, items []string) string {
	var taken []string
	left := l.Budget/openDivisor - l.Count(heading)
	for _, item := range items {
		tokens := l.Count(gap + item)
		if tokens <= left && !slices.Contains(taken, item) {
			taken = append(taken, item)
			left -= tokens
		}
	}
	slices.Reverse(taken)
	return line(heading, gap, taken)
}

func line(heading, gap string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + strings.Join(items, gap) + "\n"
}
