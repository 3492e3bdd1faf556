package chat

import (
	"cmp"
	"slices"
	"strings"
)

// Graft appends new entries to a branch, and copies from another branch the entries that apply to this one too, much as
// a cherry-pick does.
//
// A summary, mask, clip or pin belongs to the messages that it covers, so it is copied if this branch has them.
// Notes, rules and settings cover none, and are always copied. A summary or a ledger that repeats words which only the
// other branch has is not: see traces.
type Graft struct {
	From  []Entry // the other branch
	Fresh []Entry
	// Copies gives, by the number of a message that only From has, the index of the same message in Fresh.
	Copies map[int]int
	// OtherClient says that From may be another person's, so that its notes, rules and settings are not copied.
	OtherClient bool
}

// Entries returns what to append to the branch onto, in a log that has so many entries.
func (g Graft) Entries(onto []Entry, length int) []Entry {
	shared := 0
	for shared < min(len(onto), len(g.From)) && onto[shared].isSame(&g.From[shared]) {
		shared++
	}
	if shared == len(g.From) {
		return g.Fresh
	}
	c := newGrafter(g, onto, length)
	c.traces = tracesIn(g.From[shared:], g.lostTexts(shared), g.keptTexts(onto))
	undone := Undone(g.From)
	for i := shared; i < len(g.From); i++ {
		switch e := &g.From[i]; {
		case e.Kind == KindMessage:
			c.skip(e)
		case !undone[e.Seq] && c.places[e.origin()] == 0:
			c.copy(*e)
		}
	}
	c.addFresh(len(g.Fresh))
	return c.path[len(onto):]
}

// isSame reports whether e and other are the same entry, in the same revision.
func (e *Entry) isSame(other *Entry) bool {
	return e.Seq == other.Seq && e.RevisedBy == other.RevisedBy
}

// lostTexts returns the texts of From that the new branch may lack, given how many entries the two share.
func (g Graft) lostTexts(shared int) (left []string) {
	for i := range g.From {
		switch e := &g.From[i]; {
		case e.Setup != nil && e.Setup.Proxied:
			left = append(left, e.Setup.System)
		case i < shared:
		case e.Message != nil:
			left = append(left, e.Message.texts()...)
		case (e.Kind == KindPin || e.Kind == KindRule) && g.OtherClient:
			left = append(left, e.Note)
		}
	}
	return left
}

// keptTexts returns the system prompt of the new branch, and the messages that it has before the copies. They all get
// the number 0, so that they count as a source for any copied summary.
func (g Graft) keptTexts(onto []Entry) numberedTexts {
	return func(yield func(int, string) bool) {
		system := ""
		if setup := cmp.Or(LastSetup(g.Fresh), LastSetup(onto)); setup != nil {
			system = setup.Setup.System
		}
		earlier := slices.Clone(onto)
		for _, index := range g.Copies {
			earlier = append(earlier, g.Fresh[index])
		}
		for _, text := range textsOf(system, earlier, func(e *Entry) *Message { return e.Message }) {
			if !yield(0, text) {
				return
			}
		}
	}
}

// origin returns the number of the entry that e was first stored as.
func (e *Entry) origin() int { return cmp.Or(e.Origin, e.Seq) }

// grafter builds the branch that a graft makes.
type grafter struct {
	Graft
	path         []Entry
	next         int         // the number of the next entry
	added        int         // how many of Fresh are on path
	places       map[int]int // the number on path of each entry of From that is there, by its origin
	firstMissing int         // the first message of From that is not on path as the same entry, or 0
	traces       traces      // of the texts that path lacks, in From's summaries and ledgers
}

func newGrafter(g Graft, onto []Entry, length int) *grafter {
	c := &grafter{Graft: g, path: slices.Clip(onto), next: length + 1, places: make(map[int]int, len(onto))}
	for i := range onto {
		c.places[onto[i].origin()] = onto[i].Seq
	}
	return c
}

func (c *grafter) add(e Entry) int {
	e.Seq = c.next
	c.next++
	c.path = append(c.path, e)
	return e.Seq
}

func (c *grafter) addFresh(end int) {
	for ; c.added < end; c.added++ {
		c.add(c.Fresh[c.added])
	}
}

// skip moves past a message that only From has. If Fresh has a copy of it, that is added now.
func (c *grafter) skip(e *Entry) {
	c.firstMissing = cmp.Or(c.firstMissing, e.Seq)
	if index, copied := c.Copies[e.Seq]; copied && index >= c.added {
		c.addFresh(index + 1)
		c.places[e.Seq] = LastSeq(c.path)
	}
}

// place returns the number on path of the entry of From numbered seq, or 0.
func (c *grafter) place(seq int) int {
	if e := Find(c.From, seq); e != nil {
		return c.places[e.origin()]
	}
	return 0
}

// copy adds as much of e as applies to path.
func (c *grafter) copy(e Entry) {
	if c.traces.inSummary(&e) || c.quotesLost(&e) {
		return
	}
	e.Origin = e.origin()
	e.Target = c.place(e.Target)
	e.Patterns = nil
	if c.adapt(&e) {
		c.places[e.Origin] = c.add(e)
	}
}

// quotesLost reports whether e is a note from a message that a proxy client has taken back. In a chat such a note
// stays, since the user sees it and can remove it.
func (c *grafter) quotesLost(e *Entry) bool {
	if e.Target == 0 || !Proxied(c.From) {
		return false
	}
	source := Find(c.path, c.place(e.Target))
	switch e.Kind {
	case KindPin:
		return source == nil || source.Message != nil && !strings.Contains(source.Message.Text, e.Note)
	case KindRule:
		return source == nil || !slices.Equal(source.Message.texts(), Find(c.From, e.Target).Message.texts())
	}
	return false
}

