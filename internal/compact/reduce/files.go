package reduce

// Some clients paste whole files into the user's messages. Half a file is of little use, so these lose whole files, the
// least relevant first, and the model is told which.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/listing"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// These bound the time that ranking takes. They are no tuning: an older message only breaks a tie.
const (
	maxMessages = 8       // that files are compared with
	maxBytes    = 4 << 10 // of each message
	maxNames    = 8       // from each message, that are looked for in a file's text
)

// keepWholeFiles is the Reducer for a text that lists files. It declines if whole files would fill under half the room.
func keepWholeFiles(v *window.View, item *window.Item, tokens window.Estimate) (chat.Clip, bool) {
	if item.Original.Role == chat.Assistant {
		return chat.Clip{}, false
	}
	text := item.Original.Text
	files := rankFiles(v, item)
	room := tokens - v.Estimate(text)
	for _, f := range files {
		room += f.size
	}
	clips, someStay := keepWithin(v, files, room)
	if !someStay || clips == nil || clips[0].Files == nil {
		return chat.Clip{}, false
	}
	left := v.Estimate(window.ApplyClip(text, &clips[0]))
	return clips[0], tokens/2 < left && left <= tokens
}

// DropFiles returns the clips that leave just enough pasted files out of v to free excess, and by how much they fall
// short. If not even one file could stay, the most relevant is cut to its two ends, unless it is in the latest request.
func DropFiles(v *window.View, excess window.Estimate) (clips []chat.Clip, shortfall window.Estimate) {
	holders := slices.DeleteFunc(v.AllItems(), func(item *window.Item) bool {
		cutThrough := item.Clip != nil && item.Clip.Files == nil
		return item.Pinned || item.Masked != nil || cutThrough || item.Files() == nil
	})
	files := rankFiles(v, holders...)
	var inView window.Estimate
	for _, f := range files {
		if !slices.Contains(f.item.FilesLeftOut(), f.File) {
			inView += f.size
		}
	}
	room := inView - excess
	clips, someStay := keepWithin(v, files, room)
	if !someStay && room.Unscaled() > tuning.MinClip && files[0].item.Seq != v.Request().Number() {
		best := files[0].item
		ends, _ := keepEnds(v, best, room)
		clips = append(slices.DeleteFunc(clips, func(c chat.Clip) bool { return c.Seq == best.Seq }), ends)
	}
	return clips, max(-room, 0)
}

// restoreNamedFiles returns the clips that bring back the files which a new request names. The planner then leaves out
// others, if it must.
func restoreNamedFiles(v *window.View) (clips []chat.Clip) {
	if v.LatestRequest < v.FirstUnanswered || v.LastClip > v.Request().Seq {
		return nil
	}
	isNamed := func(f chat.File) bool { return mentions(v.Request().Original.Text, f) }
	for _, item := range v.AllItems() {
		if out := item.FilesLeftOut(); slices.ContainsFunc(out, isNamed) {
			clips = append(clips, *v.ClipFiles(item, slices.DeleteFunc(slices.Clone(out), isNamed)))
		}
	}
	return clips
}

func mentions(text string, f chat.File) bool { return strings.Contains(text, path.Base(f.Name)) }

// pastedFile is a file in a message.
type pastedFile struct {
	chat.File
	item *window.Item
	size window.Estimate // what leaving it out frees
	// relevance has a score for each of the recent messages, the newest first. A newer one outweighs all the older.
	relevance []int
}

// rankFiles returns the files of items, the most relevant first. Among equals the larger go first, so that the smallest
// that will do is left out.
func rankFiles(v *window.View, items ...*window.Item) (all []pastedFile) {
	var recent []string
	for _, item := range items {
		for _, f := range listing.Files(item.Original.Text) {
			if recent == nil {
				recent = recentWords(v)
			}
			text := item.Original.Text[f.Start:f.End]
			notice := window.GapNotice(&chat.Clip{Seq: item.Seq}, chat.Gap{File: f.Name})
			if size := v.Estimate(text) - v.Estimate(notice) - splitTokens; size > 0 {
				all = append(all, pastedFile{f, item, size, relevance(f, text, recent)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pastedFile) int {
		return cmp.Or(slices.Compare(b.relevance, a.relevance), cmp.Compare(b.size, a.size))
	})
	return all
}

// relevance scores a file against each of some messages: a point for each name from the message that its text holds,
// and more than all of those if the message names the file.
func relevance(f chat.File, text string, messages []string) []int {
	scores := make([]int, len(messages))
	for i, said := range messages {
		if mentions(said, f) {
			scores[i] = maxNames + 1
		}
		facts := slices.Collect(ledger.Facts(said))
		for _, fact := range facts[:min(len(facts), maxNames)] {
			if strings.Contains(text, fact) {
				scores[i]++
			}
		}
	}
	return scores
}

// recentWords returns the text of the latest request, and then of the newest messages, without results and files.
func recentWords(v *window.View) []string {
	words := func(item *window.Item) string {
		text := item.Original.Text
		for _, f := range slices.Backward(item.Files()) {
			text = text[:f.Start] + text[f.End:]
		}
		return chat.Head(text+"\n"+ledger.Arguments(item.Original), maxBytes)
	}
	recent := []string{""}
	if request := v.Request(); request != nil {
		recent[0] = words(request)
	}
	for i := len(v.Items) - 1; i >= 0 && len(recent) < maxMessages; i-- {
		if m := v.Items[i].Original; m.Role == chat.Assistant || m.IsRequest() && i != v.LatestRequest {
			recent = append(recent, words(&v.Items[i]))
		}
	}
	return recent
}

// keepWithin keeps files, in order, as far as they fit in room. It returns a clip for each message whose files must
// change for that, and whether any file stays.
func keepWithin(v *window.View, files []pastedFile, room window.Estimate) (clips []chat.Clip, someStay bool) {
	var items []*window.Item
	out := map[*window.Item][]chat.File{}
	for _, f := range files {
		if !slices.Contains(items, f.item) {
			items = append(items, f.item)
		}
		if f.size <= room {
			room -= f.size
			someStay = true
		} else {
			out[f.item] = append(out[f.item], f.File)
		}
	}
	for _, item := range items {
		if clip := v.ClipFiles(item, out[item]); !slices.Equal(clip.Files, item.FilesLeftOut()) {
			clips = append(clips, *clip)
		}
	}
	return clips, someStay
}
