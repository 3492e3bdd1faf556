package startup_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/engine/startup"
	"precis/internal/lab"
)

const megabyte = 1_000_000

func TestTheTimeLeftFollowsThePresentSpeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		tracker := &startup.Tracker{Terminal: startup.Terminal{Out: &log}}
		tracker.Begin(startup.Model, "Downloading.")
		done := int64(1000 * megabyte) // from an earlier run
		arrive := func(seconds int, perSecond int64) string {
			for range seconds {
				time.Sleep(time.Second)
				done += perSecond
				tracker.Advance(done, 2500*megabyte)
			}
			return tracker.State().Progress.String()
		}
		lab.Equal(t, "at first", arrive(1, 0), "1.0 GB of 2.5 GB")
		lab.Equal(t, "while fast", arrive(30, 10*megabyte), "1.3 GB of 2.5 GB, about 2 minutes left")
		lab.Equal(t, "while slow", arrive(60, megabyte), "1.4 GB of 2.5 GB, about 19 minutes left")
		lab.Equal(t, "lines in a log", strings.Count(log.String(), "\n"), 10)
	})
}

func TestAScreenGetsOneLineOfProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		tracker := &startup.Tracker{Terminal: startup.Terminal{Out: &screen, Screen: true}}
		tracker.Begin(startup.Model, "Downloading \x1b[2J.")
		time.Sleep(time.Second)
		tracker.Advance(500*megabyte, 1000*megabyte)
		tracker.Advance(1000*megabyte, 1000*megabyte)
		tracker.Ready("Ready.")
		lab.Equal(t, "screen", screen.String(), "Downloading ␛[2J.\n\r  500 MB of 1.0 GB\r  1.0 GB of 1.0 GB\nReady.\n")
	})
}

func TestTheKeyboardAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		tracker := &startup.Tracker{Terminal: startup.Terminal{Out: &screen, Keyboard: true}}
		tracker.Listen(strings.NewReader("1\n")) // typed before the question, so no answer to it
		chosen := ""
		go func() {
			chosen, _ = tracker.Ask(t.Context(), "Which?", []startup.Choice{{ID: "a", Label: "A"}, {ID: "b", Label: "B"}})
			_ = tracker.Fail(t.Context(), "It broke.")
			tracker.Ready("Ready.")
		}()
		synctest.Wait()
		lab.Fails(t, tracker.Answer("c"), "not one of the choices")
		tracker.Listen(strings.NewReader("\n7\n 2\r\n"))
		synctest.Wait()
		lab.Equal(t, "choice", chosen, "b")
		lab.Equal(t, "sentence", tracker.State().Sentence(), "It broke.")
		tracker.Listen(strings.NewReader("\n"))
		synctest.Wait()
		lab.Contains(t, screen.String(), "  2. B\n", "Type a number from 1 to 2.", "press Enter", "Ready.")
		lab.Fails(t, tracker.Answer(startup.Retry), "waits for no answer")
	})
}
