package e2e

import (
	"bytes"
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

func TestSearchRenameArchiveAndADeleteThatRemovesTheText(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	other := s.open("")
	c.say("Le château de Zyxwarth a 護照號碼.")
	c.compact(1)
	other.say("Something else.")
	for _, query := range []string{"CHATEAU zyxwarth", "zyxw", "護照", `"château" (de* -`} {
		lab.Equal(t, query, c.ask(object{"type": "search", "text": query}).Get("#.seq").Raw, "[1]")
	}
	lab.Contains(t, s.get("/history?q=chateau"), "Le <mark>château</mark> de", "/c/"+c.id+"?at=1&amp;q=chateau#e1")

	lab.Equal(t, "the title",
		c.send(object{"type": "rename", "text": "Zyxwarth\n<i>"}).until("title").last().Text, "Zyxwarth <i>")
	lab.Equal(t, "recent",
		c.send(object{"type": "archive"}).ask(object{"type": "list"}).Get("#.id").Raw, `["`+other.id+`"]`)
	lab.Contains(t, s.get("/history?archived=1"), "Zyxwarth &lt;i&gt;", "compacted once", "tokens saved", "Today")

	c.send(object{"type": "delete"}).until("deleted")
	lab.Equal(t, "its page", s.status("GET", "/c/"+c.id, ""), http.StatusNotFound)
	lab.Contains(t, c.refused(object{"type": "send", "text": "Hello."}), "no conversation")
	for _, file := range lab.Must(filepath.Glob(filepath.Join(s.data, "*")))(t) {
		content := bytes.ToLower(lab.Must(os.ReadFile(file))(t))
		lab.True(t, !bytes.Contains(content, []byte("xwarth")), "%s still has the text", file)
	}
	lab.Equal(t, "others are still found", len(other.ask(object{"type": "search", "text": "something"}).Array()), 1)
}

func TestATemporaryChatIsUnlistedAndGoneADayLater(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	old := s.open("")
	young := s.open("")
	old.send(object{"type": "temporary"}).say("Zyxwarth.")
	young.send(object{"type": "temporary"}).say("Lately.")
	lab.Equal(t, "listed", old.ask(object{"type": "list"}).Raw, "[]")
	lab.Equal(t, "found", old.ask(object{"type": "search", "text": "zyxwarth"}).Raw, "[]")
	lab.Contains(t, s.get("/c/"+old.id), "Zyxwarth.", "not in the history")

	database := lab.Must(sql.Open("sqlite", filepath.Join(s.stop().data, store.File)))(t)
	const age = `UPDATE conversations SET updated = updated - 3600000 * CASE id WHEN $1 THEN 25 ELSE 23 END`
	lab.Must(database.Exec(age, old.id))(t)
	lab.OK(t, database.Close())
	s.start()
	lab.Eventually(t, "it is gone", func() bool { return s.status("GET", "/c/"+old.id, "") == http.StatusNotFound })
	lab.Contains(t, s.get("/c/"+young.id), "Lately.")
}
