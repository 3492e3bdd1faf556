package agent

import (
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/lab"
)

func TestTheModelNamesAConversationOnceTheUserPauses(t *testing.T) {
	script := model(t, lab.Reply{Text: "Yes."}, lab.Reply{Text: "Yes."}, lab.Reply{Text: `Title: "Two questions".`})
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, script)
		a.config.Titles = true
		c := a.open()
		c.send("One.").until(idle)
		time.Sleep(titleDelay / 2)
		c.send("Two.").until(idle)
		time.Sleep(2 * titleDelay)
		about := lab.Must(a.config.Store.Conversation(t.Context(), c.ID))(t)
		lab.Equal(t, "the title", about.Title, "Two questions")
		lab.Equal(t, "requests", len(script.Requests(nil)), 3)
	})
}

func TestCloseEndsTheWaitForATitle(t *testing.T) {
	script := model(t, lab.Reply{Text: "Yes."})
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, script)
		a.config.Titles = true
		a.open().send("One.").until(idle)
		closing := time.Now()
		a.Close()
		lab.Equal(t, "the time that Close took", time.Since(closing), 0)
		time.Sleep(time.Hour)
		lab.Equal(t, "requests", len(script.Requests(nil)), 1)
	})
}

func TestATemporaryChatIsDeletedADayAfterItsLastEntry(t *testing.T) {
	script := model(t, lab.Reply{Text: "Yes."})
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, script)
		c := a.open()
		lab.OK(t, a.config.Store.MakeTemporary(t.Context(), c.ID))
		time.Sleep(time.Hour)
		c.send("One.").until(idle)
		time.Sleep(temporaryTTL - expiryPeriod)
		lab.Equal(t, "deleted just before", c.Snapshot().Deleted, false)
		time.Sleep(3 * expiryPeriod)
		lab.Equal(t, "deleted just after", c.Snapshot().Deleted, true)
	})
}
