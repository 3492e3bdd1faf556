package align_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/server/proxy/align"
)

// These tests show what each number in tuning.go is for.

// client holds a conversation, whose branch is kept in memory.
type client struct {
	said   history
	branch align.Branch
}

// ask adds a question, sends the history as change leaves it, and stores the outcome and a reply.
func (c *client) ask(system string, change func(history) history) *align.Alignment {
	n := len(c.said) / 2
	c.said = append(c.said, chat.Message{Role: chat.User, Text: fmt.Sprint("Question ", n)})
	request := resent(change(slices.Clone(c.said)))
	request.System = system
	a := align.Align(request, c.branch)
	outcome := a.Outcome()

	entries := append(slices.Clip(outcome.Kept), chat.Entry{Kind: chat.KindSetup, Setup: &chat.Setup{System: a.System()}})
	for _, fresh := range outcome.Fresh {
		entries = append(entries, chat.Said(fresh.Message))
	}
	reply := chat.Message{Role: chat.Assistant, Text: fmt.Sprint("Answer ", n), Generated: true}
	entries = append(entries, chat.Entry{Kind: chat.KindMessage, Message: &reply, Patterns: outcome.Patterns})
	c.said = append(c.said, reply)
	c.branch.Path = chat.Extend(nil, entries...)
	c.branch.Outlines = make([]align.Outline, len(entries))
	for i, e := range entries {
		if e.Message != nil {
			c.branch.Outlines[i] = align.OutlineOf(*e.Message)
		}
	}
	return a
}

// patterns returns the JSON that was last stored.
func (c *client) patterns() (last string) {
	for _, e := range c.branch.Path {
		if e.Patterns != nil {
			last = string(e.Patterns)
		}
	}
	return last
}

func unchanged(m history) history { return m }

func reminding(text string) func(history) history {
	return func(m history) history {
		m[len(m)-1].Text += "\n" + text
		return m
	}
}

// word returns one that is different for each n up to 25, from its first letter on.
func word(n int) string { return fmt.Sprintf("%cish", 'a'+n) }

func TestWhenALineOfTheSystemPromptBecomesEphemeralText(t *testing.T) {
	const never, rules = -1, "You mend code.\nRead a file before you change it.\n"
	counters := func(lines int) func(int) string {
		return func(n int) string { return rules + strings.Repeat(fmt.Sprintln("Steps:", n), lines) }
	}
	paragraph := func(sentences int) func(int) string {
		return func(n int) string {
			return strings.Repeat("Be brief. ", sentences) + fmt.Sprintf("It is 10:%02d. Be kind.", n)
		}
	}
	for name, c := range map[string]struct {
		system    func(request int) string
		request   int // the first with ephemeral text
		ephemeral string
	}{
		"a clock":          {func(n int) string { return rules + fmt.Sprintf("Time: 10:%02d", n) }, 1, "Time: 10:01"},
		"a counter":        {counters(1), 2, "Steps: 2"},
		"words":            {func(n int) string { return rules + "Mood: " + word(n) }, 3, "Mood: dish"},
		"words, often":     {func(n int) string { return rules + "Mood: " + word(n/3) }, 9, "Mood: dish"},
		"words, seldom":    {func(n int) string { return rules + "Mood: " + word(n/6) }, never, ""},
		"most of the text": {func(n int) string { return "Mood: " + word(n) }, never, ""},
		"another bullet":   {func(n int) string { return rules + "- " + word(n) }, never, ""},
		"a dozen lines":    {counters(12), 2, strings.Repeat("Steps: 2\n", 12)},
		"twenty lines":     {counters(20), never, ""},
		"a short line":     {paragraph(30), 1, paragraph(30)(1)},
		"a long paragraph": {paragraph(50), 1, "It is 10:01."},
	} {
		var client client
		first, ephemeral := never, ""
		for n := 0; n < 25 && first == never; n++ {
			if ephemeral = client.ask(c.system(n), unchanged).Ephemeral(); ephemeral != "" {
				first = n
			}
		}
		lab.Equal(t, name, first, c.request)
		lab.Equal(t, name, ephemeral, strings.TrimSpace(c.ephemeral))
	}
}

func TestEphemeralTextHasALimit(t *testing.T) {
	note := func(bytes int) string { return "<note>" + strings.Repeat("a", bytes) }
	noting := func(notes int) func(history) history {
		return func(m history) history {
			return append(m, slices.Repeat(history{{Role: chat.System, Text: note(6000)}}, notes)...)
		}
	}
	for name, c := range map[string]struct {
		change func(history) history
		passes bool
	}{
		"a reminder of 6 kB":  {reminding(note(6000)), true},
		"a reminder of 10 kB": {reminding(note(10_000)), false},
		"two notes of 6 kB":   {noting(2), true},
		"three notes of 6 kB": {noting(3), false},
	} {
		var client client
		client.ask(system, c.change)
		lab.Equal(t, name, client.ask(system, c.change).Ephemeral() != "", c.passes)
	}
}

