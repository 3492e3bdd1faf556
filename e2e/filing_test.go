package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
)

// past is a conversation for a test's history.
type past struct {
	title    string
	at       time.Time
	messages []chat.Message // a request and its reply, if nil
}

var someEvening = time.Date(2024, time.March, 9, 22, 30, 0, 0, time.UTC)

// pasts returns so many conversations, the newest first, that are called "Chat 0" and so on.
func pasts(count int) (all []past) {
	for i := range count {
		all = append(all, past{title: fmt.Sprint("Chat ", i), at: someEvening.Add(time.Duration(-5*i) * time.Hour)})
	}
	return all
}

func (p past) export() string {
	if p.messages == nil {
		p.messages = []chat.Message{{Role: chat.User, Text: "About " + p.title}, {Role: chat.Assistant, Text: "Yes."}}
	}
	var log []chat.Entry
	for i := range p.messages {
		log = append(log, chat.Entry{Seq: i + 1, Parent: i, At: p.at, Kind: chat.KindMessage, Message: &p.messages[i]})
	}
	about := chat.Conversation{Title: p.title, Created: p.at, Updated: p.at}
	return encoded(object{"format": "precis", "version": 1, "conversation": about, "entries": log}) + "\n"
}

// remember imports conversations, and returns their ids.
func (s *server) remember(all ...past) []string {
	var lines strings.Builder
	for _, p := range all {
		lines.WriteString(p.export())
	}
	return s.importFile(write(s.t, "past.jsonl", lines.String()))
}

func (s *server) importFile(path string) (ids []string) {
	var report struct{ Imported []struct{ ID string } }
	lab.OK(s.t, json.Unmarshal([]byte(outputOf(s.t, "import", "--data", s.data, "--json", path)), &report))
	for _, c := range report.Imported {
		ids = append(ids, c.ID)
	}
	return ids
}

// withoutEngine starts a Précis whose engine only stands in, which is enough for the history.
func withoutEngine(t testing.TB, args ...string) *server {
	return newServer(t, append(args, "--engine", lab.NewStandIn(t, 4096).URL)...).start()
}

var rowTitle = regexp.MustCompile(`aria-label="Select ([^"]*)"`)

func titlesOn(page string) string {
	var titles []string
	for _, match := range rowTitle.FindAllStringSubmatch(page, -1) {
		titles = append(titles, match[1])
	}
	return strings.Join(titles, ", ")
}

func manyTags(count int) string {
	var tags []string
	for i := range count {
		tags = append(tags, fmt.Sprint("t", i))
	}
	return strings.Join(tags, ", ")
}

func TestManyConversationsAreTaggedArchivedAndDeletedByForms(t *testing.T) {
	t.Parallel()
	s := withoutEngine(t)
	ids := s.remember(pasts(53)...)

	response, page := s.submit("/history?page=2", url.Values{"type": {"add-tags"}, "text": {"Old, b"}, "id": ids[50:52]})
	lab.Equal(t, "the page after tagging", response.Request.URL.Query().Get("page"), "2")
	lab.Contains(t, page, "Tagged 2 conversations")
	s.submit("/history", url.Values{"type": {"remove-tags"}, "text": {"old"}, "id": {ids[0], ids[51]}})
	lab.Equal(t, "old", titlesOn(s.get("/history?tag=old")), "Chat 50")
	lab.Equal(t, "b", titlesOn(s.get("/history?tag=b")), "Chat 50, Chat 51")

	_, page = s.submit("/history?page=2", url.Values{"type": {"archive"}, "id": append(ids[50:53:53], ids[50], "gone")})
	lab.Contains(t, page, "Archived 3 conversations", "Select Chat 0") // the second page is no more
	lab.Equal(t, "archived", titlesOn(s.get("/history?archived=1")), "Chat 50, Chat 51, Chat 52")

	_, page = s.submit("/history?archived=1&tag=b", url.Values{"type": {"delete"}, "all": {"on"}})
	lab.Contains(t, page, "Delete 2 conversations?", `value="`+ids[50], `value="`+ids[51])
	lab.Equal(t, "before the answer", s.status("GET", "/c/"+ids[50], ""), http.StatusOK)
	_, page = s.submit("/history?archived=1", url.Values{"type": {"delete"}, "sure": {""}, "id": ids[50:52]})
	lab.Equal(t, "left in the archive", titlesOn(page), "Chat 52")

	s.submit("/history?archived=1", url.Values{"type": {"unarchive"}, "all": {"on"}})
	_, page = s.submit("/history", url.Values{"type": {"archive"}, "all": {"on"}})
	lab.Contains(t, page, "Archived 51 conversations", "Nothing here yet")
}

func TestARefusedSelectionChangesNothing(t *testing.T) {
	t.Parallel()
	s := withoutEngine(t)
	ids := s.remember(pasts(2)...)
	s.submit("/history", url.Values{"type": {"tag"}, "text": {manyTags(32)}, "id": ids[1:]})
	for why, form := range map[string]url.Values{
		"“Chat 1” would have 33 tags":  {"type": {"add-tags"}, "text": {"more"}, "id": ids},
		"There is no tag in the field": {"type": {"remove-tags"}, "text": {" , "}, "id": ids},
		"No conversation is selected":  {"type": {"delete"}, "sure": {""}},
		"has no such action":           {"type": {"send"}, "id": ids},
		"There is no format":           {"export": {"pdf"}, "id": ids},
		"At most 5,000":                {"type": {"archive"}, "id": strings.Fields(strings.Repeat(ids[0]+" ", 5001))},
	} {
		response, page := s.submit("/history", form)
		lab.Equal(t, why, response.StatusCode/100, 4)
		lab.Contains(t, page, why)
		lab.Equal(t, why, titlesOn(page), "Chat 0, Chat 1")
	}
	lab.Equal(t, "tagged", titlesOn(s.get("/history?tag=more")), "")
}

func TestAnExportOfManyIsImportedWhole(t *testing.T) {
	t.Parallel()
	s := withoutEngine(t)
	s.remember(
		past{title: "conversations", at: someEvening},
		past{title: `../a\b: "c"?`, at: someEvening.Add(-time.Hour)},
		past{title: strings.Repeat("😀", 200), at: someEvening.Add(-2 * time.Hour)},
	)
	_, content := s.submit("/history", url.Values{"export": {"precis"}, "all": {"on"}})
	other := withoutEngine(t)
	lab.Equal(t, "imported", len(other.importFile(write(t, "all.zip", content))), 3)
	lab.Equal(t, "titles", titlesOn(other.get("/history")), titlesOn(s.get("/history")))

	_, content = s.submit("/history", url.Values{"export": {"markdown"}, "all": {"on"}})
	files := lab.Must(zip.NewReader(strings.NewReader(content), int64(len(content))))(t).File
	lab.Equal(t, "a name", files[1].Name, "0002 .._a_b_ _c__.md")
	lab.AtMost(t, "bytes in a name", len(files[2].Name), 255)
	lab.Contains(t, string(lab.Must(io.ReadAll(lab.Must(files[0].Open())(t)))(t)), "About conversations")
}
