package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/ledger"
)

func TestWhatCountsAsAFact(t *testing.T) {
	text := "See src/main.go:12: and https://site.test/a?b. Call parseFrame at 14:30, " +
		"order ZX-4471, 価格は1980円. Plain words, e.g. these, are not."
	var got []string
	for fact := range ledger.Facts(text) {
		got = append(got, fact+"="+string(ledger.KindOf(fact)))
	}
	lab.Equal(t, "facts", strings.Join(got, " "),
		"src/main.go=path https://site.test/a=link parseFrame=name 14:30=figure ZX-4471=name 1980=figure")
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
