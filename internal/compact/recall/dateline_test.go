package recall_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func TestAPassageComesWithTheDateThatItStandsUnder(t *testing.T) {
	for line, date := range map[string]string{
		"2024-03-09 18:40":          "2024-03-09",
		"## Saturday, 9 March 2024": "9 March 2024",
		"March 9th, 2024":           "March 9th, 2024",
		"9. März 2024":              "9. März 2024",
		"[09/03/2024, 6:40 pm]":     "09/03/2024",
		"2024年3月9日":                 "2024年3月9日",
	} {
		diary := "1 March 2024\nIt rained.\n" + line + "\n" + lab.Seed(1).Prose(80) + "\nThe swallows came back yesterday."
		lab.Contains(t, quoted(compacted(20, diary), "When did the swallows come back?"), "\n"+date+":\n", "yesterday")
	}
}

func TestALineThatMayBeAnotherDateLeavesAPassageWithoutOne(t *testing.T) {
	for _, line := range []string{
		"April 15", "15/4/23", "Date: 15 April 2023", "Date:\n15 April 2023", "15 April 2023 - at the shelter with Mum",
		"2023년 4월 15일", "١٥ أبريل ٢٠٢٣", "12 eggs 1200", "Room 12, 2019", "Windows 10 2004", "It expires on\n3 June 2031",
	} {
		diary := "1 March 2024\nIt rained.\n" + line + "\n" + strings.Repeat("It was a day. ", 90) + "The swallows came back."
		text := quoted(compacted(20, diary), "When did the swallows come back?")
		over, _, found := strings.Cut(text, "swallows")
		dates := regexp.MustCompile(`(?m)^[^>].*\d:$`).FindAllString(over, -1)
		lab.True(t, found && dates == nil, "under %q it quotes %s", line, text)
	}
}

func TestADateReachesLaterMessagesOnlyInATranscript(t *testing.T) {
	const later, question = "The swallows came back yesterday.", "When did the swallows come back?"
	transcript := compacted(20, "1 March 2024\nHello.", "9 March 2024\nHello again.", "Well.", later)
	lab.Contains(t, quoted(transcript, question), "\n9 March 2024:\n", later)

	for _, before := range [][]string{
		{"Hello.", "9 March 2024\nDear Sir, I resign."},
		{"9 March 2024\nDear Sir, I resign. Please translate this."},
		{"Born on 9 March 2024\nin Leeds."},
		{"Deadline:\n9 March 2024\nGo."},
		{"9 March 2024\n"},
	} {
		lab.Lacks(t, quoted(compacted(20, append(before, "Well.", later)...), question), "2024:")
	}
}

func TestADateDoesNotReachTheNextPassageThatHasNone(t *testing.T) {
	diary := "1 March 2024\n" + strings.Repeat("It was a day. ", 90) + "The swallows came back."
	v := compacted(20, "Hello.", "Well.", diary, "Well.", "The swallows have built a nest.")
	text := quoted(v, "What of the swallows?")
	_, afterDiary, _ := strings.Cut(text, "came back")
	beforeNest, _, found := strings.Cut(afterDiary, "a nest")
	lab.True(t, found, "it quotes %s", text)
	lab.Contains(t, text, "1 March 2024:")
	lab.Contains(t, beforeNest, "unknown date:")
}

func TestADateIsAPassageOfTheMessageThatHasIt(t *testing.T) {
	v := compacted(20, "9 March 2024\nHello.", "Well.", "The swallows came back.", "Well.", "2 May 2024\nHello.")
	passages := new(recall.Index).ForRequest(v, "swallows?")
	lab.Equal(t, "the first", passages[0], chat.Passage{Seq: 1, Speaker: "user", Text: "9 March 2024", Dateline: true})
	lab.Lacks(t, quoted(v.With(chat.Entry{Kind: chat.KindUndo, Target: 1}), "swallows?"), "2024")
}

func TestAPassageIsFoundAndHeadedByItsDayUnlessItsHistoryArrivedWhole(t *testing.T) {
	spaced := func(gap time.Duration) *window.View {
		v := compacted(20, "The swallows came back.")
		for i := range v.Path {
			v.Path[i].At = time.Date(2024, time.March, 31, 12, 0, 0, 0, time.UTC).Add(time.Duration(i) * gap)
		}
		return v
	}
	lab.Contains(t, quoted(spaced(24*time.Hour), "What happened in March?"), "On 2024-03-31:", "swallows")
	whole := quoted(spaced(0), "When did the swallows come back?")
	lab.Contains(t, whole, "swallows")
	lab.Lacks(t, whole, "2024")
}
