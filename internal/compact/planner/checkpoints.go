package planner

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// checkpointCache is that of a hybrid, recurrent or sliding-window model, which cannot go back to any token but only to
// a checkpoint. An edit costs all from the checkpoint before it, which may be the whole prompt.
type checkpointCache struct {
	view    *window.View
	counted func(window.Estimate) int
	held    checkpoints
}

func (k checkpointCache) reread(c change) int {
	if c.at == inTail {
		for _, seq := range slices.Backward(k.held.atReplies) {
			if seq <= k.view.Items[c.index].Seq {
				return c.after + k.counted(window.Sum(k.view.Items[min(k.view.Index(seq), c.index):c.index]))
			}
		}
	}
	switch {
	case k.held.atSummary == 0 && (c.at == atSummary || k.held.atJournalEnd == 0):
		return c.before + c.after
	case c.at == inTail:
		return c.after + k.counted(window.Sum(k.view.Items[:c.index]))
	}
	return c.after
}

func (k checkpointCache) evicting() bool {
	evicted := k.held.count() + perPrompt - keptCheckpoints
	losesAll := func(oldest int) bool { return 0 < oldest && oldest <= evicted }
	return losesAll(k.held.atSummary) || losesAll(k.held.atSummary+k.held.atJournalEnd)
}

// How llama-server makes and keeps checkpoints by default. These are facts about it, not tuning.
const (
	keptCheckpoints = 31  // with more, older builds drop the oldest, and newer ones all that lie close together
	perPrompt       = 2   // the most that reading one prompt makes
	secondFrom      = 580 // new tokens in a prompt from which it makes a second one, a batch before the end
	minSpacing      = 60  // tokens after the last prompt within which it makes none
)

// checkpoints are those that the engine should hold, oldest first. Précis has the first two kinds made on purpose, by
// sending a prompt that ends there; see View.CheckpointPrefix.
type checkpoints struct {
	atSummary    int   // how many stand where the summary starts
	atJournalEnd int   // how many stand where the summary or the journal ends, or once ended
	atReplies    []int // the others, each by the number of the reply that follows it
}

func (held *checkpoints) count() int { return held.atSummary + held.atJournalEnd + len(held.atReplies) }

// checkpointsAfter simulates the engine over a branch, by its own account of each prompt.
func checkpointsAfter(path []chat.Entry) checkpoints {
	const enough = 2000 // entries; no checkpoint outlasts so many
	held := checkpoints{atSummary: perPrompt}
	lastPrompt := 0
	for i := max(len(path)-enough, 0); i < len(path); i++ {
		switch e := &path[i]; {
		case e.Compaction != nil:
			if e.Compaction.Journal == nil {
				held.atJournalEnd = 0
			}
			held.atJournalEnd += perPrompt
			held.atReplies = nil
		case e.Mask != nil && len(e.Mask.Masked) > 0:
			held.atReplies = slices.DeleteFunc(held.atReplies, func(seq int) bool { return seq > e.Mask.Masked[0].Seq })
		case e.IsReply():
			made := perPrompt
			if usage := e.Message.Usage; usage != nil {
				if usage.Cached < lastPrompt+minSpacing && usage.Prompt-usage.Cached < secondFrom {
					made = 1
				}
				lastPrompt = usage.Prompt
			}
			held.atReplies = append(held.atReplies, slices.Repeat([]int{e.Seq}, made)...)
		}
		held.evictOldest()
	}
	return held
}

func (held *checkpoints) evictOldest() {
	for held.count() > keptCheckpoints {
		switch {
		case held.atSummary > 0:
			held.atSummary--
		case held.atJournalEnd > 0:
			held.atJournalEnd--
		default:
			held.atReplies = held.atReplies[1:]
		}
	}
}

// CountedOnCheckpoint reports whether the compaction in force in v was made while the engine should have held a
// checkpoint ahead of the tail. If it then reads the whole prompt, it has not kept that.
func CountedOnCheckpoint(v *window.View) bool {
	if v.Compaction == nil || v.Compaction.Offer != nil { // a new opening offer stands before every checkpoint
		return false
	}
	at := slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == v.Compaction.Seq })
	held := checkpointsAfter(v.Path[:at])
	return held.atSummary+held.atJournalEnd > 0
}
