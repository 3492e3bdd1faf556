package chat_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestACutLeavesANumberWholeOnOneSide(t *testing.T) {
	const before, after = "It came to ", " in all."
	for seed := range lab.Seeds(500) {
		number := lab.Seed(seed).Number()
		text := before + number + after
		for at := range len(number) {
			lab.Equal(t, "the opening of "+text, chat.Opening(text, len(before)+at), before)
			lab.Equal(t, "the closing of "+text, chat.Closing(text, len(after)+at), after)
		}
		lab.Equal(t, "the opening", chat.Opening(text, len(before+number)), before+number)
		lab.Equal(t, "the closing", chat.Closing(text, len(number+after)), number+after)
	}
}

func TestDataIsStillCutNearWhereItShouldBe(t *testing.T) {
	lab.Equal(t, "digits", len(chat.Opening(strings.Repeat("7", 9000), 5000)), 5000)
	lab.Equal(t, "a row", chat.Opening(strings.Repeat("1250.50,", 900), 803), strings.Repeat("1250.50,", 100))
}

func TestNumbersAreInOrderInAnyText(t *testing.T) {
	bits := strings.Split("1|250|a|US|$|€|(|)| |\u00a0|\u200e|,|.|-|_|:|%|May|de|年|７|\xff|\n", "|")
	for seed := range lab.Seeds(3000) {
		r := lab.Seed(seed)
		text := ""
		for range r.IntN(60) {
			text += lab.Pick(r, bits...)
		}
		done := 0
		for start, end := range chat.Numbers(text) {
			lab.True(t, done <= start && start < end && utf8.ValidString(text[start:end]), "%d to %d of %q", start, end, text)
			done = end
		}
	}
}
