package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/lab"
)

func TestWhatCountsAsAFact(t *testing.T) {
	text := "See src/main.go:12: and https://site.test/a?b. Call parseFrame at 14:30, " +
		"order ZX-4471, 価格は1980円. Plain words, e.g. these, are not."
	var got []string
	for fact := range ledger.Facts(text) {
		got = append(got, fact+"="+string(ledger.KindOf(fact)))
	}
	lab.Equal(t, "facts", strings.Join(got, " "),
		"src/main.go=path https://site.test/a=link parseFrame=name 14:30=figure ZX-4471=name 1980円=figure")
}

func TestAListOfNumbersIsPartedOnlyWhereNoNumberCouldBe(t *testing.T) {
	row := strings.Repeat("1,250.50 9340 12 500 ", 10)
	got := slices.Compact(slices.Sorted(ledger.Facts(row)))
	lab.Equal(t, "facts", strings.Join(got, "|"), "1,250.50|12 500|9340")
}

func TestTheMarginOfAListingHoldsNoFacts(t *testing.T) {
	got := slices.Collect(ledger.Facts("  1120\tport = 8080\n  1121\t\n4471\tAnn"))
	lab.Equal(t, "facts", strings.Join(got, " "), "8080 4471")
}

func told(texts ...string) (path []chat.Entry) {
	for _, text := range texts {
		path = chat.Append(path, chat.Said(chat.Message{Role: chat.User, Text: text}))
	}
	return path
}

func TestAPieceInViewDoesNotPassForTheNumber(t *testing.T) {
	count := func(text string) int { return (len(text) + 3) / 4 }
	path := chat.Extend(nil, step("pay 250.50 or 1260 or 340", "ok")...)
	l := ledger.Ledger{Path: path, Shown: "$1,250.50", Budget: 99, Count: count}
	lab.Equal(t, "the ledger", l.Write(), "Figures: 250.50; 1260")
}

func TestAFigureIsListedOnlyOnceTheModelHasUsedIt(t *testing.T) {
	path := chat.Extend(told("The rent is £1,400."), step("invoice 4471", "Total: 1,260 EUR, see 2nd_notice")...)
	l := ledger.Ledger{Path: path, Budget: 99, Count: func(text string) int { return len(text) / 4 }}
	lab.Equal(t, "the ledger", l.Write(), "Figures: 4471; 2nd_notice")
}

func TestTheLossReportCoversAllBeforeTheCutAndSaysWhatItCannotTell(t *testing.T) {
	path := told("The car cost 73,450 euros, and 830 went to Ann. Call +44 20 7946 0958 by 12 March 2024.", "Rent 9340.")
	path = chat.Append(path, chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: 2}})
	texts := func(facts []*ledger.Fact) (all string) {
		for _, fact := range facts {
			all += fact.Text + "|"
		}
		return all
	}
	loss := ledger.LossOf(path, &chat.Compaction{Cut: 3}, "Annual rent: 9340, of 1,830 or 450 euros")
	lab.Equal(t, "lost", texts(loss.Lost), "73,450 euros|830|Ann|+44 20 7946 0958|12 March 2024|")
	lab.Equal(t, "kept", texts(loss.Kept), "9340|")
	lab.Contains(t, loss.Unchecked, "cannot tell")
	lab.Lacks(t, loss.Unchecked, "too long")

	long := told(strings.Repeat("word ", 20_000) + "73,450")
	lab.Contains(t, ledger.LossOf(long, &chat.Compaction{Cut: 2}, "").Unchecked, "too long")
}

func step(command, result string) []chat.Entry {
	call := chat.Call{ID: "a", Name: "bash", Arguments: `{"command":"` + command + `"}`}
	return []chat.Entry{
		chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}),
		chat.Said(chat.Message{Role: chat.Tool, CallID: "a", Text: result}),
	}
}

func TestTheLedgerListsWhatLeftTheViewWithinItsBudget(t *testing.T) {
	var noise []string
	for i := range 500 {
		noise = append(noise, fmt.Sprint("item_", i))
	}
	path := chat.Extend(nil, slices.Concat(
		step(`cd x\ncat lib/used.py`, "still_shown"),
		step("make", "exit code 2"),
		step("test", "Error: no"),
		step("test", "ok"),
		step("ls", strings.Join(noise, " ")))...)
	count := func(text string) int { return (len(text) + 3) / 4 }
	text := ledger.Ledger{Path: path, Shown: "It is still_shown.", Budget: 120, Count: count, Cut: 99}.Write()
	lab.Contains(t, text, "Files touched: lib/used.py\n", `Failed: bash {"command":"make"}`+"\n", "item_1")
	lab.Lacks(t, text, "still_shown", `"test"`)
	lab.True(t, count(text) <= 120, "%d tokens", count(text))
}

func TestAnAmountIsWholeBehindTheEscapesOfJSON(t *testing.T) {
	const escaped = `{"due": "\u00a327,400.75", "paid": "1\u00a0250,50 \u20ac\nnext_day"}`
	call := &chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Name: "pay", Arguments: escaped}}}
	for _, text := range []string{escaped, ledger.Arguments(call)} {
		lab.Equal(t, "facts", strings.Join(slices.Collect(ledger.Facts(text)), "|"), "£27,400.75|1\u00a0250,50 €|next_day")
	}
}

func TestWhatTheUserNamedRanksBetweenWhatTheModelUsedAndWhatItOnlySaid(t *testing.T) {
	said := chat.Said(chat.Message{Role: chat.Assistant, Text: "Or said_name."})
	path := chat.Extend(chat.Extend(nil, step("used_name", "ok")...), told("Mind user_name.")[0], said, said)
	var order []string
	for _, fact := range ledger.Rank(path) {
		order = append(order, fact.Text)
	}
	lab.Equal(t, "the ranking", strings.Join(order, " "), "used_name user_name said_name")
}
