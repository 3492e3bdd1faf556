package summary_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
)

const size = 4096

// writer has the task that the ladder sets for a chat of so many turns, each of about 250 tokens.
func writer(t *testing.T, turns int) *summary.Writer {
	r := lab.Seed(1)
	var path []chat.Entry
	for range turns {
		path = chat.Append(path,
			chat.Said(chat.Message{Role: chat.User, Text: r.Prose(40)}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: r.Prose(160)}))
	}
	count := token.Remember(func(text string) int { return (len(text) + 3) / 4 })
	rules := window.Rules{Model: chat.Model{Window: size}, Policy: window.Default(), Count: count}
	rules.Policy.Standing = 0 // so that only the summary is asked for
	w := &summary.Writer{Model: rules.Model}
	l := ladder.Ladder{
		Count: ladder.Estimating(window.Load{}, 1),
		Summarise: func(ctx context.Context, task ladder.Task) (ladder.Summary, error) {
			w.Task = task
			return ladder.LikelySummary(ctx, task)
		},
	}
	lab.Must(l.Descend(t.Context(), window.Replay(path, rules), planner.Asked))(t)
	return w
}

func TestARequestExtendsTheCachedPrompt(t *testing.T) {
	w := writer(t, 10)
	w.Cached = true
	w.Focus = "the tides"
	var asked []chat.Message
	w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
		asked = request.Messages
		return chat.Message{Text: "<think>Let me see.</think> They talked."}, nil
	}
	lab.Equal(t, "the summary", lab.Must(w.Write(t.Context()))(t).Text, "They talked.")

	last := len(asked) - 1
	lab.Above(t, "messages before the instruction", last, 10)
	for i, m := range asked[:last] {
		lab.Equal(t, "a message", m.Text, w.View.Path[i].Message.Text)
	}
	lab.Contains(t, asked[last].Text, "the tides", "250 words")
}

func TestAnUnusableAnswerIsAskedForOnceMoreAndThenNamed(t *testing.T) {
	for reason, reply := range map[string]chat.Message{
		"called a tool":    {Text: `<tool_call>{"name": "bash"}`},
		"past its limit":   {Text: "They", Ending: chat.Cut},
		"but no summary":   {Reasoning: "Let me see."},
		"an empty summary": {Text: " \n"},
	} {
		w := writer(t, 10)
		w.Cached = true
		var instructions []string
		w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
			instructions = append(instructions, request.Messages[len(request.Messages)-1].Text)
			return reply, nil
		}
		lab.Contains(t, lab.Must(w.Write(t.Context()))(t).Failure, reason)
		lab.Equal(t, "requests", len(instructions), 2)
		lab.Contains(t, instructions[1], "125 words")
	}
}

func TestAHistoryOfSeveralWindowsIsReadInPieces(t *testing.T) {
	w := writer(t, 60)
	var read strings.Builder
	pieces := 0
	w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
		text := request.Messages[0].Text
		lab.AtMost(t, "a request with its summary", w.View.Count(text)+w.Cut.SummaryTokens, size)
		lab.Equal(t, "it has the summary so far", strings.Contains(text, "They talked."), pieces > 0)
		lab.Contains(t, text, "[Next part of the conversation]\nUser: ")
		read.WriteString(text)
		pieces++
		return chat.Message{Text: "They talked."}, nil
	}
	lab.Equal(t, "the summary", lab.Must(w.Write(t.Context()))(t).Text, "They talked.")
	lab.Above(t, "pieces", pieces, 3)
	for _, item := range w.Cut.Taken(w.View) {
		lab.Contains(t, read.String(), chat.Head(w.View.Shown(&item).Text, 10))
	}
}

func TestAnEnginesErrorEndsTheTaskOnlyIfItIsToldToGiveUp(t *testing.T) {
	gone := errors.New("the engine is gone")
	w := writer(t, 10)
	w.Ask = func(context.Context, summary.Request) (chat.Message, error) { return chat.Message{}, gone }
	lab.Contains(t, lab.Must(w.Write(t.Context()))(t).Failure, "failed twice", "is gone")

	w.GiveUp = gone
	_, err := w.Write(t.Context())
	lab.Fails(t, err, "is gone")
}

