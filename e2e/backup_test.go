package e2e

import (
	"path/filepath"
	"testing"

	"precis/internal/lab"
)

func TestABackupOfARunningServerOpens(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	backup := filepath.Join(t.TempDir(), "it's a backup")
	c.compact(1)
	view := s.view(c)
	s.replies(lab.Reply{Text: "Slow", Wait: lab.Never}).open("").post("Meanwhile.").until("delta")
	lab.OK(t, program("backup", "--data", s.data, backup).Run())
	restored := newServer(t, "--engine", s.URL, "--data", backup).start()
	lab.Equal(t, "the view", restored.view(c), view)
	lab.Contains(t, restored.get("/history?q=meanwhile"), "<mark>")
	lab.Contains(t, failureOf(t, "backup", "--data", s.data, backup), "was left as it is")
	lab.Contains(t, failureOf(t, "backup", "--data", t.TempDir(), t.TempDir()), "holds no conversations")
}
