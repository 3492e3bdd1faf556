package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/ledger"
	"precis/internal/compact/planner"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
)

// The kinds of revision, by the names of their frames.
const (
	Pin         = "pin"         // the message Seq, or the note Text
	Rule        = "rule"        // the rule ID, if any, is replaced by Text, if any
	Restore     = "restore"     // the masked message Seq
	Undo        = "undo"        // the compaction, mask, pin, rule, restore or recall Seq
	EditSummary = "summary"     // the current summary becomes Text
	Resummarise = "resummarise" // it is written again from the originals, with the focus Text
)

// Revision is a change that the user makes to the view.
type Revision struct {
	Kind string
	Seq  int
	ID   string
	Text string
}

// Cost is what a revision does to the next request.
type Cost struct {
	Before  int     `json:"before"`
	After   int     `json:"after"`
	Reread  int     `json:"reread"`
	Seconds float64 `json:"seconds"`
	Text    string  `json:"text"`
}

func badRequest(format string, args ...any) error {
	return chat.Errorf(chat.CodeBadRequest, format, args...)
}

// Consider returns the entry that makes a revision, and its cost. It changes nothing,
// and fails if the result cannot fit.
func (b *Builder) Consider(ctx context.Context, job Job, revision Revision) (chat.Entry, Cost, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return chat.Entry{}, Cost{}, err
	}
	entry, err := revision.entry(view)
	if err != nil {
		return entry, Cost{}, err
	}
	before, err := b.measure(ctx, job, view)
	if err != nil {
		return entry, Cost{}, err
	}
	after, err := b.measure(ctx, job, view.With(entry))
	if err != nil {
		return entry, Cost{}, err
	}
	entry.SetSizes(before.Load.Used, after.Load.Used)
	return entry, revision.cost(before, after), checkFit(before, after)
}

func (r Revision) entry(view *window.View) (chat.Entry, error) {
	target := chat.Find(view.Path, r.Seq)
	needsTarget := r.Seq != 0 || r.Kind == Undo || r.Kind == Restore
	if needsTarget && target == nil {
		return chat.Entry{}, chat.Errorf(chat.CodeNotFound,
			"This branch has no entry #%d. Give the seq of one of its entries.", r.Seq)
	}
	r.Text = strings.TrimSpace(strings.ReplaceAll(r.Text, "\r\n", "\n"))
	switch r.Kind {
	case Pin:
		return pinEntry(view, r.Seq, r.Text)
	case Rule:
		return ruleEntry(view, r.ID, r.Text)
	case Restore:
		return restoreEntry(view, r.Seq)
	case Undo:
		return undoEntry(view, target)
	}
	return r.summaryEntry(view)
}

func restoreEntry(view *window.View, seq int) (chat.Entry, error) {
	item := view.Item(seq)
	if item == nil || item.Masked == nil {
		return chat.Entry{}, badRequest(
			"That message is not one that was left out. If it was compacted, pin it or undo the summary.")
	}
	return chat.Entry{Kind: chat.KindRestore, Target: seq}, nil
}

// maxFocusBytes allows a sentence or two, which always fit beside a piece of the history.
const maxFocusBytes = 500

func (r Revision) summaryEntry(view *window.View) (chat.Entry, error) {
	switch {
	case view.Compaction == nil, r.Seq != 0 && r.Seq != view.Compaction.Seq:
		return chat.Entry{}, badRequest("Only the summary in force can be changed: a later one has absorbed every other.")
	case r.Kind == EditSummary && r.Text == "":
		return chat.Entry{}, badRequest("The summary is empty. Write one, or undo it.")
	case r.Kind == Resummarise && len(r.Text) > maxFocusBytes:
		return chat.Entry{}, badRequest("The focus has %d bytes. Keep it within %d.", len(r.Text), maxFocusBytes)
	}
	c := *view.Compaction.Compaction
	c.Replaces = view.Compaction.Seq
	if c.Journal != nil { // it becomes a summary, which cannot be trusted to hold the request
		c.Request = cmp.Or(c.Journal.Request, c.Request)
		c.Journal = nil
		c.Trailing = false
	}
	c.Ledger = ledger.Repair(c.Ledger, view.Path)
	c.Digest = ""
	c.Usage = nil
	c.Edited = r.Kind == EditSummary
	if c.Edited {
		c.Summary = r.Text
	}
	return chat.Entry{Kind: chat.KindCompaction, Compaction: &c}, nil
}

