package window

// A document is a text that is too large for the window, and that a person may ask about: an attached file, a paste,
// or a file or page that a tool has read. The view has a selection of it, and each request gets passages or notes.

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/excerpt"
	"precis/internal/compact/listing"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/tuning"
)

// Document is a message that holds one.
type Document struct {
	Seq     int
	Message *chat.Message
	Recent  bool // it is in view, if only in part, or came a few requests ago
}

// IsLong reports whether a message is long enough to hold a document.
func IsLong(m *chat.Message) bool { return len(m.Text) >= tuning.MinDocument }

// Documents returns those of which the view does not show all, oldest first. What a tool has read counts only while it
// is in view, since an agent soon moves on.
func (v *View) Documents() (all []Document) {
	requests := 0 // since the message
	for i := len(v.Path) - 1; i >= 0; i-- {
		e := &v.Path[i]
		if e.Kind != chat.KindMessage || v.undone[e.Seq] {
			continue
		}
		if IsLong(e.Message) && v.pinned[e.Seq] == 0 && v.holdsDocument(e) && !v.Shows(e.Seq, 0, len(e.Message.Text)) {
			recent := requests <= tuning.RecentRequests || v.Shows(e.Seq, 0, 0)
			all = append(all, Document{Seq: e.Seq, Message: e.Message, Recent: recent})
		}
		if e.IsRequest() {
			requests++
		}
	}
	slices.Reverse(all)
	return all
}

func (v *View) holdsDocument(e *chat.Entry) bool {
	m := e.Message
	isSelected := v.clips[e.Seq] != nil && v.clips[e.Seq].Selection != nil
	switch {
	case m.IsRequest(): // with as many bytes as the window has tokens, it takes a quarter of that, and is mostly pasted
		return isSelected || len(m.Text) >= v.Model.Window && listing.Files(m.Text) == nil
	case m.IsResult():
		item := v.Item(e.Seq)
		return isSelected && item != nil && item.Masked == nil && v.ReadsText(item)
	}
	return m.Tool == chat.Attachment
}

// ReadsText reports whether an item answers a call for the text of a file or of a web page.
func (v *View) ReadsText(item *Item) bool {
	reply := v.ReplyBefore(item)
	return reply != nil && item.Original.IsResult() && toolcall.ReadsText(toolcall.Answered(reply, item.Original))
}

// Question returns the user's latest request, without the document that it may hold.
func (v *View) Question() string {
	if v.Request() == nil {
		return ""
	}
	if v.Reading != nil && v.Reading.Question != nil {
		return v.QuestionAt(v.Reading.Question)
	}
	text := v.Request().Original.Text
	if !v.Request().IsSelected() {
		return text
	}
	return excerpt.Questions(text)[0].In(text)
}

// QuestionAt returns the words that a reading's Question stands for.
func (v *View) QuestionAt(question *chat.Span) string {
	switch {
	case question == nil:
		return v.Request().Original.Text
	case question.Len() <= 0:
		return v.Setup.System
	}
	return question.In(v.Request().Original.Text)
}

// IsSelected reports whether the view has a selection of an item, which may be nil.
func (item *Item) IsSelected() bool {
	return item != nil && item.Clip != nil && item.Clip.Selection != nil
}

// SetupTokens estimates the system prompt and the tools.
func (v *View) SetupTokens() int {
	return v.HiddenSetup + v.Count(v.Setup.System) + v.Count(string(v.Tools()))
}

// DocumentBudget returns the most tokens that the passages of documents, or the notes on them, may add to v.
func (v *View) DocumentBudget() int {
	fixed := v.SetupTokens() + v.OpeningOfferSize()
	space := v.Limit(fixed) - fixed - (v.HeadSize() + v.Unanswered()).Unscaled()
	return min(v.OfWindow(v.Policy.Document), Share(space, tuning.MaxDocumentShare), tuning.MaxDocument)
}
