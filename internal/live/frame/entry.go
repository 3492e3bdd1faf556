package frame

import "precis/internal/chat"

// Entry is an entry of the log, once it is stored. The fields of its message, mask or compaction stand at the top
// level, beside the entry's own.
type Entry struct {
	HTML string `json:"html"`
	// Encoding is the one that an attachment was read as, if it is not Unicode.
	Encoding string `json:"encoding,omitempty"`
	// Coverage says in words how much a reply rests on of its large texts, and InPart that it is not all.
	Coverage string `json:"coverage,omitempty"`
	InPart   bool   `json:"in_part,omitempty"`
	// Titles has those of the other conversations that a recall quotes, by id.
	Titles map[string]string `json:"titles,omitempty"`
	chat.Entry
	*chat.Message
	*chat.Compaction

	// These hide the fields of the same names above, which several kinds have, or which are too large to send.
	Media  int           `json:"media,omitempty"` // how many pictures the message has
	Usage  *chat.Usage   `json:"usage,omitempty"`
	Masked []chat.Masked `json:"masked,omitempty"`
	Before int           `json:"before,omitempty"`
	After  int           `json:"after,omitempty"`
}

// Type implements Frame.
func (Entry) Type() string { return "entry" }

// NewEntry returns the frame of e, which is rendered as html.
func NewEntry(e *chat.Entry, html string) Entry {
	f := Entry{HTML: html, Entry: *e, Message: e.Message, Compaction: e.Compaction}
	f.Entry.Message = nil
	f.Entry.Compaction = nil
	f.Mask = nil
	switch {
	case e.Message != nil:
		f.Usage = e.Message.Usage
		f.Media = len(e.Message.Media)
		f.Encoding = e.Message.FileEncoding()
	case e.Compaction != nil:
		f.Usage = e.Compaction.Usage
		f.Before = e.Compaction.Before
		f.After = e.Compaction.After
	case e.Mask != nil:
		f.Masked = e.Mask.Masked
		f.Before = e.Mask.Before
		f.After = e.Mask.After
	}
	return f
}
