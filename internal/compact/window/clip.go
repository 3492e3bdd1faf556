package window

import (
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/listing"
)

// Text returns the item's text, clipped if it is.
func (item *Item) Text() string {
	if item.Clip != nil {
		return ApplyClip(item.Original.Text, item.Clip)
	}
	return item.Original.Text
}

// ApplyClip returns text with a notice in the place of each of the clip's gaps.
func ApplyClip(text string, clip *chat.Clip) string {
	var out strings.Builder
	done := 0
	for gap := range clip.Gaps(text) {
		out.WriteString(text[done:gap.Start] + GapNotice(clip, gap))
		done = gap.End
	}
	return out.String() + text[done:]
}

// GapNotice returns what tells the model of one of a clip's gaps.
func GapNotice(clip *chat.Clip, gap chat.Gap) string {
	if gap.File != "" {
		return "[The file " + gap.File + " of #" + strconv.Itoa(clip.Seq) + " is LEFT OUT here, for lack of room]\n"
	}
	return "\n[… " + strconv.Itoa(clip.Missing) + " tokens of #" + strconv.Itoa(clip.Seq) + " CLIPPED here …]\n"
}

// Files returns the files that the user's side has pasted into the item's message.
func (item *Item) Files() []chat.File {
	m := item.Original
	if m.Role == chat.Assistant || m.Role == chat.Note || m.IsResult() {
		return nil
	}
	return listing.Files(m.Text)
}

// FilesLeftOut returns those that its clip leaves out.
func (item *Item) FilesLeftOut() []chat.File {
	if item.Clip == nil {
		return nil
	}
	return item.Clip.Files
}

// ClipFiles returns the clip that leaves files out of item. With none, it lifts the clip that item has.
func (v *View) ClipFiles(item *Item, files []chat.File) *chat.Clip {
	clip := &chat.Clip{Seq: item.Seq}
	clip.Files = slices.SortedFunc(slices.Values(files), func(a, b chat.File) int { return a.Start - b.Start })
	for _, f := range clip.Files {
		clip.Missing += v.Count(chat.Tail(chat.Head(item.Original.Text, f.End), f.End-f.Start))
	}
	return clip
}

// SizeWithoutFiles estimates item, which may be nil, with all its pasted files left out.
func (v *View) SizeWithoutFiles(item *Item) Estimate {
	if item == nil {
		return 0
	}
	files := item.Files()
	if files == nil {
		return item.Tokens
	}
	bare := *item
	bare.Clip = v.ClipFiles(item, files)
	return min(item.Tokens, v.size(&bare, Nowhere))
}

// Fit returns the start of text that takes close to so many tokens and no more. It parts no number.
func (r *Rules) Fit(text string, tokens int) string { return r.fit(text, tokens, chat.Opening) }

// FitEnd is the same for the end of text.
func (r *Rules) FitEnd(text string, tokens int) string { return r.fit(text, tokens, chat.Closing) }

// fit shortens text by take, which returns at most so many bytes of it, until it is within tokens.
func (r *Rules) fit(text string, tokens int, take func(text string, bytes int) string) string {
	const mostBytesPerToken = 8 // twice that of prose, so the first guess is too long and the loop only shortens
	part := take(text, tokens*mostBytesPerToken)
	for part != "" {
		counted := r.Count(part)
		if counted <= tokens {
			break
		}
		inProportion := len(part) * tokens / counted
		part = take(part, min(inProportion, len(part)-1))
	}
	return part
}