// A running conversation goes on with the patterns that an earlier release stored.
func TestPatternsAreStoredByTheirOpenings(t *testing.T) {
	for text, want := range map[string]string{
		"<system-reminder>Keep 12 lists.":                 "<system-reminder>",
		"Step 1234 of 5678: go on.":                       "Step # of #:",
		"Remember to keep your list of things to do: now": "Remember to keep",
	} {
		var client client
		client.ask(system, reminding(text))
		lab.Equal(t, "the ephemeral text", client.ask(system, reminding(text)).Ephemeral(), text)
		lab.Equal(t, text, gjson.Get(client.patterns(), "riders.0.opens").Str, want)
	}
}

func TestOnlyTheNewestPatternsAreKept(t *testing.T) {
	var client client
	for n := range 13 {
		client.ask(system, reminding("<"+word(n)+">"))
	}
	lab.Equal(t, "reminders", gjson.Get(client.patterns(), "riders.#").Int(), 8)
	lab.Equal(t, "the newest", gjson.Get(client.patterns(), "riders.7.opens").Str, "<"+word(11)+">")
}

func TestWhatIsAStubForAClientThatLacksRoom(t *testing.T) {
	const removed = "This output was removed."
	long := lab.Seed(1).Prose(200)
	for name, c := range map[string]struct {
		earlier, was, now string // the first result as it is stored; the second, and what the request has of it
		isStub            bool
	}{
		"a sentence in brackets":     {long, long, "[" + strings.Repeat("gone ", 30) + "]", true},
		"a paragraph in brackets":    {long, long, "[" + strings.Repeat("gone ", 60) + "]", false},
		"plain words, once":          {long, long, removed, false},
		"plain words, again":         {removed, long, removed, true},
		"a common answer, again":     {"No matches.", long, "No matches.", false},
		"again, for a short result":  {removed, "Two files.", removed, false},
		"its start, and a mark":      {long, long, long[:20] + "… and so on", true},
		"a few letters, and a mark":  {long, long, long[:10] + "… and so on", false},
		"nearly all, and a mark too": {long, long, long[:len(long)-40] + "… and so on", false},
	} {
		m := run("Mend the build.", 4)
		m[2].Text, m[4].Text = c.earlier, c.was
		branch := stored(m[:8])
		branch.KeepsDropped = true
		m[4].Text = c.now
		lab.Equal(t, name, align.Align(resent(m), branch).HasOmissions(), c.isStub)
	}
}

func TestOnlyAGapNearTheStartIsTakenForMakingRoom(t *testing.T) {
	for _, c := range []struct {
		front, back int // messages that the client keeps
		isOmission  bool
	}{{10, 9, true}, {14, 9, false}, {10, 5, false}} {
		client := client{branch: align.Branch{KeepsDropped: true}}
		for range 16 {
			client.ask(system, unchanged)
		}
		slide := func(m history) history { return slices.Delete(m, c.front, len(m)-c.back) }
		lab.Equal(t, "the first time", client.ask(system, slide).HasOmissions(), false)
		lab.Equal(t, fmt.Sprint(c), client.ask(system, slide).HasOmissions(), c.isOmission)
	}
}

func TestALongHistoryIsKnownThoughNoReplyWasGenerated(t *testing.T) {
	for steps, known := range map[int]bool{7: false, 12: true} {
		m := run("Mend the build.", steps)
		branch := stored(m)
		for _, e := range branch.Path[1:] {
			e.Message.Generated = false
		}
		m[len(m)-1].Text = "Another result."
		chosen := align.Choose([]*align.Alignment{align.Align(resent(m), branch)})
		lab.Equal(t, fmt.Sprint(steps, " steps"), chosen != nil, known)
	}
}

// Allocations stand in for time, which a busy machine would not measure well.
func TestTheWorkGrowsNoFasterThanTheHistory(t *testing.T) {
	turns := func(count int, question func(int) string) (m history) {
		for n := range count {
			m = append(m, chat.Message{Role: chat.User, Text: question(n)}, chat.Message{Role: chat.Assistant, Text: "OK"})
		}
		return m
	}
	for name, histories := range map[string]func(n int) (was, now history){
		"all its messages rewritten": func(n int) (was, now history) {
			for i := range n {
				was = append(was, chat.Message{Role: chat.User, Text: fmt.Sprint("Old ", i)})
				now = append(now, chat.Message{Role: chat.User, Text: fmt.Sprint("New ", i)})
			}
			reply := chat.Message{Role: chat.Assistant, Text: "OK"}
			return append(was, reply), append(now, reply)
		},
		"one turn over and over": func(n int) (was, now history) {
			now = turns(n, func(int) string { return "Go on." })
			return append(history{{Role: chat.User, Text: "Begin."}}, now...), now
		},
	} {
		work := func(n int) float64 {
			was, now := histories(n)
			request, branch := resent(now), stored(was)
			branch.KeepsDropped = true
			reads := 0
			request.Read = func(i int) chat.Message {
				reads++
				return now[i]
			}
			return testing.AllocsPerRun(1, func() { align.Align(request, branch) }) + float64(reads)
		}
		lab.Below(t, name, work(400), 4*work(100))
	}
}
