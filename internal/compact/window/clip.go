package window

import (
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/excerpt"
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
	if clip.Selection != nil {
		return applySelection(text, clip)
	}
	var out strings.Builder
	done := 0
	for gap := range clip.Gaps(text) {
		out.WriteString(text[done:gap.Start] + GapNotice(clip, gap))
		done = gap.End
	}
	return out.String() + text[done:]
}

// applySelection is ApplyClip for a selection, whose notices give ranges that the recall tool opens.
func applySelection(text string, clip *chat.Clip) string {
	var out strings.Builder
	opening, _ := SelectionFrame(clip.Seq, text)
	out.WriteString(opening)
	show := func(kept string) {
		if clip.Selection.Plain {
			kept = excerpt.Plain(kept)
		}
		out.WriteString(kept)
		if kept != "" && !strings.HasSuffix(kept, "\n") {
			out.WriteString("\n")
		}
	}
	done, line := 0, 1
	for gap := range clip.Gaps(text) {
		show(text[done:gap.Start])
		line += strings.Count(text[done:gap.Start], "\n")
		out.WriteString(rangeNotice(Range(text, chat.Span{Start: gap.Start, End: gap.End}, line)))
		line += strings.Count(text[gap.Start:gap.End], "\n")
		done = gap.End
	}
	show(text[done:])
	return out.String()
}

// SelectionFrame returns the line that opens a selection from the message numbered seq, and a notice as long as any.
func SelectionFrame(seq int, text string) (opening, notice string) {
	lines := strconv.Itoa(strings.Count(text, "\n") + 1)
	return "[Only parts of message #" + strconv.Itoa(seq) + " fit. The others are CLIPPED here.]\n",
		rangeNotice("lines " + lines + "-" + lines)
}

func rangeNotice(left string) string { return "[… " + left + " …]\n" }

// Range words a stretch of text that starts in the line with that number. It gives bytes unless it is whole lines.
func Range(text string, span chat.Span, line int) string {
	startsLine := span.Start == 0 || text[span.Start-1] == '\n'
	endsLine := span.End == len(text) || span.End > 0 && text[span.End-1] == '\n'
	if !startsLine || !endsLine {
		return "bytes " + strconv.Itoa(span.Start) + "-" + strconv.Itoa(span.End)
	}
	more := strings.Count(strings.TrimSuffix(span.In(text), "\n"), "\n")
	if more == 0 {
		return "line " + strconv.Itoa(line)
	}
	return "lines " + strconv.Itoa(line) + "-" + strconv.Itoa(line+more)
}

// GapNotice returns what tells the model of one of the gaps of a clip that is no selection.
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
	if files == nil || item.IsSelected() {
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
