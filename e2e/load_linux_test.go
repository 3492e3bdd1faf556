package e2e

import (
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"precis/internal/lab"
)

func TestLoad(t *testing.T) {
	// An open conversation's log is in memory, so a long run replaces them.
	const roundsOpen = 4
	s := scriptedOn(t, lab.StartTiny(t, lab.Pruned, 2048)).talk(40) // four slots that share one buffer
	s.open("").say("Warm up.")
	goroutines := s.metric("go_goroutines")
	var memory []float64
	for left := fromEnvironment("PRECIS_ROUNDS", 1); left > 0; left -= roundsOpen {
		memory = append(memory, s.crowd(min(left, roundsOpen), left)...)
		lab.Eventually(t, "every goroutine has ended", func() bool { return s.metric("go_goroutines") <= goroutines })
	}
	t.Logf("MB after each round: %v", memory)
	lab.Equal(t, "refusals", s.refusals(), 0)
	if !raceDetector { // which multiplies it
		lab.Below(t, "megabytes", slices.Max(memory), 300)
	}
}

// Caches may keep a conversation that is closed, up to their bounds. Of one that is deleted, nothing is to stay.
func TestADeletedConversationLeavesNoMemoryBehind(t *testing.T) {
	t.Parallel()
	const conversations, replySize = 20, 100_000
	reply := strings.Repeat("harbour,", replySize/len("harbour,"))
	s := scriptedOn(t, lab.StartTiny(t, lab.Pruned, 2048)).replies(lab.Reply{Reasoning: reply, Text: "Done."})
	heldAfterAWave := func() int {
		for range conversations {
			c := s.open("")
			c.say("Think it over.")
			c.send(object{"type": "delete"}).until("deleted")
			lab.OK(t, c.conn.CloseNow())
		}
		lab.Eventually(t, "every socket is closed", func() bool { return s.metric("precis_sockets") == 0 })
		return s.held()
	}
	first := heldAfterAWave()
	growth := (heldAfterAWave() - first) / conversations
	t.Logf("%d bytes more for each conversation", growth)
	lab.Below(t, "bytes kept of each conversation", growth, replySize/4)
}

// crowd opens 200 conversations with five sockets each and has all take their turns at once.
// It returns the server's megabytes after each round.
func (s *server) crowd(rounds, seed int) (memory []float64) {
	const conversations, sockets = 200, 5
	var all [conversations][sockets]*client
	for i := range all {
		all[i][0] = s.open("")
		for j := 1; j < sockets; j++ {
			all[i][j] = s.open(all[i][0].id)
		}
	}
	var queued atomic.Int32
	for round := range rounds {
		var running sync.WaitGroup
		for i := range all {
			r := lab.Seed((seed+round)*conversations + i)
			all[i][0].post(r.Prose(lab.Pick(r, 20, 20, 20, 20, 100, 700)))
			for _, c := range all[i][:sockets-1] { // the last one reads nothing
				running.Go(func() {
					turn := c.until("idle")
					lab.Equal(s.t, "errors", turn.only("error").texts(), "")
					lab.Equal(s.t, "replies", len(turn.only("assistant")), 1)
					if slices.ContainsFunc(turn, func(f frame) bool { return f.Place > 1 }) {
						queued.Add(1)
					}
				})
			}
		}
		running.Wait()
		memory = append(memory, math.Round(s.megabytes()))
	}
	lab.True(s.t, queued.Load() > 0, "nobody saw their place")
	for range rounds {
		all[0][sockets-1].until("assistant")
	}
	for i := range all {
		for _, c := range all[i] {
			_ = c.conn.CloseNow()
		}
	}
	return memory
}

var raceDetector = func() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

func TestASlowReaderStallsNobodyAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{
		Reasoning: "a",
		Text:      strings.Repeat(strings.Repeat("a", 200)+" ", 60000),
	}, lab.Reply{Text: "Short."})
	quick := s.open("")
	slow := s.open(quick.id)
	quick.say("Flood.")
	quick.say("Then this.")
	var seqs []int
	for len(seqs) == 0 || seqs[len(seqs)-1] < len(s.entries(quick.id)) {
		seqs = append(seqs, slow.until("entry").last().Seq)
		lab.Equal(t, "the next entry", seqs[len(seqs)-1], len(seqs))
	}
}
