package ledger

import (
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Ledger is what Write needs to know.
type Ledger struct {
	Path   []chat.Entry
	Shown  string // the text that stays in view
	Budget int    // in tokens
	Count  func(string) int
	Cut    int // the first message that stays in view; 0 for the ledger of a mask, which lists only facts
}

// Write lists, within the budget, what the model is most likely to need of all that is no longer shown.
func (l Ledger) Write() string {
	open := l.section("Failed: ", "; ", l.Budget/4, l.failures()) + l.section("Asked and not answered: ", " ", l.Budget/4, l.unanswered())
	var files, names []string
	const fewest = 3 // tokens in a fact
	left, listed := l.Budget-l.Count(open+"Files touched: \nNames and figures: "), ""
	for _, fact := range Rank(l.Path) {
		if left < fewest {
			break
		}
		if strings.Contains(listed, fact.Text) || strings.Contains(l.Shown, fact.Text) {
			continue
		}
		if tokens := l.Count(" " + fact.Text); tokens > left {
			left-- // so that the search ends
		} else if left, listed = left-tokens, listed+" "+fact.Text; fact.Used && KindOf(fact.Text) == Path {
			files = append(files, fact.Text)
		} else {
			names = append(names, fact.Text)
		}
	}
	return strings.TrimSpace(open + line("Files touched: ", " ", files) + line("Names and figures: ", " ", names))
}

// section takes items, the newest first, as far as the budget goes, and lists them oldest first.
func (l Ledger) section(heading, gap string, budget int, items []string) string {
	var taken []string
	budget -= l.Count(heading)
	for _, item := range items {
		if tokens := l.Count(gap + item); tokens <= budget && !slices.Contains(taken, item) {
			taken, budget = append(taken, item), budget-tokens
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

// failure matches how tools that set no flag say that they failed.
var failure = regexp.MustCompile(`(?i)^\s*(error|traceback)\b|(exit(ed with)?|return) ?(code|status)\W{0,3}[1-9]`)

func failed(result *chat.Message) bool {
	const reach = 80
	return result.Failed || failure.MatchString(chat.Head(result.Text, reach)+"\n"+chat.Tail(result.Text, reach))
}

// failures returns the last few calls before the cut that failed and have not succeeded since, the newest first.
func (l Ledger) failures() (lines []string) {
	const most, length = 3, 90
	results, settled := map[string]*chat.Message{}, map[string]bool{}
	for i := len(l.Path) - 1; i >= 0 && len(lines) < most && l.Cut > 0; i-- {
		e := &l.Path[i]
		if e.Kind != chat.KindMessage {
			continue
		}
		if e.Message.Role == chat.Tool {
			results[e.Message.CallID] = e.Message
		}
		for _, call := range e.Message.Calls {
			text := call.Name + " " + chat.Line(call.Arguments, length)
			if result := results[call.ID]; result != nil && !settled[text] && e.Seq < l.Cut && failed(result) {
				lines = append(lines, text)
			}
			settled[text] = true
		}
	}
	return lines
}
