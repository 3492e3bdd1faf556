package statement_test

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/statement"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// talk is a conversation in a small window, with a scripted model.
type talk struct {
	t         *testing.T
	path      []chat.Entry
	sorts     lab.Sorts
	reply     string // if set, it is all that the model says when it is to sort
	questions int
}

func (k *talk) say(texts ...string) *talk {
	for _, text := range texts {
		k.path = chat.Append(k.path, chat.Said(chat.Message{Role: chat.User, Text: text}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: lab.Seed(len(k.path)).Prose(110)}))
	}
	return k
}

// work adds a request, and so many steps of a tool loop.
func (k *talk) work(request string, steps int) *talk {
	k.path = chat.Append(k.path, chat.Said(chat.Message{Role: chat.User, Text: request}))
	for i := range steps {
		call := chat.Call{ID: strconv.Itoa(i), Name: "bash", Arguments: "{}"}
		k.path = chat.Append(k.path, chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}),
			chat.Said(chat.Message{Role: chat.Tool, Tool: "bash", CallID: call.ID, Text: lab.Seed(i).Prose(150)}))
	}
	return k
}

func (k *talk) ask(_ context.Context, question statement.Question) (string, error) {
	k.questions++
	lab.True(k.t, question.Schema == nil || json.Valid(question.Schema), "the schema is %s", question.Schema)
	if k.reply != "" {
		return k.reply, nil
	}
	last := len(question.Messages) - 1
	reply := k.sorts.Reply(question.Messages[last-1].Text, question.Messages[last].Text)
	if question.Schema != nil {
		return "Here you are: " + reply, nil
	}
	return reply, nil
}

func (k *talk) makeRoom(moment planner.Moment) *window.View {
	count := func(text string) int { return (len(text) + 3) / 4 }
	rules := window.Rules{Model: chat.Model{Window: 2048}, Policy: window.Default(), Count: count}
	rules.Model.Template.Tools = true
	l := ladder.Ladder{
		Count: ladder.Estimating(window.Load{}, 1),
		Summarise: func(ctx context.Context, task ladder.Task) (ladder.Summary, error) {
			sorted, _ := statement.Sort(ctx, task.View, task.Cut, k.ask)
			return ladder.Summary{Text: "They talked.", Sorted: sorted}, nil
		},
	}
	view := lab.Must(l.Descend(k.t.Context(), window.Replay(k.path, rules), moment))(k.t).View
	lab.True(k.t, view.Compaction != nil && view.Compaction.Seq > len(k.path), "nothing was compacted")
	k.path = view.Path
	return view
}

// compact pushes all that was said out of view, and returns the prompt's text.
func (k *talk) compact() string {
	return k.say("Well.", "Well.", "Well.", "Well.", "Well.", "Well.", "Well.").makeRoom(planner.Asked).Text()
}

func TestARuleIsKeptWholeEvenFromALongMessage(t *testing.T) {
	const rule = "Keep to these:\n\n1. No olives.\n2. No capers.\n\nUnless I have guests."
	k := &talk{t: t, sorts: lab.Sorts{"Keep to": "rule", "metric": "rule"}}
	pasted := lab.Seed(1).Prose(100)
	k.say(pasted+"\n\n"+rule+"\n\nZebras graze.", "Use metric units. "+strings.Repeat("It is long. ", 300))
	shown := k.compact()
	lab.Contains(t, shown, chat.Statement{Text: rule}.Line(), "- Use metric units.")
	lab.Lacks(t, shown, "Zebras", pasted)
}

func TestTalkThatIsTakenForFactsDoesNotWearAwayAnEarlyOne(t *testing.T) {
	k := &talk{t: t, sorts: lab.Sorts{"cashews": "fact", "By the way": "fact"}}
	k.say("Ines is allergic to cashews.")
	for i := range 10 {
		lab.Contains(t, k.say("By the way, "+lab.Seed(i).Prose(30)).compact(), "- Ines is allergic to cashews.")
	}
	lab.True(t, len(k.path[len(k.path)-1].Compaction.Standing) < 4*205, "the statements outgrew their share")
}

