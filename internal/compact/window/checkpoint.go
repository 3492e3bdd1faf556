package window

// Hybrid, recurrent and sliding-window models cannot take their cache back to any token, but only to a checkpoint.
// llama-server makes one or two near the end of each prompt that it reads, and keeps few. So an edit costs all that
// lies between it and the checkpoint before it, which may be the whole prompt.

import (
	"math"
	"slices"

	"precis/internal/chat"
)

// How llama-server treats checkpoints, unless it is told otherwise.
const (
	keptCheckpoints = 31  // with more, older builds drop the oldest, and newer ones all that lie close together
	earlyCheckpoint = 580 // tokens in a reading from which it makes a second one, a batch before the end
	leastSpacing    = 60  // tokens after the last prompt, within which it makes none
	perReading      = 2   // the most that one reading makes
)

// The checkpoints that are planted, in their order in a prompt. The others have the number of the reply that follows.
const (
	atLead    = iota - 2 // where the summary starts, and so the next summary will differ
	inJournal            // where a journal once ended
	atHead               // where it ends now, and so the next fold will differ
)

// checkpoints are those that the engine should hold, oldest first.
type checkpoints []int

func (held checkpoints) with(place, count int) checkpoints {
	held = append(held, slices.Repeat([]int{place}, count)...)
	return held[max(len(held)-keptCheckpoints, 0):]
}

func (held checkpoints) upTo(place int) checkpoints {
	return slices.DeleteFunc(held, func(other int) bool { return other > place })
}

// after returns those that are left after a compaction, with the new head's.
func (held checkpoints) after(c *chat.Compaction) checkpoints {
	if c.Journal == nil {
		return held.upTo(atLead).with(atHead, perReading)
	}
	held = held.upTo(atHead)
	for i := range held {
		held[i] = min(held[i], inJournal)
	}
	return held.with(atHead, perReading)
}

// checkpoints follows the engine's, by its own account of each prompt.
func (v *View) checkpoints() checkpoints {
	const enough = 2000 // entries; no checkpoint outlasts so many
	held := checkpoints{}.with(atLead, perReading)
	lastPrompt := 0
	for i := max(len(v.Path)-enough, 0); i < len(v.Path); i++ {
		switch e := &v.Path[i]; {
		case e.Compaction != nil:
			held = held.after(e.Compaction)
		case e.Mask != nil && len(e.Mask.Masked) > 0:
			held = held.upTo(e.Mask.Masked[0].Seq)
		case e.IsReply() && e.Message.Usage == nil:
			held = held.with(e.Seq, perReading)
		case e.IsReply():
			held = held.with(e.Seq, madeBy(e.Message.Usage, lastPrompt))
			lastPrompt = e.Message.Usage.Prompt
		}
	}
	return held
}

// reachHead reports whether a fold would find a checkpoint where it starts. Before the first, the lead is the head.
func (held checkpoints) reachHead() bool { return len(held) > 0 && held[0] <= atHead }

func (held checkpoints) reachLead() bool { return len(held) > 0 && held[0] == atLead }

// endangered reports whether the next reading may push out the last checkpoint of the lead or of the head.
func (held checkpoints) endangered() bool {
	next := slices.Clone(held).with(math.MaxInt, perReading)
	return held.reachLead() != next.reachLead() || held.reachHead() != next.reachHead()
}

// madeBy returns how many checkpoints a reading made. A short one that starts near the last makes only one.
func madeBy(reading *chat.Usage, lastPrompt int) int {
	if reading.Cached < lastPrompt+leastSpacing && reading.Prompt-reading.Cached < earlyCheckpoint {
		return 1
	}
	return perReading
}

// goesBack returns the tokens before the item at index that an edit there makes the engine read again.
func (p *planner) goesBack(index int) int {
	switch {
	case p.addsTools():
		return p.fixed + p.counted(sum(p.Items[:index]))
	case p.Model.Template.Structured:
		return p.pastSettled(index)
	}
	if !p.Model.Rollback.NeedsCheckpoint() {
		return 0
	}
	before := slices.IndexFunc(p.held, func(seq int) bool { return seq > p.Items[index].Seq })
	if before < 0 {
		before = len(p.held)
	}
	if before == 0 {
		return p.fixed + p.counted(p.headSize()+sum(p.Items[:index]))
	}
	from, _ := p.index(p.held[before-1])
	return p.counted(sum(p.Items[min(from, index):index]))
}

// lostStart returns how much of the unchanged start of a prompt the engine must read again all the same.
func (p *planner) lostStart(unchanged int, reached bool) int {
	if p.addsTools() || p.Model.Rollback.NeedsCheckpoint() && !reached {
		return unchanged
	}
	return 0
}

// foldWhileHeld returns a fold below the threshold, if the next step would push a planted checkpoint out, and an edit
// that must read the whole prompt again would then cost more for each token that it frees.
func (p *planner) foldWhileHeld() (Plan, bool) {
	if !p.held.endangered() || p.userRestored || p.Edited() {
		return Plan{}, false
	}
	p.maskable = p.oldMasks(p.firstKept(true))
	fold, possible := p.bestFold()
	if !possible {
		return Plan{}, false
	}
	now := float64(fold.Reread) / float64(p.used-fold.After)
	later := float64(fold.After) / float64(p.threshold-fold.After)
	return fold, now < later
}

// Resumes reports whether the edit that v ends in was made while the engine should have held the head's checkpoint.
func (v *View) Resumes() bool {
	if v.Compaction == nil {
		return false
	}
	at := slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == v.Compaction.Seq })
	return arrange(v.Path[:at], v.Rules).checkpoints().reachHead()
}

// Fork returns messages that start as the view's do up to where the next fold or summary will differ, or nil if the
// engine has read past that place already.
func (v *View) Fork() []chat.Message {
	const anything = "\x00" // no text of the view starts with it
	if v.Compaction == nil {
		if v.firstUnanswered > 0 {
			return nil
		}
		return v.Asking(len(v.Items), anything)
	}
	if v.firstUnanswered > 0 && v.Items[v.firstUnanswered-1].Seq > v.Compaction.Seq {
		return nil
	}
	grown := *v.Compaction
	compaction := *grown.Compaction
	compaction.Summary += anything
	grown.Compaction = &compaction
	fork := *v
	fork.Compaction = &grown
	return fork.Asking(0, "")
}
