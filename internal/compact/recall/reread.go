package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/window"
)

// Rereads returns the results out of view that the newest results point to. Some clients answer a second read of a file
// with a pointer to the first, such as "unchanged, see above". A result is taken for a pointer if it is short, the same
// call once had a much longer one, and no call since may have changed the file.
func Rereads(v *window.View) (passages []chat.Passage) {
	reply := lastReply(v)
	for _, item := range slices.Backward(v.Items) {
		m := item.Original
		if m == reply || reply == nil {
			break
		}
		if !m.IsResult() || len(m.Text) > maxPointerBytes || ledger.Failed(m) {
			continue
		}
		first := firstRead(v.Path, toolcall.Answered(reply, m), m)
		if first != nil && !v.ShowsResult(first.Seq) {
			text := v.Fit(first.Message.Text, v.Model.Window)
			passage := chat.Passage{Seq: first.Seq, Speaker: first.Message.Speaker(), Text: text, Reread: true}
			passages = slices.Insert(passages, 0, passage)
		}
	}
	return passages
}

// firstRead returns the full result of an earlier call that is the same as read, or nil.
func firstRead(path []chat.Entry, read chat.Call, pointer *chat.Message) *chat.Entry {
	file := toolcall.FileRead(read)
	if file == "" {
		return nil
	}
	var results []*chat.Entry // of the reply that comes next in this backward walk
	age := 0
	for e := range chat.NewestMessages(path) {
		age++
		if e.Message.IsResult() {
			results = append(results, e)
		}
		if !e.IsReply() {
			continue
		}
		if age > rereadReach || mayChange(e.Message, file) {
			return nil
		}
		if full := fullResult(e.Message, results, read, pointer); full != nil {
			return full
		}
		results = nil
	}
	return nil
}

func mayChange(reply *chat.Message, file string) bool {
	return slices.ContainsFunc(toolcall.Calls(reply), func(call chat.Call) bool {
		return strings.Contains(call.Arguments, file) && toolcall.FileRead(call) == ""
	})
}

func fullResult(reply *chat.Message, results []*chat.Entry, read chat.Call, pointer *chat.Message) *chat.Entry {
	for _, e := range results {
		long := len(e.Message.Text) > minRereadRatio*len(pointer.Text)
		if long && toolcall.Same(toolcall.Answered(reply, e.Message), read) && !ledger.Failed(e.Message) {
			return e
		}
	}
	return nil
}

func lastReply(v *window.View) *chat.Message {
	for _, item := range slices.Backward(v.Items) {
		if item.Original.Role == chat.Assistant {
			return item.Original
		}
	}
	return nil
}
