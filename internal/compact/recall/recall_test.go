package recall_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// compacted returns the view after the requests, each answered, and so many turns of other talk have been summarised.
func compacted(others int, requests ...string) *window.View {
	r := lab.Seed(1)
	for range others {
		requests = append(requests, r.Prose(15))
	}
	var entries []chat.Entry
	for _, text := range requests {
		entries = append(entries, chat.Said(chat.Message{Role: chat.User, Text: text}))
		entries = append(entries, chat.Said(chat.Message{Role: chat.Assistant, Text: r.Prose(60)}))
	}
	entries = append(entries, chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: len(entries) - 1}})
	return window.Replay(chat.Extend(nil, entries...), window.Rules{
		Model:  chat.Model{Window: 4096},
		Policy: window.Default(),
		Count:  func(s string) int { return len(s) / 4 },
	})
}

func recalled(v *window.View, request string) string {
	var texts []string
	for _, p := range new(recall.Index).ForRequest(v, request) {
		texts = append(texts, fmt.Sprint("#", p.Seq))
	}
	return strings.Join(texts, " ")
}

func TestAnyScriptWithOrWithoutAccents(t *testing.T) {
	v := compacted(20, "Le château s'appelle Belœil.", "我的护照号码是E1234。", "Ключ лежит под КОВРИКОМ.",
		"รหัสผ่านคือ 77", "Die Straße heißt Anger.")
	for request, want := range map[string]string{
		"quel CHATEAU ?": "Belœil",
		"护照呢？":           "E1234",
		"что под коврик": "Ключ",
		"รหัสผ่าน":       "77",
		"strasse?":       "Anger",
	} {
		lab.Contains(t, quoted(v, request), want)
	}
	lab.Equal(t, "what nothing matches", recalled(v, "Zebras?"), "")
}

func TestAFactComesWithItsCorrection(t *testing.T) {
	v := compacted(20, "The recital is on Tuesday.", "The plumber comes at nine.", "Sorry, make that ten.",
		"Something else.", "Actually the recital is on Friday.")
	lab.Contains(t, quoted(v, "When is the recital?"), "is on Tuesday.\n", "Later:\n", "on Friday")
	lab.Contains(t, quoted(v, "When does the plumber come?"), "at nine", "make that ten")
}

func TestACorrectionNeedsNoCueAndIsNeverLeftBehind(t *testing.T) {
	v := compacted(20, "Konsertti pidetään tiistaina Turussa.", "Jatka.", "Jatka.",
		"Konsertti pidetään Turussa ehkä jo huomenna.")
	v.Policy.Recall = 2
	text := quoted(v, "Konsertti tiistaina?")
	lab.Contains(t, text, "tiistaina", "huomenna")
}

func TestRecallKeepsToItsBudget(t *testing.T) {
	long := strings.Repeat("zebra ", 45)
	v := compacted(20, long+"1", long+"2", long+"3")
	v.Policy.Recall = 3
	passages := new(recall.Index).ForRequest(v, "zebra")
	lab.True(t, len(passages) == 1 && v.Count(window.Quote(passages)) <= 122, "recalled %v", passages)
}

func TestPagesAddUpToTheMessage(t *testing.T) {
	for unit, text := range map[string]string{"byte": strings.Repeat("é世a", 1000), "line": strings.Repeat("é世a\n", 1000)} {
		v, all := compacted(1, text), ""
		for len(all) < len(text) {
			next := map[string]int{"byte": len(all), "line": strings.Count(all, "\n") + 1}[unit]
			answer := lab.Must(new(recall.Index).Answer(v, fmt.Sprintf(`{"number":1,%q:%d}`, unit, next)))(t)
			heading, body, _ := strings.Cut(answer, "]\n")
			lab.Contains(t, heading, fmt.Sprintf("%ss %d-", unit, next))
			all += body
		}
		lab.Equal(t, "the pages", all, text)
		_, err := new(recall.Index).Answer(v, fmt.Sprintf(`{"number":1,%q:9000}`, unit))
		lab.Fails(t, err, "#1 has only")
	}
}

// BenchmarkRecall searches 100,000 entries in which every word is common, which is the worst case.
func BenchmarkRecall(b *testing.B) {
	v, x := compacted(50_000), new(recall.Index)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			x = new(recall.Index)
			x.Update(v.Path)
		}
	})
	b.Run("search", func(b *testing.B) {
		for r := lab.Seed(2); b.Loop(); {
			x.ForRequest(v, r.Prose(20))
		}
	})
}

func TestTheToolForgivesACallThatFillsEveryField(t *testing.T) {
	const bread, move = "Bread goes stale as its starch sets.", "My move to Porto is on 21 March."
	v := compacted(20, bread, move)
	answer := func(arguments string) string { return lab.Must(new(recall.Index).Answer(v, arguments))(t) }
	for _, arguments := range []string{
		`{"number": 12345, "page": 1, "query": "move to Porto"}`,
		`{"number": 1, "page": 1, "query": "move to Porto"}`,
		`{"number": 0, "page": 7, "query": "move to Porto"}`,
	} {
		lab.Contains(t, answer(arguments), move)
	}
	lab.Contains(t, answer(`{"number": 1, "page": 1, "query": "stale bread"}`), "[Quoted from #1 ", bread)
}

func TestACorrectionComesThoughItHasNoWordOfTheRequest(t *testing.T) {
	requests := append([]string{"Ines rehearses the oboe sonata on Tuesday."}, slices.Repeat([]string{"Go on."}, 8)...)
	v := compacted(20, append(requests, "Ines rehearses the oboe sonata on Friday instead.")...)
	lab.Contains(t, quoted(v, "What happens on Tuesday?"), "on Tuesday", "on Friday instead")
}

func TestASearchGivesSixPassagesAndHasRoomUnderAnySetting(t *testing.T) {
	v := paintings()
	found := func() int {
		return earlierPaintings(lab.Must(new(recall.Index).Answer(v, `{"query": "painted"}`))(t))
	}
	lab.Equal(t, "passages", found(), 6)
	v.Policy.Recall = 1
	lab.Equal(t, "passages at the least setting", found(), 6)
}

func TestAPageIsLimitedInALargeWindow(t *testing.T) {
	v := compacted(1, strings.Repeat("word ", 4000))
	v.Model.Window = 1 << 20
	lab.Contains(t, lab.Must(new(recall.Index).Answer(v, `{"number": 1}`))(t), "bytes 0-8192")
}
