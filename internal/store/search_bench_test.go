package store_test

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// The size of the history that is searched.
const (
	manyConversations = 10_000
	messagesInEach    = 100
	rareNames         = 100_000
)

// BenchmarkSearch asks a million messages for a page of hits. Storing them takes minutes, so they are kept in the
// folder $PRECIS_BENCH_DATA if that is set. With $PRECIS_BENCH_DATABASE they are in that PostgreSQL instead.
func BenchmarkSearch(b *testing.B) {
	s := largeHistory(b)
	for _, c := range []struct{ name, query string }{
		{"common", "the garden"},
		{"rare", "w4242 river"},
		{"start", "internat"},
		{"none", "w4242 w17"},
		{"common-apart", "garden 东京"},
		{"common-apart-start", "东京 garden"},
		{"common-part", "gauge"},
		{"rare-part", "Ebbcd"},
		{"path", "src/tide_gauge.py"},
		{"common-chinese", "潮汐观测站"},
		{"rare-chinese", "潮汐观测站" + rareChinese(4244)},
		{"scattered-chinese", "东京都"},
		{"japanese", "サーバーの設定"},
		{"title", "voyage 4242"},
		{"tag", "harbour"},
	} {
		b.Run(c.name, func(b *testing.B) {
			const page = 51
			var hits []chat.Hit
			for b.Loop() {
				hits = lab.Must(s.Search(b.Context(), c.query, 0, page))(b)
			}
			b.ReportMetric(float64(len(hits)), "hits")
		})
	}
}

func largeHistory(b *testing.B) (s *store.Store) {
	if url := os.Getenv("PRECIS_BENCH_DATABASE"); url != "" {
		s = lab.Must(store.OpenPostgres(b.Context(), url))(b)
		b.Cleanup(func() { _ = s.Close() })
	} else {
		s = open(b, cmp.Or(os.Getenv("PRECIS_BENCH_DATA"), b.TempDir()))
	}
	lab.OK(b, s.Reindex(b.Context())) // what was kept may be of an older format
	for i := lab.Must(s.Count(b.Context(), store.Filter{}))(b); i < manyConversations; i++ {
		importMixed(b, s, i, messagesInEach)
	}
	return s
}

// mixedMessage returns prose, code, a call, Chinese or Japanese, each with one word that few others have.
func mixedMessage(r lab.Random, place int) chat.Message {
	rare := r.IntN(rareNames)
	switch place % 10 {
	case 0:
		return said(r.Code(8) + "readTideGauge(last" + rareName(rare) + ")")
	case 1:
		arguments := fmt.Sprintf(`{"path": "src/tide_gauge.py", "content": %q}`, r.Code(6))
		return chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Name: "write_file", Arguments: arguments}}}
	case 2:
		return said(r.Chinese(30) + "从东京到京都，潮汐观测站" + rareChinese(rare) + r.Chinese(30))
	case 3:
		return said(r.Chinese(30) + lab.Pick(r, "サーバーの設定を変えた。", "ユーザーのデータを見た。") + r.Chinese(30))
	}
	return said(fmt.Sprint(r.Prose(66), " w", rare))
}

// rareName spells a number in letters.
func rareName(n int) string {
	name := []byte(fmt.Sprint(n))
	for i := range name {
		name[i] += 'a' - '0'
	}
	return "E" + string(name)
}

// rareChinese spells a number in two characters.
func rareChinese(n int) string {
	const base = 1000
	return string([]rune{'一' + rune(n/base), '一' + rune(n%base)})
}
