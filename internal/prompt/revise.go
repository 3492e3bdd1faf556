package prompt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// The kinds of revision, by the names of their frames.
const (
	Pin         = "pin"         // the message Seq, or the note Text
	Restore     = "restore"     // the masked message Seq
	Undo        = "undo"        // the compaction, mask, pin, restore or recall Seq
	EditSummary = "summary"     // the summary in force becomes Text
	Resummarise = "resummarise" // it is written again from the originals, with the focus Text
)

// Revision is a change that the user makes to the view.
type Revision struct {
	Kind string
	Seq  int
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

func refuse(format string, args ...any) error {
	return chat.Errorf(chat.CodeBadRequest, format, args...)
}

// Consider returns the entry that makes a revision, and its cost. It changes nothing, and fails if the result cannot fit.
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
	if c := entry.Compaction; c != nil {
		c.Before, c.After = before.Load.Used, after.Load.Used
	}
	return entry, revision.cost(before, after), fitting(before, after)
}

func (r Revision) entry(view *window.View) (chat.Entry, error) {
	target, text := chat.Find(view.Path, r.Seq), strings.TrimSpace(strings.ReplaceAll(r.Text, "\r\n", "\n"))
	switch {
	case target == nil && (r.Seq != 0 || r.Kind == Undo || r.Kind == Restore):
		return chat.Entry{}, chat.Errorf(chat.CodeNotFound, "This branch has no entry #%d. Give the seq of one of its entries.", r.Seq)
	case r.Kind == Pin:
		return pinning(view, r.Seq, text)
	case r.Kind == Restore:
		if item := view.Item(r.Seq); item == nil || item.Masked == nil {
			return chat.Entry{}, refuse("#%d is not a masked message of the view. If it was summarised, pin it or undo the compaction.", r.Seq)
		}
		return chat.Entry{Kind: chat.KindRestore, Target: r.Seq}, nil
	case r.Kind == Undo:
		return undoing(view, target)
	case view.Compaction == nil || target != nil && target.Seq != view.Compaction.Seq:
		return chat.Entry{}, refuse("Only the summary in force can be changed: a later one has absorbed every other.")
	case r.Kind == EditSummary && text == "":
		return chat.Entry{}, refuse("The summary is empty. Write one, or undo the compaction.")
	case r.Kind == Resummarise && len(text) > maxFocus:
		return chat.Entry{}, refuse("The focus has %d bytes. Keep it within %d.", len(text), maxFocus)
	}
	c := successor(view.Compaction)
	if r.Kind == EditSummary {
		c.Summary, c.Edited = text, true
	}
	return chat.Entry{Kind: chat.KindCompaction, Compaction: c}, nil
}

const maxFocus = 500

func successor(e *chat.Entry) *chat.Compaction {
	c := *e.Compaction
	c.Replaces, c.Digest, c.Usage, c.Edited = e.Seq, "", nil, false
	return &c
}

func pinning(view *window.View, seq int, note string) (chat.Entry, error) {
	entry, undone := chat.Entry{Kind: chat.KindPin, Target: seq, Note: note}, chat.Undone(view.Path)
	if target := chat.Find(view.Path, seq); note == "" && (target == nil || target.Kind != chat.KindMessage || target.Message.Text == "") {
		return entry, refuse("Give the seq of a message with text, or the text of a note, to pin.")
	}
	if slices.ContainsFunc(view.Path, func(e chat.Entry) bool {
		return e.Kind == chat.KindPin && !undone[e.Seq] && e.Target == seq && e.Note == note
	}) {
		return entry, refuse("That is pinned already.")
	}
	return entry, nil
}

func undoing(view *window.View, target *chat.Entry) (chat.Entry, error) {
	switch {
	case chat.Undone(view.Path)[target.Seq]:
		return chat.Entry{}, refuse("#%d has been undone already.", target.Seq)
	case target.Compaction != nil && target.Seq != view.Compaction.Seq:
		return chat.Entry{}, refuse("A later compaction, #%d, has absorbed that one. Undo it first.", view.Compaction.Seq)
	case !slices.Contains([]chat.Kind{chat.KindCompaction, chat.KindMask, chat.KindPin, chat.KindRestore, chat.KindRecall}, target.Kind):
		return chat.Entry{}, refuse("Only a compaction, mask, pin, restore or recall can be undone, and #%d is a %s.", target.Seq, target.Kind)
	}
	return chat.Entry{Kind: chat.KindUndo, Target: target.Seq}, nil
}

func fitting(before, after Prompt) error {
	view, fixed := after.View, after.Load.Fixed()
	switch pinned := view.Pinned(); {
	case pinned > before.View.Pinned() && pinned > view.PinRoom(fixed):
		return chat.Errorf(chat.CodeTooLarge, "Pins would take %s tokens, and may take %s of this window of %s. Nothing was changed: unpin something, or pin a shorter note.",
			chat.Number(pinned), chat.Number(view.PinRoom(fixed)), chat.Number(view.Model.Window))
	case !after.fits() && after.Load.Used > before.Load.Used:
		return chat.Errorf(chat.CodeTooLarge, "That would make the prompt %s tokens, and the window of %s allows %s. Nothing was changed: pin just what you need instead.",
			chat.Number(after.Load.Used), chat.Number(view.Model.Window), chat.Number(view.Limit(fixed)))
	}
	return nil
}

func (r Revision) cost(before, after Prompt) Cost {
	plan := window.Plan{Reread: after.View.Reread(before.View.Sections())}
	text := fmt.Sprintf("The prompt goes from %s to %s tokens.", chat.Number(before.Load.Used), chat.Number(after.Load.Used))
	if view := before.View; r.Kind == Resummarise {
		plan = window.Plan{Reread: min(originals(view).Size(), maxWindows*view.Model.Window) + view.Size(), Written: view.Count(view.Compaction.Compaction.Summary)}
		text = "The model writes the summary again from the originals."
	}
	seconds := plan.Seconds(after.View.Model.Speed)
	return Cost{before.Load.Used, after.Load.Used, plan.Reread, seconds, text + " The engine reads " + chat.Plural(plan.Reread, "token") + window.Wait(seconds) + "."}
}

// originals returns the view of the messages alone, with nothing taken out.
func originals(view *window.View) *window.View {
	undone := chat.Undone(view.Path)
	return window.Replay(slices.DeleteFunc(slices.Clone(view.Path), func(e chat.Entry) bool { return e.Kind != chat.KindMessage || undone[e.Seq] }), view.Rules)
}

// Resummarise has the summary in force written again from the original messages. If none usable comes, it stays.
func (b *Builder) Resummarise(ctx context.Context, job Job, focus string) error {
	view, err := b.View(ctx, job)
	if err != nil {
		return err
	}
	job.Log.Tell(News{Stage: Compacting})
	c := successor(view.Compaction)
	cut := window.Cut{Seq: c.Cut, SummaryTokens: min(view.Policy.SummaryTokens, view.Model.Window/6)}
	s := &summariser{builder: b, job: job, view: originals(view), cut: cut, anew: true, focus: focus}
	if err := s.compact(ctx, c); err != nil || c.Digest != "" {
		return cmp.Or(err, error(chat.Errorf(chat.CodeEngine, "The summary stays as it was, because %s. Try again, or edit it.", c.Digest)))
	}
	entry, _, err := b.Consider(ctx, job, Revision{Kind: EditSummary, Text: c.Summary})
	if err != nil {
		return err
	}
	entry.Compaction.Edited, entry.Compaction.Usage = false, c.Usage
	return job.Log.Append(ctx, entry)
}
