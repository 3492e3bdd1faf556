package proxy

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/server/proxy/align"
)

// store appends entries to the client's conversation, as a page or the ladder would.
func (c *client) store(entries ...chat.Entry) {
	conversation := lab.Must(c.proxy.hub.Open(c.t.Context(), c.conversation))(c.t)
	defer conversation.Release()
	lab.OK(c.t, conversation.Append(c.t.Context(), entries...))
}

// seqOf returns the number, on the last request's branch, of what the client said at an index.
func (c *client) seqOf(index int) int {
	same := func(e chat.Entry) bool {
		return e.Message != nil && align.DigestOf(*e.Message) == align.DigestOf(c.said[index])
	}
	return c.path[slices.IndexFunc(c.path, same)].Seq
}

func TestWhatCoversMessagesHoldsAcrossAClientsEdit(t *testing.T) {
	p, _ := newProxy(t)
	c := newClient(t, p, "a").work(8)
	c.store(
		chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: c.seqOf(6), Summary: "Two steps."}},
		chat.Entry{Kind: chat.KindMask, Mask: &chat.Mask{Masked: []chat.Masked{{Seq: c.seqOf(7)}, {Seq: c.seqOf(11)}}}},
		chat.Entry{Kind: chat.KindPin, Target: c.seqOf(13)},
		chat.Entry{Kind: chat.KindPin, Note: "A note."},
	)
	c.said[9].Text = c.result("Reworded")
	c.work(1).check()
	edits := window.EditsOf(c.path, false)
	lab.Equal(t, "the cut", edits.Cut(), c.seqOf(6))
	lab.True(t, edits.Masked[c.seqOf(7)] != nil && edits.Masked[c.seqOf(11)] != nil, "masked: %v", edits.Masked)
	lab.Differs(t, "the pin of a message after the edit", edits.Pinned[c.seqOf(13)], 0)

	c.said[3].Text = c.result("Reworded")
	c.work(1).check()
	lab.Equal(t, "the cut, once what it covers is edited", window.EditsOf(c.path, false).Cut(), 0)
	hasNote := func(e chat.Entry) bool { return e.Note != "" }
	lab.True(t, slices.ContainsFunc(c.path, hasNote), "the note is gone")
	other := newClient(t, p, "b").work(2)
	lab.True(t, !slices.ContainsFunc(other.path, hasNote), "another run with the same opening has the note")
}

func TestRunsThatShareOnlyAStockOpeningAreTwoConversations(t *testing.T) {
	p, _ := newProxy(t)
	var ids []string
	for _, task := range []string{"Mend the build.", "Write the manual."} {
		c := newClient(t, p, "a")
		c.scripted = true
		c.said = append(c.said[:1], chat.Message{Role: chat.User, Text: "The folder is /work."},
			chat.Message{Role: chat.Assistant, Text: "Got it."}, chat.Message{Role: chat.User, Text: task})
		ids = append(ids, c.work(3).conversation)
	}
	lab.Differs(t, "the second conversation", ids[1], ids[0])
}

func TestAClientsOwnCompactionStaysInItsRun(t *testing.T) {
	summary := chat.Message{Role: chat.User, Text: "So far, the build is half mended."}
	for name, test := range map[string]struct {
		session     string
		front, back int
	}{
		"with its task and a tail": {front: 2, back: 4},
		"with a tail":              {front: 1, back: 4},
		"with a header":            {session: "one", front: 1},
	} {
		p, _ := newProxy(t)
		c := newClient(t, p, "a")
		c.header.Set("X-Session-Id", test.session)
		run := c.work(8).conversation
		c.said = slices.Replace(c.said, test.front, len(c.said)-test.back, summary)
		c.work(1).check()
		lab.Equal(t, name, c.work(1).conversation, run)
	}
}

func TestAConversationHeaderKeepsEqualHistoriesApart(t *testing.T) {
	p, _ := newProxy(t)
	seen := map[string]bool{}
	for _, header := range []map[string]string{
		{"X-Some-Agent-Session-Id": "one"},
		{"X-Some-Agent-Session-Id": "one", "X-Some-Agent-Agent-Id": "helper"},
		{"Session_id": "two"},
		{"X-Chat-Id": "three"},
	} {
		c := newClient(t, p, "a")
		for name, value := range header {
			c.header.Set(name, value)
		}
		first := c.work(1).conversation
		lab.Equal(t, "the conversation", c.work(2).conversation, first)
		lab.True(t, !seen[first], "%v joined another's conversation", header)
		seen[first] = true
	}
}

