package reading

import (
	"slices"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/outline"
	"precis/internal/compact/window"
)

// source is one of the texts that a round reads. A round counts its bytes through all of them, one after the other.
type source struct {
	title   string
	text    string
	read    chat.Span // the stretch of text that is to be read
	before  int       // the bytes of the sources before it
	outline *outline.Outline
}

type sources []source

func (all sources) with(title, text string, read chat.Span) sources {
	if strings.TrimSpace(read.In(text)) == "" {
		return all
	}
	return append(all, source{title: title, text: text, read: read, before: all.bytes(), outline: outline.Of(text)})
}

func (all sources) bytes() int {
	if len(all) == 0 {
		return 0
	}
	last := &all[len(all)-1]
	return last.before + last.read.Len()
}

func (all sources) contents() (texts []string) {
	for _, s := range all {
		texts = append(texts, s.read.In(s.text))
	}
	return texts
}

// at returns the source that has one of the round's bytes, and that byte's offset in its text.
func (all sources) at(offset int) (*source, int) {
	s := &all[slices.IndexFunc(all, func(s source) bool { return offset < s.before+s.read.Len() })]
	return s, s.read.Start + offset - s.before
}

// sourcesOf returns what a reading's first round reads.
func sourcesOf(v *window.View, r *chat.Reading) (all sources) {
	if r.Audit {
		text := transcript(v)
		return all.with("the conversation", text, chat.Span{End: len(text)})
	}
	for _, seq := range r.Documents {
		if e := chat.Find(v.Path, seq); e != nil && e.Message != nil {
			all = all.with(e.Message.Title(), e.Message.Text, documentIn(v.Path, e))
		}
	}
	return all
}

// documentIn returns the stretch of a message that is its document: all but the line that names a file, or the request
// that came with a paste.
func documentIn(path []chat.Entry, e *chat.Entry) chat.Span {
	text := e.Message.Text
	whole := chat.Span{End: len(text)}
	if _, isFile := e.Message.FileName(); isFile {
		whole.Start = strings.IndexByte(text, '\n') + 1
	}
	next := slices.IndexFunc(path, func(later chat.Entry) bool {
		return later.Seq > e.Seq && (later.IsRequest() || later.Reading != nil)
	})
	if !e.IsRequest() || next < 0 || path[next].Reading == nil {
		return whole
	}
	return besides(path[next].Reading.Question, text)
}

// besides returns the stretch of a text that is left beside a question at one of its ends, which may be nil.
func besides(question *chat.Span, text string) chat.Span {
	switch {
	case question == nil || question.Start < 0 || question.Len() <= 0 || question.End > len(text):
		return chat.Span{End: len(text)}
	case question.Start < len(text)-question.End:
		return chat.Span{Start: question.End, End: len(text)}
	}
	return chat.Span{End: question.Start}
}

// transcript returns all the messages before the latest request, as they were said.
func transcript(v *window.View) string {
	var all strings.Builder
	for _, item := range v.Originals().Items {
		if item.Seq < v.Request().Seq {
			all.WriteString(item.Original.Labelled() + "\n\n")
		}
	}
	return all.String()
}

// partFrom returns the part of s that starts at an offset and takes at most so many tokens. It ends before a heading,
// a paragraph, a line, a sentence or a word, unless that would lose more than half.
func (s *source) partFrom(v *window.View, start, tokens int) chat.Span {
	rest := s.text[start:s.read.End]
	fits := len(v.Fit(rest, tokens))
	if strings.TrimSpace(rest[fits:]) == "" {
		return chat.Span{Start: start, End: s.read.End}
	}
	ends := []int{
		s.outline.Heading(start+fits).Start - start,
		strings.LastIndex(rest[:fits], "\n\n") + len("\n\n"),
		strings.LastIndex(rest[:fits], "\n") + len("\n"),
		max(strings.LastIndex(rest[:fits], ". ")+len(". "), strings.LastIndex(rest[:fits], "。")+len("。")),
		strings.LastIndex(rest[:fits], " ") + len(" "),
	}
	for _, end := range ends {
		if end > max(fits/2, utf8.UTFMax) && end <= fits {
			return chat.Span{Start: start, End: start + end}
		}
	}
	return chat.Span{Start: start, End: start + max(fits, len(chat.Head(rest, utf8.UTFMax)), 1)}
}

// toNextSection returns a part as far as its first heading that has at least so many tokens before it.
func (s *source) toNextSection(v *window.View, part chat.Span, least int) chat.Span {
	next := s.outline.NextSection(part.Start + len(v.Fit(part.In(s.text), least)))
	return chat.Span{Start: part.Start, End: min(part.End, next)}
}

// heading returns the one under which all of a part stands, or "".
func (s *source) heading(part chat.Span) string {
	heading := s.outline.Heading(part.End - 1)
	if heading.Start > part.Start {
		return ""
	}
	return strings.TrimSpace(heading.In(s.text))
}

// where words a part of s for people.
func (s *source) where(part chat.Span) string {
	return window.Range(s.text, part, strings.Count(s.text[:part.Start], "\n")+1) + " of " + s.title
}

// titleOver returns, as lines, the first words of s for a part that starts at a later offset. They say what it is.
func (s *source) titleOver(offset int) string {
	const searched, shown = 400, 80 // bytes
	if offset == s.read.Start {
		return ""
	}
	return chat.Line(chat.Head(s.read.In(s.text), searched), shown) + "\n[…]\n"
}

// labelsOver returns, as lines, the page, headings and column names that hold at an offset.
func (s *source) labelsOver(offset int) (lines string) {
	for _, label := range s.outline.Over(offset) {
		lines += strings.TrimSpace(label.In(s.text)) + "\n"
	}
	return lines
}
