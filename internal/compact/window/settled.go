package window

// A service with a structured template caches a prompt only up to the end of a block. So the part that the next edit
// will leave alone must end in one, and must be cut into the same blocks after that edit.

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// leastPiece is the fewest bytes in a block of a journal. Less would save nothing, and the service looks back over
// only so many blocks.
const leastPiece = 1500

// addInPieces adds the text that stands for what a compaction took. It cuts the summary and the journal at line ends
// that stay the same as the journal grows.
func (s *shaper) addInPieces(text string, c *chat.Compaction) {
	lasting := account(c)
	for strings.HasPrefix(text, lasting) && len(lasting) > leastPiece {
		rest := strings.IndexByte(lasting[leastPiece:], '\n')
		if rest < 0 {
			break
		}
		end := leastPiece + rest + len("\n")
		s.addNote(text[:end])
		text, lasting = text[end:], lasting[end:]
	}
	s.settled = len(s.out)
	s.addNote(text)
}

// Settled returns how many of the view's Messages the next fold will leave as they are.
func (v *View) Settled() int {
	if v.Compaction != nil {
		return v.shape(0).settled
	}
	firstReply := slices.IndexFunc(v.Items, func(item Item) bool { return item.Original.Role == chat.Assistant })
	return len(v.shape(max(firstReply, 0)).out)
}

// pastSettled returns the tokens between the settled part of the prompt and the item at index.
func (p *planner) pastSettled(index int) int {
	if p.Compaction == nil {
		return p.counted(sum(p.Items[:index]) - sum(p.Items[:min(index, 1)]))
	}
	return p.counted(p.estimate(carried(p.Compaction.Compaction)) + sum(p.Items[:index]))
}
