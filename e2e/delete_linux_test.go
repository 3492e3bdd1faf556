package e2e

import (
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"precis/internal/lab"
	"precis/internal/platform/process"
	"precis/internal/store"
)

// leaveRoom lets the write-ahead log grow by so many bytes, and no file beyond that size, until makeRoom is called.
func (s *server) leaveRoom(bytes int64) (makeRoom func()) {
	limit := func(size uint64) {
		most := &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}
		lab.OK(s.t, unix.Prlimit(s.command.Process.Pid, unix.RLIMIT_FSIZE, most, nil))
	}
	limit(uint64(lab.Must(os.Stat(filepath.Join(s.data, store.File+"-wal")))(s.t).Size() + bytes))
	return func() { limit(unix.RLIM_INFINITY) }
}

// secretive returns a server with a long conversation that names a xylophone, and nothing in its write-ahead log.
func secretive(t *testing.T) (s *server, id string) {
	s = withoutEngine(t)
	secret := past{title: "Xylophone", at: someEvening, messages: lab.Seed(1).Messages(60)}
	secret.messages[0].Text = "The xylophone."
	id = s.remember(secret)[0]
	return s.stop().start(), id
}

func (s *server) awaitErased(word string) {
	s.t.Helper()
	lab.Eventually(s.t, "the delete is finished", func() bool {
		return !strings.Contains(s.get("/history"), `id="unfinished"`)
	})
	lab.Equal(s.t, word+" is on disk", s.onDisk(word), false)
}

func TestADeleteOnAFullDiskSaysSoAndFinishesByItself(t *testing.T) {
	t.Parallel()
	for room, told := range map[int64]string{0: "Nothing is deleted yet", 50_000: "The delete is not finished"} {
		s, id := secretive(t)
		c := s.open(id)
		makeRoom := s.leaveRoom(room)
		for range 2 {
			answer := c.send(object{"type": "delete"}).until("error")
			lab.Equal(t, "the code", answer.last().Code, "storage")
			lab.Contains(t, answer.last().Text, told, "disk has room", "by itself")
		}
		for _, address := range []string{"/history", "/c/" + id} {
			_, page := s.submit(address, url.Values{"type": {"delete"}, "sure": {""}, "id": {id}})
			lab.Contains(t, page, told)
			lab.Lacks(t, page, "Deleted 1")
		}

		makeRoom()
		s.awaitErased("xylophone")
		again := s.dial().send(object{"type": "delete", "conversation": id}).send(object{"type": "open"})
		lab.Equal(t, "errors when it is asked for again", again.until("opened").only("error").texts(), "")
	}
}

func TestADeleteThatWasCutOffIsFinishedAfterARestart(t *testing.T) {
	t.Parallel()
	s, id := secretive(t)
	c := s.open(id)
	s.leaveRoom(50_000)
	lab.Contains(t, c.refused(object{"type": "delete"}), "not finished")
	s.kill().start()
	lab.Equal(t, "its page", s.status("GET", "/c/"+id, ""), http.StatusNotFound)
	lab.Eventually(t, "the word has gone", func() bool { return !s.onDisk("xylophone") })
}

// slowBackup starts a real backup, and suspends it halfway until finish is called.
func (s *server) slowBackup() (finish func()) {
	t := s.t
	database := lab.Must(sql.Open("sqlite", filepath.Join(s.data, store.File)+"?_pragma=busy_timeout(10000)"))(t)
	lab.Must(database.Exec(`INSERT INTO embedders VALUES ('ballast', zeroblob(60e6))`))(t) // so that there is a halfway
	lab.OK(t, database.Close())
	folder := t.TempDir()
	backup := program("backup", "--data", s.data, folder)
	lab.OK(t, backup.Start())
	t.Cleanup(func() { process.End(backup) })
	for begun := false; !begun; time.Sleep(time.Millisecond) {
		for _, file := range lab.Must(os.ReadDir(folder))(t) {
			info, err := file.Info()
			begun = begun || err == nil && info.Size() > 1<<20
		}
	}
	lab.OK(t, backup.Process.Signal(syscall.SIGSTOP))
	return func() {
		lab.OK(t, backup.Process.Signal(syscall.SIGCONT))
		lab.OK(t, backup.Wait())
	}
}

func TestADeleteWaitsForABackupAndOtherChatsDoNot(t *testing.T) {
	s := scripted(t, 4096).echo()
	secret, other := s.open(""), s.open("")
	secret.say("The xylophone.")
	finish := s.slowBackup()

	secret.send(object{"type": "delete"})
	var longest time.Duration
	for start := time.Now(); time.Since(start) < 6*time.Second; time.Sleep(30 * time.Millisecond) { // its first two tries
		asked := time.Now()
		other.send(object{"type": "rename", "text": asked.String()}).until("title")
		longest = max(longest, time.Since(asked))
	}
	t.Log("the longest wait for a write:", longest)
	lab.Below(t, "seconds of the longest wait for a write", longest.Seconds(), 1)
	other.say("Still there?")
	answer := secret.send(object{"type": "tags"}).until("result")
	lab.Contains(t, answer.only("error").texts(), "not finished", "backup")
	lab.True(t, answer[0].is("error"), "the first answer is %+v", answer[0])
	s.visit("/history").sees("#unfinished", "not finished").accessible("unfinished-delete")

	finish()
	s.awaitErased("xylophone")
}

func TestADeleteSaysIfASavedSlotStays(t *testing.T) {
	t.Parallel()
	s := startSaving(t, lab.Model(t, "smollm2"), false)
	c := s.longChat(1)
	s.await(1)
	thaw := s.engine.Freeze()
	lab.Contains(t, c.refused(object{"type": "delete"}), "not finished", "saved slot")
	thaw()
	s.await(0)
}
