package turn

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/lab"
)

func TestIndexesAreBoundedInBytesAndNotInConversations(t *testing.T) {
	path := chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: strings.Repeat("Some words. ", 1000)}))
	secondRound := func(all *indexes) (built int) {
		for turn := range 128 {
			all.with(fmt.Sprint(turn%64), func(x *recall.Index) {
				if turn >= 64 && x.Bytes() == 0 {
					built++
				}
				x.Update(path)
			})
		}
		return built
	}
	lab.Equal(t, "built again for 64 agents", secondRound(new(indexes)), 0)
	small := &indexes{budget: 100_000}
	lab.Equal(t, "built again past the budget", secondRound(small), 64)
	lab.True(t, small.bytes <= small.budget, "%d bytes are kept", small.bytes)
}

func TestClosingEndsWarmingThatWaitsOrRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all timers
		var ran []string
		work := func(name string) func(context.Context) {
			return func(ctx context.Context) {
				<-ctx.Done()
				ran = append(ran, name)
			}
		}
		all.after("a", time.Second, work("replaced"))
		all.after("a", time.Second, work("running"))
		all.after("b", time.Hour, work("waiting"))
		time.Sleep(time.Minute)
		all.close()
		all.after("c", time.Second, work("late"))
		time.Sleep(2 * time.Hour)
		lab.Equal(t, "what ran", fmt.Sprint(ran), "[running]")
	})
}
