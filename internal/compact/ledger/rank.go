package ledger

import (
	"cmp"
	"iter"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// Fact is an exact word with where it was met.
type Fact struct {
	Text string `json:"text"`
	Seq  int    `json:"seq"` // the newest message that holds it
	Used bool   `json:"-"`   // the model has put it in a call

	score     float64
	countedIn int // the message whose mention was last added to the score
}

// maxAge is the age in messages past which none is read, so that an edit's cost does not grow with the log.
const maxAge = 1000

// Rank returns the facts in the messages of path, the most likely to be needed first: those met most, and most lately.
func Rank(path []chat.Entry) []*Fact { return rankBy(Facts, path) }

// rankBy is Rank for what finder finds in a text.
func rankBy(finder func(string) iter.Seq[string], path []chat.Entry) []*Fact {
	r := ranking{byText: map[string]*Fact{}}
	age := 0
	for e := range chat.NewestMessages(path) {
		age++
		if age > maxAge {
			break
		}
		fade := tuning.FactHalfLife / (tuning.FactHalfLife + float64(age))
		for text := range finder(Arguments(e.Message)) {
			r.mention(text, e.Seq, tuning.CallMentionWeight*fade).Used = true
		}
		for text := range finder(e.Message.Text) {
			r.mention(text, e.Seq, weight(e.Message)*fade)
		}
	}
	slices.SortStableFunc(r.facts, func(a, b *Fact) int { return cmp.Compare(b.score, a.score) })
	return r.facts
}

type ranking struct {
	facts  []*Fact // the newest first
	byText map[string]*Fact
}

// mention notes a fact in the message numbered seq. Only its first mention in a message counts.
func (r *ranking) mention(text string, seq int, weight float64) *Fact {
	fact := r.byText[text]
	if fact == nil {
		fact = &Fact{Text: text, Seq: seq}
		r.byText[text] = fact
		r.facts = append(r.facts, fact)
	}
	if fact.countedIn != seq {
		fact.countedIn = seq
		fact.score += weight
	}
	return fact
}

func weight(m *chat.Message) float64 {
	switch {
	case m.IsObservation():
		return 1
	case m.Role == chat.Assistant:
		return tuning.ReplyMentionWeight
	}
	return tuning.RequestMentionWeight
}
