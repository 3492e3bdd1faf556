package agent

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/reading"
	"precis/internal/compact/window"
	"precis/internal/live"
)

// ReadWhole has the reply numbered seq written again, on a new branch, from all of the texts of which it got a part.
// A seq of 0 means the last.
func (a *Agent) ReadWhole(ctx context.Context, c *live.Conversation, seq int) error {
	view, err := a.View(ctx, c)
	if err != nil {
		return err
	}
	return a.whenIdle(c, func() (pending, error) {
		path := c.Path()
		whole, parent := wholeReading(path, seq)
		if whole == nil {
			return pending{}, chat.Errorf(chat.CodeNotFound, "This branch has no such reply that rests on a part of a text.")
		}
		if err := reading.CheckCost(view, whole); err != nil {
			return pending{}, err
		}
		return pending{answer: true}, fork(ctx, c, parent, chat.Entry{Kind: chat.KindReading, Reading: whole})
	})
}

// wholeReading returns the reading that would give a reply all of its texts, or nil, and the message that it follows.
func wholeReading(path []chat.Entry, seq int) (whole *chat.Reading, parent int) {
	reply := chat.LastMessage(path)
	if seq != 0 {
		reply = chat.Find(path, seq)
	}
	if reply == nil || !reply.IsReply() {
		return nil, 0
	}
	before := path[:slices.IndexFunc(path, func(e chat.Entry) bool { return e.Seq == reply.Seq })]
	covered := window.EditsOf(path, false).Coverage(before)
	if !slices.ContainsFunc(covered, func(c window.Covered) bool { return !c.IsWhole() }) {
		return nil, 0
	}
	whole = &chat.Reading{Need: chat.NeedSearch}
	for _, text := range covered {
		whole.Documents = append(whole.Documents, text.Seq)
	}
	if earlier := chat.ProgressOf(before).Reading; earlier != nil {
		whole.Question = earlier.Question
	}
	return whole, chat.LastMessage(before).Seq
}

// readingBrokeOff reports whether a server or an engine went away in the middle of a reading.
func readingBrokeOff(path []chat.Entry) bool {
	progress := chat.ProgressOf(path)
	return progress.AwaitsParts() && chat.Unfinished(path) && progress.Pause == 0
}

// endPause records that a reading which the user had stopped goes on, so that it also does after a restart.
func endPause(ctx context.Context, c *live.Conversation) error {
	pause := chat.ProgressOf(c.Path()).Pause
	if pause == 0 {
		return nil
	}
	return c.Append(ctx, chat.Entry{Kind: chat.KindUndo, Target: pause})
}

// partsToRedo reports whether to regenerate the last reply of path is to read its parts again: they are that reply
// itself, in full, or one of them has failed.
func partsToRedo(path []chat.Entry) bool {
	progress := chat.ProgressOf(path)
	failed := slices.ContainsFunc(progress.Parts, chat.Part.Failed)
	last := chat.LastMessage(path)
	isComplete := last != nil && last.IsReply() && last.Message.Ending == ""
	return isComplete && (failed || progress.AwaitsParts())
}