func TestTheModelIsNotAskedToSummariseAStoredPieceOfANumber(t *testing.T) {
	w := writer(t, 10)
	w.View.Path[0].Message.Text = "The rent in flat_b is $1,250.50, and order 4471 is late."
	stored := "Files touched: a.txt\nNames and figures: 250.50 flat_b 4471"
	w.View = w.View.With(
		chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: 3, Summary: "Rent.", Ledger: stored}})
	w.Cached = true
	asked := ""
	w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
		asked = request.Messages[0].Text
		return chat.Message{Text: "They talked."}, nil
	}
	log := w.View.Path
	lab.Must(w.Write(t.Context()))(t)
	lab.Contains(t, asked, "a.txt", "flat_b", "4471")
	lab.Lacks(t, asked, "250.50")
	lab.Equal(t, "the log's own ledger", log[len(log)-1].Compaction.Ledger, stored)
}

func TestASummaryIsTrimmedAndNotThrownAway(t *testing.T) {
	const good = "The rent is $1,250.50. Her daughter cannot eat cashews."
	for name, answer := range map[string]func(piece string) chat.Message{
		"cut off": func(string) chat.Message { return chat.Message{Text: good + " The deposit is $12,5", Ending: chat.Cut} },
		"in a loop": func(string) chat.Message {
			return chat.Message{Text: strings.Repeat(good+" ", 300), Ending: chat.Cut}
		},
		"copying": func(piece string) chat.Message {
			_, said, _ := strings.Cut(piece, "User: ")
			return chat.Message{Text: good + "\nUser: " + chat.Head(said, 600)}
		},
	} {
		w := writer(t, 6)
		w.View.Path[0].Message.Text += " " + good
		requests := 0
		w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
			requests++
			return answer(request.Messages[0].Text), nil
		}
		lab.Equal(t, name, lab.Must(w.Write(t.Context()))(t).Text, good)
		lab.Equal(t, name+": requests", requests, 1)
	}
}

func TestASummaryMayHaveLabelsAndShortRepeatsOfItsOwn(t *testing.T) {
	const text = "User: wants the build mended.\nRan a. It passed. Ran b. It passed. Ran c. It passed."
	w := writer(t, 10)
	w.Ask = func(context.Context, summary.Request) (chat.Message, error) { return chat.Message{Text: text}, nil }
	lab.Equal(t, "the summary", lab.Must(w.Write(t.Context()))(t).Text, text)
}

func TestASentenceWithAFigureThatNobodyGaveIsDropped(t *testing.T) {
	w := writer(t, 10)
	w.Cached = true
	w.View.Path[0].Message.Text = "The van costs 2,490 euros, and the deposit 1800."
	w.Ask = func(context.Context, summary.Request) (chat.Message, error) {
		return chat.Message{Text: "The van costs 2490. The rent is 1,375. The deposit is 1,800, for 2 rooms."}, nil
	}
	lab.Equal(t, "the summary", lab.Must(w.Write(t.Context()))(t).Text,
		"The van costs 2490. The deposit is 1,800, for 2 rooms.")
}

func TestTheUsersMessagesAreSortedWhereTheCacheHolds(t *testing.T) {
	for rollback, onTop := range map[chat.Rollback]bool{chat.Anywhere: false, chat.ToCheckpoint: true} {
		w := writer(t, 10)
		w.Cached = true
		w.Model.Rollback = rollback
		w.View.Policy.Standing = 10
		w.View.Setup.System = "Be kind."
		var asked []chat.Message
		w.Ask = func(_ context.Context, request summary.Request) (chat.Message, error) {
			if request.Schema == nil {
				return chat.Message{Text: "They talked."}, nil
			}
			asked = request.Messages
			return chat.Message{Text: `{"1. The": "fact"}`}, nil
		}
		kept := lab.Must(w.Write(t.Context()))(t).Sorted.Statements
		fact := chat.Statement{Seq: 1, Text: w.View.Path[0].Message.Text, Sort: chat.Fact}
		lab.Equal(t, "the first statement", kept[0], fact)
		lab.Equal(t, "the system prompt", asked[0].Text, "Be kind.")
		lab.Equal(t, "on top of the history", len(asked) > 20, onTop)
	}
}