// adapt renumbers e for path and drops its parts that do not apply. It reports whether anything is left.
func (c *grafter) adapt(e *Entry) bool {
	switch e.Kind {
	case KindSettings, KindRule:
		return !c.OtherClient
	case KindSetup:
		return !e.Setup.Proxied // a client brings its own
	case KindPin:
		if e.Note != "" {
			return !c.OtherClient
		}
		return e.Target != 0
	case KindUndo, KindRestore:
		return e.Target != 0
	case KindClip:
		e.Clips = c.clips(e.Clips)
		return e.Clips != nil
	case KindMask:
		e.Mask = c.mask(e.Mask)
		return e.Mask != nil
	case KindCompaction:
		e.Mask = c.mask(e.Mask)
		e.Compaction = c.compaction(*e.Compaction)
		return e.Compaction != nil
	}
	return false
}

func (c *grafter) clips(all []Clip) (kept []Clip) {
	for _, clip := range all {
		before, now := Find(c.From, clip.Seq), Find(c.path, c.place(clip.Seq))
		if now == nil || now.Message == nil {
			continue
		}
		if clip.fitsAny(now.Message.Text) || before.Message.Text == now.Message.Text {
			clip.Seq = now.Seq
			kept = append(kept, clip)
		}
	}
	return kept
}

func (c *grafter) mask(whole *Mask) *Mask {
	if whole == nil {
		return nil
	}
	mask := *whole
	mask.Masked = nil
	unanswered := c.firstUnanswered()
	for _, masked := range whole.Masked {
		place := c.place(masked.Seq)
		if place == 0 || place >= unanswered {
			mask.After = min(mask.After+masked.Tokens-masked.Left, mask.Before)
			continue
		}
		if masked.Findings != "" && !Find(c.path, place).Message.SaysTheSame(Find(c.From, masked.Seq).Message) {
			masked.Findings = ""
		}
		masked.Seq = place
		mask.Masked = append(mask.Masked, masked)
	}
	if mask.Masked == nil {
		return nil
	}
	mask.Ledger = c.ledger(mask.Ledger)
	return &mask
}

// firstUnanswered returns the number from which the messages on path have no reply after them.
func (c *grafter) firstUnanswered() int {
	if slices.ContainsFunc(c.Fresh[c.added:], func(e Entry) bool { return e.IsReply() }) {
		return c.next
	}
	for i := len(c.path) - 1; i >= 0; i-- {
		if c.path[i].IsReply() {
			return c.path[i].Seq + 1
		}
	}
	return 0
}

// compaction returns x as it applies to path, or nil if it covers messages that path lacks, or if path has a compaction
// that covers as much.
func (c *grafter) compaction(x Compaction) *Compaction {
	covered := lastMessageBefore(c.From, x.Cut)
	own := c.inForce()
	ownCovered := 0
	if own != nil {
		ownCovered = lastMessageBefore(c.path, own.Compaction.Cut)
	}
	coversOthers := c.firstMissing != 0 && c.firstMissing < x.Cut
	superseded := ownCovered > covered || ownCovered == covered && x.Replaces == 0
	if coversOthers || superseded || c.hidesUnanswered(&x, covered) {
		return nil
	}
	x.Replaces = 0
	if own != nil && ownCovered == covered {
		x.Replaces = own.Seq
	}
	if Find(c.path, x.Cut) == nil || lastMessageBefore(c.path, x.Cut) != covered {
		x.Cut = c.cutAfter(covered)
	}
	x.Ledger = c.ledger(x.Ledger)
	x.Statements = c.statements(x.Statements)
	return &x
}

// statements renumbers the statements whose messages were copied.
func (c *grafter) statements(all []Statement) []Statement {
	all = slices.Clone(all)
	for i := range all {
		all[i].Seq = cmp.Or(c.place(all[i].Seq), all[i].Seq)
	}
	return all
}

// ledger returns a ledger, or nothing if it has a fact that only From has.
func (c *grafter) ledger(text string) string {
	if c.traces.in(text, c.next) {
		return ""
	}
	return text
}

func (c *grafter) inForce() *Entry {
	undone := Undone(c.path)
	for i := len(c.path) - 1; i >= 0; i-- {
		if e := &c.path[i]; e.Compaction != nil && !undone[e.Seq] {
			return e
		}
	}
	return nil
}

// hidesUnanswered reports whether x would take out of the view a message that the model has yet to answer.
func (c *grafter) hidesUnanswered(x *Compaction, covered int) bool {
	unanswered := c.firstUnanswered()
	return slices.ContainsFunc(c.path, func(e Entry) bool {
		waits := e.Kind == KindMessage && e.Seq >= unanswered && e.Seq <= covered
		return waits && e.Seq != x.Request && !slices.Contains(x.Opening, e.Seq)
	})
}

// cutAfter returns where the tail starts on path. If it has no message yet, an empty entry is added as the cut.
func (c *grafter) cutAfter(covered int) int {
	for i := range c.path {
		if e := &c.path[i]; e.Seq > covered && (e.Kind == KindMessage || e.Kind == KindBranch) {
			return e.Seq
		}
	}
	return c.add(Entry{Kind: KindBranch})
}

func lastMessageBefore(path []Entry, seq int) int {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Kind == KindMessage && path[i].Seq < seq {
			return path[i].Seq
		}
	}
	return 0
}
