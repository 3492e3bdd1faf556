package ladder

import (
	"slices"
	"sort"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// Refit returns the entries that suit a view's edits to its window, after a change of model, or nil.
//
// A larger window lifts the edits that were made for a smaller one, the newest first, as far as the result fits. A
// smaller one puts lifted edits back in force: their summary is paid for, and the engine may still have it cached.
func Refit(view *window.View, fixed int) (entries []chat.Entry) {
	var liftable []int // the newest first
	mayLift := true
	for i := range slices.Backward(view.Path) {
		switch e := &view.Path[i]; {
		case e.ForWindow == 0 && !e.MakesRoom(), view.IsUndone(e.Seq):
		case e.ForWindow > view.Model.Window && e.Lifted != nil:
			if hasSameSystem(view, view.Path[:i]) {
				entries = append(entries, chat.Entry{Kind: chat.KindUndo, Target: e.Seq, ForWindow: view.Model.Window})
			}
		case e.ForWindow == 0, e.ForWindow == view.Model.Window && e.Target == 0: // the user's own, or one for this window
			mayLift = false
		case e.ForWindow < view.Model.Window && e.Kind != chat.KindUndo && mayLift:
			liftable = append(liftable, e.Seq)
		}
	}
	if entries != nil {
		return entries
	}
	return widening(view, fixed, liftable)
}

// widening returns the entry that lifts as many of some edits as there is room for, or nil if that is none.
func widening(view *window.View, fixed int, liftable []int) []chat.Entry {
	lifting := func(count int) chat.Entry {
		return chat.Entry{Kind: chat.KindUndo, Lifted: liftable[:count], ForWindow: view.Model.Window}
	}
	room := window.Share(view.Threshold(fixed), tuning.WidenedShare) - fixed
	count := sort.Search(len(liftable), func(i int) bool { return view.With(lifting(i+1)).Size().Unscaled() > room })
	if count == 0 {
		return nil
	}
	return []chat.Entry{lifting(count)}
}

// hasSameSystem reports whether a proxy client still sends the system prompt that it did at the end of an earlier path.
// If not, a summary from then may have words that it has taken back.
func hasSameSystem(view *window.View, earlier []chat.Entry) bool {
	then := chat.LastSetup(earlier)
	return !view.Setup.Proxied || then == nil || strings.HasPrefix(view.Setup.System, then.Setup.System)
}
