package window

// What a view does for the different kinds of prompt cache. Package planner has what an edit costs in each.

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// minBlock is the fewest bytes in a block of a journal. Less would save nothing, and the service looks back over
// only so many blocks.
const minBlock = 1500

// addInBlocks adds a compaction's text for a service that caches a prompt only up to the end of a block. It splits the
// summary and the journal at line ends that stay the same as the journal grows, so that the next fold keeps the blocks.
func (s *shaper) addInBlocks(text string, c *chat.Compaction) {
	lasting := summaryAndJournal(c)
	for strings.HasPrefix(text, lasting) && len(lasting) > minBlock {
		rest := strings.IndexByte(lasting[minBlock:], '\n')
		if rest < 0 {
			break
		}
		end := minBlock + rest + len("\n")
		s.addNote(text[:end])
		text, lasting = text[end:], lasting[end:]
	}
	s.stable = len(s.out)
	s.addNote(text)
}

// StableMessages returns how many of the view's Messages the next fold will leave as they are.
func (v *View) StableMessages() int {
	if v.Compaction != nil {
		return v.shape(0).stable
	}
	firstReply := slices.IndexFunc(v.Items, func(item Item) bool { return item.Original.Role == chat.Assistant })
	return len(v.shape(max(firstReply, 0)).out)
}

// Shifts reports whether the engine can be expected to reuse its cache across a deletion.
func (r *Rules) Shifts() bool { return r.Policy.CacheShift && !r.Model.NoShift }

// AddsToolsWithNextEdit reports whether the next edit brings the tools that are held back until then. They stand at the
// start of the prompt, so that voids the whole cache.
func (v *View) AddsToolsWithNextEdit() bool { return v.Setup.LaterTools != nil && v.Whole() }

// CheckpointPrefix returns a prompt that is the same as the view's up to where the next fold or summary will differ.
// Reading it makes a hybrid model's engine keep a checkpoint there. It is nil if the engine has read past that place.
func (v *View) CheckpointPrefix() []chat.Message {
	const different = "\x00" // no text of the view starts with it
	if v.Compaction == nil {
		if v.FirstUnanswered > 0 {
			return nil
		}
		return v.Asking(len(v.Items), different)
	}
	if v.FirstUnanswered > 0 && v.Items[v.FirstUnanswered-1].Seq > v.Compaction.Seq {
		return nil
	}
	entry := *v.Compaction
	compaction := *entry.Compaction
	compaction.Summary += different
	entry.Compaction = &compaction
	other := *v
	other.Compaction = &entry
	return other.Asking(0, "")
}