func TestARunOfTheFirstReleaseIsRecognised(t *testing.T) {
	p, _ := newProxy(t)
	c := newClient(t, p, "a")
	log := []chat.Entry{{Kind: chat.KindSetup, Setup: &chat.Setup{System: rules, Proxied: true}}}
	for i := range 6 {
		c.said = append(c.said, chat.Message{Role: chat.Assistant, Text: fmt.Sprint("Answer ", i)},
			chat.Message{Role: chat.User, Text: fmt.Sprint("Question ", i)})
	}
	var link align.Digest
	for _, m := range c.said[1 : len(c.said)-1] {
		link = link.Then(align.DigestOf(m))
		m.Generated = m.Role == chat.Assistant
		log = append(log, chat.Entry{Kind: chat.KindMessage, Message: &m, Chain: hex.EncodeToString(link[:])})
	}
	c.conversation = lab.Must(p.store.Create(t.Context()))(t).ID
	c.store(log...)
	old := c.conversation
	c.header.Set("X-Session-Id", "which that release did not read")
	for step := range 2 {
		lab.Equal(t, "the conversation", c.work(1).conversation, old)
		lab.AtMost(t, "entries", chat.LastSeq(c.path), len(log)+2*(step+1))
	}
}

func TestLookUpsThatTheClientNeverSawAreNoDifference(t *testing.T) {
	p, _ := newProxy(t)
	c := newClient(t, p, "a").work(1)
	h := c.request()
	branch, _, err := p.storeHistory(t.Context(), h)
	lab.OK(t, err)
	seen := chat.Message{Role: chat.Assistant, Text: "Let me look. It was 7."}
	lab.OK(t, p.job(h, branch).Log.Append(t.Context(),
		chat.Said(chat.Message{Role: chat.Assistant, Text: "Let me look. ", Calls: []chat.Call{{Name: "recall"}}}),
		chat.Said(chat.Message{Role: chat.Tool, Text: "7"})))
	lab.OK(t, branch.Append(t.Context(), h.replyEntry(chat.Message{Role: chat.Assistant, Text: "It was 7."}, seen)))
	c.said = append(c.said, seen, chat.Message{Role: chat.User, Text: "Thanks."})
	c.work(1)
	lab.Equal(t, "entries on the branch", len(c.path), branch.Leaf+1)
}

func TestAReminderThatTurnsOutToLastIsStored(t *testing.T) {
	p, _ := newProxy(t)
	c := newClient(t, p, "a", habitGroups[3]["reminder"]).work(4)
	c.habits = nil
	for range 4 {
		c.said[len(c.said)-1].Text += "\n\n<reminder>" + c.words("Lasting") + "</reminder>"
		c.work(1).check()
	}
	lab.Equal(t, "ephemeral text", c.history.ephemeral, "")
}

// BenchmarkAlign finds a history of so many tokens, whose messages have been seen before, among 10,000 runs that
// share its system prompt and first steps. It leaves out reading the request's body, and storing.
func BenchmarkAlign(b *testing.B) {
	const runs, tokensPerStep = 10_000, 200
	p, _ := newProxy(b)
	for run := range runs {
		c := newClient(b, p, "other")
		c.scripted = true
		c.said[1].Text = fmt.Sprint("Task ", run)
		c.work(2)
	}
	all := []habit{habitGroups[0]["prunes"], habitGroups[2]["clock"], habitGroups[3]["reminder"], habitGroups[4]["note"]}
	for _, tokens := range []int{100_000, 1_000_000} {
		for name, habits := range map[string][]habit{"plain": nil, "slides": {sliding(1)}, "four habits": all} {
			c := newClient(b, p, fmt.Sprint(len(habits), tokens)).choosing(window.KeepDropped)
			c.said[1].Text = c.name
			for c.requests < tokens/tokensPerStep {
				c.requests++
				call := chat.Call{ID: c.words("call"), Name: "read_file", Arguments: `{"path":"main.go"}`}
				c.said = append(c.said, chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}},
					chat.Message{Role: chat.Tool, CallID: call.ID, Text: c.result("Result")})
			}
			c.work(1).habits = habits
			request := c.work(6).request().request
			b.Run(fmt.Sprint(name, "/", tokens), func(b *testing.B) {
				for b.Loop() {
					a := lab.Must(p.find(b.Context(), lab.Must(p.history(request))(b)))(b)
					lab.Equal(b, "fresh messages", len(a.Outcome().Fresh), 1)
					lab.Equal(b, "the conversation", a.Branch.Conversation, c.conversation)
				}
			})
		}
	}
}
