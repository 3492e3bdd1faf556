package agent

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func newTool(name string, run func() string) tool.Tool {
	return tool.Tool{
		Name:       name,
		Parameters: `{"type": "object"}`,
		Run:        func(context.Context, []byte) (string, error) { return run(), nil },
	}
}

func TestMessagesSentDuringATurnAreAnsweredInOrder(t *testing.T) {
	finish := make(chan struct{})
	a := newTestAgent(t, model(t, lab.Reply{Text: "First.", Wait: finish}, lab.Reply{Text: "Next."}))
	c := a.open().send("One.")
	c.until(speaks)
	c.send("Two.").send("Three.")
	close(finish)
	c.until(idle)
	lab.Equal(t, "the thread", c.thread(), "One.|First.|Two.|Next.|Three.|Next.")
}

func TestARepeatedKeyIsStoredOnce(t *testing.T) {
	a := newTestAgent(t, model(t, lab.Reply{Text: "Yes."}))
	c := a.open()
	results := make(chan error)
	for range 2 {
		go func() { results <- a.Send(t.Context(), c.Conversation, Request{Key: "key", Text: "One."}) }()
	}
	lab.Equal(t, "the two results", errors.Join(<-results, <-results).Error(), ErrRepeated.Error())
	c.until(idle)
	lab.Equal(t, "the thread", c.thread(), "One.|Yes.")
}

func TestRegenerateAndContinueMakeBranchesThatKeepTheSettings(t *testing.T) {
	a := newTestAgent(t, model(t, lab.Reply{Text: "First."}, lab.Reply{Text: "Second"}, lab.Reply{Text: " half."}))
	c := a.open().send("One.")
	c.until(idle)
	lab.OK(t, a.Configure(t.Context(), c.Conversation, []byte(`{"keep": 9}`), false))
	lab.OK(t, a.Regenerate(t.Context(), c.Conversation, 0))
	c.until(idle)
	lab.OK(t, a.Continue(t.Context(), c.Conversation, 0))
	c.until(idle)
	lab.Equal(t, "the thread", c.thread(), "One.|Second half.")
	lab.Equal(t, "keep", a.Policy(c.Path()).Keep, 9)

	lab.OK(t, a.Switch(t.Context(), c.Conversation, 2))
	c.until(idle)
	lab.Equal(t, "the first branch", c.thread(), "One.|First.")
}

func TestStopAndCloseKeepWhatHadArrived(t *testing.T) {
	a := newTestAgent(t, model(t, lab.Reply{Text: "Slow", Wait: lab.Never}))
	c := a.open().send("One.")
	c.until(speaks)
	lab.Fails(t, a.Regenerate(t.Context(), c.Conversation, 0), "still running")
	a.Stop(c.Conversation)
	c.until(idle)
	lab.Equal(t, "after Stop", chat.LastMessage(c.Path()).Message.Ending, chat.Stopped)

	c.send("Two.").until(speaks)
	a.Close()
	lab.Equal(t, "after Close", chat.LastMessage(c.Path()).Message.Ending, chat.Broken)
	lab.Equal(t, "the thread", c.thread(), "One.|Slow|Two.|Slow")
}

func TestAPanicEndsOneTurnWithAMessage(t *testing.T) {
	faulty := newTool("faulty", func() string { panic("a bug") })
	a := newTestAgent(t, model(t, calling("faulty"), lab.Reply{Text: "Fine."}), faulty)
	c := a.open().send("One.")
	lab.Fails(t, c.until(failed).Error, "A bug in Précis ended this turn")
	c.until(idle)

	c.send("Two.").until(idle)
	lab.Equal(t, "the same conversation", c.thread(), "One.||Two.|Fine.")
}

// lockDatabase takes SQLite's write lock, as an import in another process does.
func (a *testAgent) lockDatabase() (unlock func()) {
	file := lab.Must(sql.Open("sqlite", filepath.Join(a.dir, store.File)+"?_txlock=immediate"))(a.t)
	tx := lab.Must(file.Begin())(a.t)
	return func() { lab.OK(a.t, errors.Join(tx.Rollback(), file.Close())) }
}

// isAppending reports whether some goroutine is inside the store's Append.
func isAppending() bool {
	stacks := make([]byte, 1<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "store.(*Store).Append")
}

func TestAWriteThatWaitsHoldsUpNeitherStopNorApproveElsewhere(t *testing.T) {
	ran := make(chan struct{})
	guarded := newTool("guarded", func() string {
		close(ran)
		return "done"
	})
	guarded.Approval = true
	replies := []lab.Reply{calling("guarded"), {Text: "Slow", Wait: lab.Never}, {Text: "Done."}}
	a := newTestAgent(t, model(t, replies...), guarded)
	approving := a.open().send("Run it.")
	approval := approving.until(asked).Approval
	stopping := a.open().send("Talk.")
	stopping.until(speaks)
	writing := a.open()

	unlock := a.lockDatabase()
	sent := make(chan error, 1)
	go func() { sent <- a.Send(t.Context(), writing.Conversation, Request{Text: "Wait."}) }()
	lab.Eventually(t, "the message waits for the database", isAppending)
	a.Stop(stopping.Conversation)
	lab.OK(t, a.Approve(approving.Conversation, approval.ID, true))
	<-ran
	lab.Equal(t, "writes that had ended by then", len(sent), 0)

	unlock()
	lab.OK(t, <-sent)
	stopping.until(idle)
	lab.Equal(t, "the stopped reply", chat.LastMessage(stopping.Path()).Message.Ending, chat.Stopped)
}

func TestAnAnswerCoversOnlyTheCallThatWasShown(t *testing.T) {
	guarded := newTool("guarded", func() string { return "It ran." })
	guarded.Approval = true
	a := newTestAgent(t, model(t, calling("guarded"), calling("guarded"), lab.Reply{Text: "Done."}), guarded)
	c := a.open().send("Run it twice.")
	first := c.until(asked).Approval
	lab.OK(t, a.Approve(c.Conversation, first.ID, true))
	second := c.until(asked).Approval
	lab.Fails(t, a.Approve(c.Conversation, first.ID, true), "no longer waiting")
	lab.OK(t, a.Approve(c.Conversation, second.ID, false))
	c.until(idle)
	lab.Equal(t, "runs", strings.Count(c.thread(), "It ran."), 1)
	lab.Contains(t, c.thread(), "did not allow")
}

func TestSavingADefaultThatAFlagOverrulesSaysSo(t *testing.T) {
	a := newTestAgent(t, model(t, lab.Reply{}))
	c := a.open()
	lab.OK(t, a.Configure(t.Context(), c.Conversation, []byte(`{"keep": 9}`), true))
	lab.Contains(t, c.until(noticed).Notice, "started with its own keep")
	lab.Equal(t, "here", a.Policy(c.Path()).Keep, 9)
	lab.Equal(t, "in a new chat", a.Policy(nil).Keep, 2)
}
