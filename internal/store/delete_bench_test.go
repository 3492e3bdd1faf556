package store_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// BenchmarkDelete imports a history, and deletes a part of it at once while another chat goes on. It reports both
// times for one conversation, and how long that chat's messages took to store.
func BenchmarkDelete(b *testing.B) {
	const conversations, messages = 9000, 12
	s := open(b, b.TempDir())
	began := time.Now()
	ids := make([]string, conversations)
	for i := range ids {
		ids[i] = importMixed(b, s, i, messages)
	}
	imported := time.Since(began)
	lab.Seed(1).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	// The first delete also wipes the free space in every page that the import has left.
	for _, count := range []int{1, 1, 5, 100, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			ctx, stop := context.WithCancel(b.Context())
			waits := make(chan []time.Duration)
			go func() { waits <- chatUntilDone(ctx, b, s) }()
			began := time.Now()
			remove(b, s, ids[:count]...)
			b.ReportMetric(float64(time.Since(began)), "ns/op") // once, whatever b.N is: they are gone after that
			b.ReportMetric(milliseconds(time.Since(began))/float64(count), "ms/delete")
			b.ReportMetric(milliseconds(imported)/conversations, "ms/import")
			stop()
			sorted := slices.Sorted(slices.Values(<-waits))
			b.ReportMetric(milliseconds(sorted[len(sorted)/2]), "ms/median-append")
			b.ReportMetric(milliseconds(sorted[len(sorted)-1]), "ms/longest-append")
		})
		ids = ids[count:]
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// chatUntilDone stores a message every few milliseconds, and returns how long each took.
func chatUntilDone(ctx context.Context, b *testing.B, s *store.Store) (waits []time.Duration) {
	const pause = 50 * time.Millisecond
	id := create(b, s)
	for seq := 1; seq == 1 || ctx.Err() == nil; seq++ {
		began := time.Now()
		if err := appendText(b, s, id, seq, "Is anybody there?"); err != nil {
			b.Error(err)
		}
		waits = append(waits, time.Since(began))
		time.Sleep(pause)
	}
	return waits
}

// importMixed stores the conversation of that number in a made-up history, whose dates are in no order.
func importMixed(b *testing.B, s *store.Store, number, length int) string {
	const years, betweenMessages = 3 * 365 * 24 * time.Hour, 20 * time.Second
	r := lab.Seed(number)
	messages := make([]chat.Message, length)
	for i := range messages {
		messages[i] = mixedMessage(r, i)
	}
	log := numbered(messages...)
	began := log[0].At.Add(-time.Duration(r.Int64N(int64(years))))
	for i := range log {
		log[i].At = began.Add(time.Duration(i) * betweenMessages)
	}
	about := chat.Conversation{Title: fmt.Sprint("Voyage ", number, " ", r.Prose(3)), Named: true}
	about.Tags = []string{lab.Pick(r, "harbour", "home", "work")}
	id, _, err := s.Import(b.Context(), about, fmt.Sprint("origin ", number), log)
	lab.OK(b, err)
	return id
}