func pinEntry(view *window.View, seq int, note string) (chat.Entry, error) {
	target := chat.Find(view.Path, seq)
	hasText := target != nil && target.Kind == chat.KindMessage && target.Message.Text != ""
	if note == "" && !hasText {
		return chat.Entry{}, badRequest("Give the seq of a message with text, or the text of a note, to pin.")
	}
	undone := chat.Undone(view.Path)
	same := func(e chat.Entry) bool {
		return e.Kind == chat.KindPin && !undone[e.Seq] && e.Target == seq && e.Note == note
	}
	if slices.ContainsFunc(view.Path, same) {
		return chat.Entry{}, badRequest("That is pinned already.")
	}
	return chat.Entry{Kind: chat.KindPin, Target: seq, Note: note}, nil
}

var undoable = []chat.Kind{
	chat.KindCompaction, chat.KindMask, chat.KindPin, chat.KindRule, chat.KindRestore, chat.KindRecall,
}

func undoEntry(view *window.View, target *chat.Entry) (chat.Entry, error) {
	switch {
	case chat.Undone(view.Path)[target.Seq]:
		return chat.Entry{}, badRequest("That has been undone already.")
	case target.Compaction != nil && target.Seq != view.Compaction.Seq:
		return chat.Entry{}, badRequest("A later summary has absorbed that one. Undo it first.")
	case laterChange(view.Path, target) != 0:
		return chat.Entry{}, badRequest("That rule has been changed since. Undo the change first.")
	case !slices.Contains(undoable, target.Kind):
		return chat.Entry{}, badRequest(
			"Only a compaction, mask, pin, rule, restore or recall can be undone, and #%d is a %s.", target.Seq, target.Kind)
	}
	return chat.Entry{Kind: chat.KindUndo, Target: target.Seq}, nil
}

// checkFit returns an error if a revision makes the pins, or the prompt, too large.
func checkFit(before, after Prompt) error {
	view := after.View
	fixed := after.Load.Fixed()
	pinned := view.Pinned()
	switch {
	case pinned > before.View.Pinned() && pinned.Unscaled() > view.PinBudget(fixed):
		return chat.Errorf(chat.CodeTooLarge, "Pins would take %s tokens with the rules that you added, "+
			"and may take %s of this window of %s. Nothing was changed: remove one, or write less.",
			chat.Number(pinned.Unscaled()), chat.Number(view.PinBudget(fixed)), chat.Number(view.Model.Window))
	case !after.Fits() && after.Load.Used > before.Load.Used:
		return chat.Errorf(chat.CodeTooLarge, "That would make the prompt %s tokens, and the window of %s allows %s. "+
			"Nothing was changed: pin just what you need instead.",
			chat.Number(after.Load.Used), chat.Number(view.Model.Window), chat.Number(view.Limit(fixed)))
	}
	return nil
}

func (r Revision) cost(before, after Prompt) Cost {
	cost := Cost{Before: before.Load.Used, After: after.Load.Used}
	view := before.View
	var work planner.Plan
	if r.Kind == Resummarise {
		originals := min(view.Originals().Size().Unscaled(), summary.MaxWindows*view.Model.Window)
		work.Reread = originals + view.Size().Unscaled()
		work.Written = view.Count(view.Summary())
		cost.Text = "The model writes the summary again from the originals."
	} else {
		work.Reread = after.View.Reread(view.Sections()).Unscaled()
		cost.Text = fmt.Sprintf("The prompt goes from %s to %s tokens.", chat.Number(cost.Before), chat.Number(cost.After))
	}
	cost.Reread = work.Reread
	cost.Seconds = work.Seconds(view.Model.Speed)
	cost.Text += " The engine reads " + chat.Plural(cost.Reread, "token") + ladder.Wait(cost.Seconds) + "."
	return cost
}

// rewriteDivisor limits a rewritten summary to a sixth of the window, about what a plan gives one.
const rewriteDivisor = 6

// Resummarise has the current summary written again from the original messages. If that fails, the summary stays.
func (b *Builder) Resummarise(ctx context.Context, job Job, focus string) error {
	view, err := b.allowedView(ctx, job)
	if err != nil {
		return err
	}
	current, err := Revision{Kind: Resummarise}.summaryEntry(view)
	if err != nil {
		return err
	}
	tokens := min(view.Policy.SummaryTokens, view.Model.Window/rewriteDivisor)
	task := ladder.Task{View: view.Originals(), Cut: planner.Cut{Seq: current.Compaction.Cut, SummaryTokens: tokens}}
	written, err := b.summarise(ctx, job, task, &rewrite{focus: focus})
	if err != nil {
		return err
	}
	if written.Failure != "" {
		return chat.Errorf(chat.CodeEngine, "The summary stays as it was, because %s. Try again, or edit it.",
			written.Failure)
	}
	entry, _, err := b.Consider(ctx, job, Revision{Kind: EditSummary, Text: written.Text})
	if err != nil {
		return err
	}
	entry.Compaction.Edited = false
	entry.Compaction.Usage = written.Usage
	return job.Log.Append(ctx, entry)
}
