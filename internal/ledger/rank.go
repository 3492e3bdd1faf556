package ledger

import (
	"cmp"
	"slices"

	"precis/internal/chat"
)

// Fact is an exact word with where it was met.
type Fact struct {
	Text  string `json:"text"`
	Seq   int    `json:"seq"` // the newest message that holds it
	Used  bool   `json:"-"`   // the model has put it in a call
	score float64
}

// What a mention weighs by where it stands, and the age in messages at which that weight has halved.
// It fades slowly after that, because an agent comes back to a file that it made long ago.
const (
	inCall, inRequest, inReply, inResult = 10, 6, 2, 1
	halfLife                             = 60
)

// Rank returns the facts in the messages of path, the most likely to be needed first: those met most, and most lately.
func Rank(path []chat.Entry) []*Fact {
	const oldest = 1000 // messages
	byText, age := map[string]*Fact{}, 0
	var all []*Fact
	for i := len(path) - 1; i >= 0 && age < oldest; i-- {
		e := &path[i]
		if e.Kind != chat.KindMessage {
			continue
		}
		age++
		fade, counted := halfLife/(halfLife+float64(age)), map[string]bool{}
		note := func(text string, weight float64) {
			for word := range Facts(text) {
				if byText[word] == nil {
					byText[word] = &Fact{Text: word, Seq: e.Seq}
					all = append(all, byText[word])
				}
				if f := byText[word]; !counted[word] {
					counted[word], f.score, f.Used = true, f.score+weight*fade, f.Used || weight == inCall
				}
			}
		}
		note(Arguments(e.Message), inCall)
		note(e.Message.Text, weight(e.Message))
	}
	slices.SortStableFunc(all, func(a, b *Fact) int { return cmp.Compare(b.score, a.score) })
	return all
}

func weight(m *chat.Message) float64 {
	switch {
	case m.IsObservation():
		return inResult
	case m.Role == chat.Assistant:
		return inReply
	}
	return inRequest
}
