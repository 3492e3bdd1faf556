package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

func (s *server) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(s.get("/metrics"))
	lab.True(s.t, found != nil, "there is no metric %s", name)
	return lab.Must(strconv.ParseFloat(found[1], 64))(s.t)
}

func TestMetricsAgreeWithTheEngine(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 20, 250)).replies(reading(20)...)
	turn := s.open("").say("Read every file.")
	lab.Eventually(t, "the tokens computed are the engine's", func() bool { return s.metric(`precis_tokens_total{kind="computed"}`) == float64(s.computed()) })
	lab.Equal(t, "compactions", s.metric(`precis_compactions_total{outcome="summary"}`), float64(len(turn.only("compaction"))))
	lab.Equal(t, "masks", s.metric(`precis_edits_total{kind="mask"}`), float64(len(turn.only("mask"))))
	lab.True(t, s.metric(`precis_tokens_total{kind="cached"}`) > 0 && s.metric("precis_request_seconds_count") > 20 && s.metric("precis_sockets") == 1, "%s", s.get("/metrics"))
}

func TestABackupOfARunningServerOpens(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c, backup := s.open(""), filepath.Join(t.TempDir(), "it's a backup")
	c.compact(1)
	view := s.view(c)
	s.replies(lab.Reply{Text: "Slow", Wait: lab.Never}).open("").post("Meanwhile.").until("delta")
	lab.OK(t, program("backup", "--data", s.data, backup).Run())
	restored := newServer(t, "--engine", s.URL, "--data", backup).start()
	lab.Equal(t, "the view", restored.view(c), view)
	lab.Contains(t, restored.get("/history?q=meanwhile"), "<mark>")
	for want, args := range map[string][]string{"was left as it is": {s.data, backup}, "holds no conversations": {t.TempDir(), t.TempDir()}} {
		output, _ := program("backup", "--data", args[0], args[1]).CombinedOutput()
		lab.Contains(t, string(output), want)
	}
}

// TestEveryFormatOpens opens a database that each released format wrote. With PRECIS_WRITE_FIXTURE it writes today's.
func TestEveryFormatOpens(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 9, 250), "--masking", "eager").replies(reading(9)...)
	if os.Getenv("PRECIS_WRITE_FIXTURE") != "" {
		c := s.open("")
		c.say("The fixture's password is swordfish. Read every file.")
		c.revise("pin", 0, "A pinned note.")
		c.send(object{"type": "setup", "setup": object{"system": "Be old."}}).send(object{"type": "settings", "settings": object{"keep": 2}, "defaults": true})
		c.send(object{"type": "star"}).send(object{"type": "tag", "text": "old"}).ask(object{"type": "save_preset", "text": "Old", "setup": object{"system": "Be old."}})
		s.talk(250)
		c.compact(1)
		c.say("What was the password?")
		c.send(object{"type": "regenerate"}).until("idle")
		lab.OK(t, program("backup", "--data", s.data, "testdata/format-"+strconv.Itoa(store.Version())).Run())
	}
	for version := 1; version <= store.Version(); version++ {
		old := newServer(t, "--engine", s.echo().URL)
		lab.OK(t, os.CopyFS(old.data, os.DirFS("testdata/format-"+strconv.Itoa(version))))
		c := old.start().open(old.dial().ask(object{"type": "search", "text": "swordfish"}).Get("0.conversation").Str)
		lab.Contains(t, old.get("/c/"+c.id), `data-marker="mask"`, `data-marker="compaction"`, `data-marker="recall"`, "2 / 2", `max="20" value="2"`)
		lab.Equal(t, "what was filed", c.ask(object{"type": "list", "tag": "old"}).Get("0.starred").Raw+c.ask(object{"type": "presets"}).Get("Old.system").Str, "trueBe old.")
		c.say("Still there?")
		lab.Contains(t, s.lastStep().Text(), "Be old.", "A pinned note.", "They talked about the village.", "swordfish")
	}
}

func TestTheDoctorSaysWhatToFix(t *testing.T) {
	t.Parallel()
	doctor := func(engine *lab.Engine, data string) (string, error) {
		output, err := program("doctor", "--data", data, "--engine", lab.NewScript(t, engine).URL).Output()
		return string(output), err
	}
	well := lab.StartTiny(t, "qwen3", 4096)
	output := lab.Must(doctor(well, filepath.Join(t.TempDir(), "new")))(t)
	lab.True(t, strings.Count(output, "ok   ") == 5 && strings.Contains(output, "--cache-shift would work"), "%s", output)
	output = lab.Must(doctor(lab.StartTiny(t, "llama2", 1024, "--no-cache-prompt"), t.TempDir()))(t)
	lab.Contains(t, output, "raise the engine's --ctx-size", "can only chat", "leave out --no-cache-prompt")

	well.Kill()
	damaged := lab.Must(os.ReadFile("testdata/format-1/" + store.File))(t)
	copy(damaged[len(damaged)/2:], strings.Repeat("\xff", 20000))
	output, err := doctor(well, filepath.Dir(write(t, store.File, string(damaged))))
	lab.True(t, err != nil && strings.Count(output, "FAIL") == 2 && strings.Contains(output, "backup in its place"), "%s", output)
}
