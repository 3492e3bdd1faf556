package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/ledger"
	"precis/internal/window"
)

const (
	stepGap    = 24       // entries between two recalls in a tool loop: about a dozen steps, so that it stays a hint
	mostFacts  = 8        // of one reply, that are looked up
	maxScanned = 64 << 10 // bytes of one message that are searched for a fact
)

// Unasked returns the passages out of view that the newest request or step touches on.
func (x *Index) Unasked(v *window.View) []chat.Passage {
	last := chat.LastMessage(v.Path)
	if last == nil {
		return nil
	}
	if last.IsRequest() {
		earlier := *v // without the request, which would be its own best match
		earlier.Path = v.Path[:slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == last.Seq })]
		return x.ForRequest(&earlier, last.Message.Text)
	}
	for _, fact := range touched(v) {
		x.Update(v.Path)
		if passages := x.forFact(v, fact, false); passages != nil {
			return passages
		}
	}
	return nil
}

// touched returns the facts that the model spoke of in its last step, and of which nothing else in view speaks.
func touched(v *window.View) (facts []string) {
	recent := v.Path[max(len(v.Path)-stepGap, 0):]
	recalledLately := slices.ContainsFunc(recent, func(e chat.Entry) bool { return e.Kind == chat.KindRecall })
	reply := lastReply(v)
	if reply == nil || recalledLately {
		return nil
	}
	for fact := range ledger.Facts(reply.Text + "\n" + reply.Reasoning) {
		if len(facts) == mostFacts {
			break
		}
		if !slices.Contains(facts, fact) && !shownBesides(v, reply, fact) {
			facts = append(facts, fact)
		}
	}
	return facts
}

func lastReply(v *window.View) *chat.Message {
	for _, item := range slices.Backward(v.Items) {
		if item.Original.Role == chat.Assistant {
			return item.Original
		}
	}
	return nil
}

// shownBesides reports whether a message in view other than m holds fact.
func shownBesides(v *window.View, m *chat.Message, fact string) bool {
	return slices.ContainsFunc(v.Items, func(item window.Item) bool {
		if item.Original == m || item.Masked != nil {
			return false
		}
		return strings.Contains(chat.Head(item.Original.Text, maxScanned), fact)
	})
}
