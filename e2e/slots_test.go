package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
)

// saving is a server whose engine can save slots.
type saving struct {
	*server
	folder, model string
}

// emptied is more than the file of an empty slot takes, and less than one with any conversation in it.
const emptied = 1000

func startSaving(t *testing.T, model string, knowsFolder bool, args ...string) *saving {
	folder := t.TempDir()
	if knowsFolder {
		args = append(args, "--slot-folder", folder)
	}
	engine := lab.Start(t, model, 8192, "--slot-save-path", folder)
	return &saving{server: scriptedOn(t, engine, args...).talk(20), folder: folder, model: model}
}

func (s *saving) restartEngine() { s.engine.Restart(s.model, 8192, "--slot-save-path", s.folder) }

func (s *saving) restartBoth() {
	s.stop()
	s.restartEngine()
	s.start()
}

// files returns those that hold a slot, and their bytes together.
func (s *saving) files() (paths []string, bytes int64) {
	for _, path := range lab.Must(filepath.Glob(filepath.Join(s.folder, "*")))(s.t) {
		if file, err := os.Stat(path); err == nil && file.Size() > emptied {
			paths = append(paths, path)
			bytes += file.Size()
		}
	}
	return paths, bytes
}

func (s *saving) await(files int) []string {
	s.t.Helper()
	var paths []string
	lab.Eventually(s.t, "the slots are saved or removed", func() bool {
		paths, _ = s.files()
		return len(paths) == files
	})
	return paths
}

func (s *saving) longChat(seed int) *client {
	c := s.open("")
	c.say(lab.Seed(seed).Prose(1500))
	return c
}

// shareRead sends a turn, and returns how much of its prompt the engine read.
func (s *saving) shareRead(id string) float64 {
	s.t.Helper()
	s.open(id).say("And then?")
	return float64(s.lastStep().Computed) / float64(s.lastStep().Prompt)
}

func TestAfterARestartOfBothProgramsLittleIsReadAgain(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]string{"plain": lab.Model(t, lab.Pruned), "hybrid": lab.Hybrid(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSaving(t, model, false)
			s.replies(lab.Reply{Reasoning: "The template drops this at the next turn.", Text: "Noted."})
			first, second := s.longChat(1), s.longChat(2)
			s.restartBoth()
			lab.Below(t, "share of the first read again", s.shareRead(first.id), 0.1)
			lab.Below(t, "share of the second read again", s.shareRead(second.id), 0.1)
			s.restartEngine()
			lab.Below(t, "the same after a restart of the engine alone", s.shareRead(first.id), 0.1)
		})
	}
}

func TestAnAgentsSlotIsSavedAsTheServerStops(t *testing.T) {
	t.Parallel()
	s := startSaving(t, lab.Hybrid(t), true)
	o := s.working(10).outsider(longRules, "Mend the build.")
	o.work(8, 100)
	s.restartBoth()
	o.ask()
	lab.Below(t, "tokens read", s.lastStep().Computed, s.lastStep().Prompt/10)
}

func TestASlotIsSavedAgainOnlyOnceItLacksMuch(t *testing.T) {
	t.Parallel()
	s := startSaving(t, lab.Model(t, lab.Pruned), true)
	c := s.longChat(1)
	s.restartBoth()
	_, first := s.files()
	s.open(c.id).say("Go on.")
	s.restartBoth()
	_, second := s.files()
	lab.Equal(t, "bytes after a short turn", second, first)
	s.open(c.id).say(lab.Seed(2).Prose(300))
	s.stop()
	_, third := s.files()
	lab.Above(t, "bytes after a long one", third, first)
}

func TestABadSlotIsIgnored(t *testing.T) {
	t.Parallel()
	change := func(edit func([]byte) []byte) func(*saving, string) {
		return func(s *saving, path string) {
			lab.OK(s.t, os.WriteFile(path, edit(lab.Must(os.ReadFile(path))(s.t)), 0o600))
		}
	}
	cases := map[string]struct {
		knowsFolder bool
		harm        func(s *saving, path string)
	}{
		"missing":   {false, func(s *saving, path string) { lab.OK(s.t, os.Remove(path)) }},
		"cut short": {false, change(func(file []byte) []byte { return file[:len(file)/2] })},
		"no slot":   {false, change(func(file []byte) []byte { return bytes.Repeat([]byte("x"), len(file)) })},
		"one byte changed": {true, change(func(file []byte) []byte {
			file[len(file)/2]++
			return file
		})},
		"other weights of the same shape": {false, func(s *saving, _ string) {
			tuned := lab.Must(os.ReadFile(s.model))(s.t)
			tuned[len(tuned)-4]++
			s.model = write(s.t, filepath.Base(s.model), string(tuned))
		}},
	}
	for name, bad := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSaving(t, lab.Model(t, "smollm2"), bad.knowsFolder)
			c := s.longChat(1)
			s.stop()
			bad.harm(s, s.await(1)[0])
			s.restartBoth()
			lab.AtLeast(t, "share read again", s.shareRead(c.id), 1)
			s.restartBoth()
			lab.Below(t, "the same once it has been saved anew", s.shareRead(c.id), 0.1)
		})
	}
}

func TestDeletingAConversationRemovesItsSlot(t *testing.T) {
	t.Parallel()
	for _, knowsFolder := range []bool{true, false} {
		s := startSaving(t, lab.Model(t, "smollm2"), knowsFolder)
		kept, deleted := s.longChat(1), s.longChat(2)
		s.await(2)
		deleted.send(object{"type": "delete"})
		s.await(1)
		if knowsFolder {
			lab.Equal(t, "files left", len(lab.Must(os.ReadDir(s.folder))(t)), 1)
		}
		s.restartBoth()
		lab.Below(t, "share of the other read again", s.shareRead(kept.id), 0.1)
	}
}

func TestSavedSlotsStayWithinTheirBudget(t *testing.T) {
	t.Parallel()
	const budget = 1_600_000 // two of these chats
	s := startSaving(t, lab.Model(t, "smollm2"), true, "--saved-slots", "1.6MB")
	var last *client
	for seed := range 4 {
		last = s.longChat(seed)
		s.restartBoth()
	}
	paths, bytes := s.files()
	lab.Equal(t, "files", len(paths), 2)
	lab.AtMost(t, "bytes", bytes, budget)
	lab.Below(t, "share of the newest read again", s.shareRead(last.id), 0.1)

	s.stop()
	s.args = append(s.args, "--saved-slots", "off")
	s.start()
	s.await(0)
}

func TestATemporaryChatIsNotSaved(t *testing.T) {
	t.Parallel()
	s := startSaving(t, lab.Model(t, "smollm2"), true)
	c := s.open("")
	c.send(object{"type": "temporary"})
	c.say(lab.Seed(1).Prose(1500))
	s.stop()
	paths, _ := s.files()
	lab.Equal(t, "files", len(paths), 0)
}

func TestTheSlotFlagsNameWhatIsWrong(t *testing.T) {
	t.Parallel()
	lab.Contains(t, failureOf(t, "--saved-slots", "8"), "with its unit, such as 8GB")
	lab.Contains(t, failureOf(t, "--slot-folder", filepath.Join(t.TempDir(), "none")), "is no folder", "--slot-save-path")
}
