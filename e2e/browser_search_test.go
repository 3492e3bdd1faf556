package e2e

import (
	"errors"
	"fmt"
	"net/url"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// forked stores a conversation whose first branch, which is not the active one, has a call, a file and Japanese far
// from both of its ends.
func (s *server) forked() string {
	call := chat.Call{ID: "c", Name: "write_file", Arguments: `{"path": "src/tide_gauge.py", "text": "x\nreadSluice()"}`}
	var log []chat.Entry
	add := func(messages ...chat.Message) {
		for _, m := range messages {
			e := chat.Said(m)
			e.Seq = len(log) + 1
			e.Parent = len(log)
			e.At = time.Now()
			log = append(log, e)
		}
	}
	add(dialogue(5)...)
	add(chat.Attached("moorings.txt", "Six buoys."),
		chat.Message{Role: chat.User, Text: "港のサーバーの設定を変えてください。"},
		chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}},
		chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: "Written."})
	add(dialogue(5)...)
	add(chat.Message{Role: chat.User, Text: "Another way."})
	log[len(log)-1].Parent = 2

	database := lab.Must(store.Open(s.t.Context(), s.data))(s.t)
	about := chat.Conversation{Title: "Harbour works", Named: true, Tags: []string{"tide tables"}}
	id, _, err := database.Import(s.t.Context(), about, "", log)
	lab.OK(s.t, errors.Join(err, database.Close()))
	return id
}

func TestAHitLandsOnItsMessageOnItsOwnBranch(t *testing.T) {
	s := withoutEngine(t)
	id := s.forked()
	b := s.visit("/history?q=tide").sees(".hit", "tags: tide tables").accessible("hits")
	const unfolded = `!$("details:target:not([open]), :target > details:not([open])")`
	const inView = `(box => box.top >= 0 && box.bottom <= innerHeight)($(":target").getBoundingClientRect())`
	for _, width := range []int{1180, 375} {
		b.size(width, 760, "light")
		for _, c := range []struct{ query, marked, shown string }{
			{"moorings", "moorings", "Six buoys."},
			{"サーバーの設定", "サーバーの設定", "港のサーバー"},
			{"sluice", "readSluice", "readSluice()"},
		} {
			b.goTo(s.url+"/history?q="+url.QueryEscape(c.query)).sees(".hit mark", c.marked).follow(".hit")
			b.await(unfolded+` && $(":target").innerText.includes(a[0]) && `+inView, c.shown)
			b.sees(":target mark", c.marked)
			lab.Lacks(t, b.js(`$("#thread").textContent`), "Another way.")
		}
		b.shoot(fmt.Sprint("landed-at-", width))
	}
	b.goTo(s.url+"/history?q=harbour").sees(".hit mark", "Harbour").follow(".hit").sees("#thread", "Another way.")
	lab.Equal(t, "where a title leads", b.place(), "/c/"+id)
}