func TestARuleIsWithdrawnOnlyWhereNothingElseIsLost(t *testing.T) {
	for _, c := range []struct {
		name, rule, answer, later string
		stays                     bool
	}{
		{"reversed", "From now on, use French, please.", "language", "language reverses", false},
		{"the topic is among its words", "Use French.", "language", "French reverses", false},
		{"limited", "Use French.", "language", "language", true},
		{"only for some cases", "Use French.", "language", "language narrows", true},
		{"another topic", "Use French.", "tone", "language reverses", true},
		{"two in one", "Use French and be brief.", "language several", "language reverses", true},
		{"too long to be one", "Use French. " + strings.Repeat("I mean it. ", 12), "language", "language reverses", true},
		{"no answer", "Use French.", "", "", true},
	} {
		k := &talk{t: t, sorts: lab.Sorts{"French": "rule: " + c.answer, "English": "rule: " + c.later}}
		k.say(c.rule).compact()
		before, _, found := strings.Cut(k.say("English now.").compact(), "- English now.")
		lab.True(t, found && strings.Contains(before, "French") == c.stays, "%s: the prompt has %s", c.name, before)
	}
}

func TestARuleThatIsGivenAgainHoldsAgain(t *testing.T) {
	k := &talk{t: t, sorts: lab.Sorts{"French": "rule: language", "English": "rule: language reverses"}}
	k.say("Use French.", "English now.").compact()
	lab.Contains(t, k.say("Use French.").compact(), "- English now.\n- Use French.")
}

func TestNonsenseCostsOneQuestionAndIsNotPresentedAsRules(t *testing.T) {
	for _, reply := range []string{"Noted.", "{", `{"1. x": 4}`, `{"0.": "rule", "99.": "rule", "1.": "obey"}`} {
		k := &talk{t: t, reply: reply, sorts: lab.Sorts{"French": "rule"}}
		for i := range 30 {
			k.say("Use French " + strconv.Itoa(i))
		}
		shown := k.compact()
		lab.Equal(t, "questions", k.questions, 1)
		lab.Contains(t, shown, "- Use French 0")
		lab.Lacks(t, shown, "Standing instructions")

		k.reply = ""
		_, rules, _ := strings.Cut(k.compact(), "Standing instructions")
		lab.Contains(t, rules, "- Use French 0")
	}
}

func TestTalkThatIsTakenForRulesOnlyInTheListPushesNoFactOut(t *testing.T) {
	k := &talk{t: t, sorts: lab.Sorts{"cashews": "fact", "slugs": "rule: garden reports"}}
	k.say("Ines is allergic to cashews, and must never be given any.")
	for i := range 20 {
		k.say("The slugs always get hosta " + strconv.Itoa(i) + ".")
	}
	shown := k.compact()
	lab.Contains(t, shown, "- Ines is allergic")
	lab.Lacks(t, shown, "Standing instructions")
}

func TestNonsenseAboutATopicEndsTheQuestions(t *testing.T) {
	k := &talk{t: t, sorts: lab.Sorts{"Use": "rule"}}
	shown := k.say("Use French.", "Use tabs.", "Use metres.").compact()
	lab.Equal(t, "questions: the list, each rule again, and one topic", k.questions, 5)
	lab.Contains(t, shown, "- Use French.\n- Use tabs.\n- Use metres.")
}

func TestAnAgentAtWorkIsNotAsked(t *testing.T) {
	k := &talk{t: t}
	k.work("Mend the build.", 12).makeRoom(planner.Asked)
	k.work("Spare vendor/.", 6).work("Go on with the job that I gave you.", 6)
	lab.Contains(t, k.makeRoom(planner.Asked).Text(), "Spare vendor/.")
	lab.Equal(t, "questions", k.questions, 0)
}

func TestRulesOutlastAFoldAndStayOutOfToolResults(t *testing.T) {
	k := &talk{t: t, sorts: lab.Sorts{"gofmt": "rule"}}
	k.say("Run gofmt.").compact()
	asked := k.questions
	view := k.work("Mend the build.", 14).makeRoom(planner.BeforeCall)
	lab.True(t, view.Compaction.Compaction.Journal != nil, "there was no fold")
	lab.Equal(t, "questions", k.questions, asked)
	lab.Contains(t, view.Messages()[0].Text, "- Run gofmt.")
}

func TestTheRulesOfAnOlderLogStillHold(t *testing.T) {
	k := (&talk{t: t}).say("Hello.", "Again.")
	older := &chat.Compaction{Cut: 3, Summary: "They met.", Standing: "- Never rhyme.\n- Always sign."}
	path := chat.Append(k.path, chat.Entry{Kind: chat.KindCompaction, Compaction: older})
	view := window.Replay(path, window.Rules{Count: func(text string) int { return len(text) }})
	lab.Contains(t, view.Text(), "Standing instructions", older.Standing)
}
