package chat

// Passage is a quotation from an earlier message, which recall has put back in view.
type Passage struct {
	Seq       int    `json:"seq"`            // of that message
	Speaker   string `json:"speaker"`        // a role, or a tool's name
	Name      string `json:"name,omitempty"` // of the speaker, where a client gave one
	Date      string `json:"date,omitempty"` // the day on which it was said, in UTC, if that is known
	Text      string `json:"text"`
	Corrected int    `json:"corrected,omitempty"` // the later message that corrects it; only older logs have one
	Reread    bool   `json:"reread,omitempty"`    // it is a result that the model asked for again, line for line
	Dateline  bool   `json:"dateline,omitempty"`  // it is only the date that stood over the passages after it
	Undated   bool   `json:"undated,omitempty"`   // the date of the passage before it does not hold for it
	Place     *Place `json:"place,omitempty"`     // set if it is from a long text
	// Source is set if it is from another conversation, and Seq is then 0.
	Source *Source `json:"source,omitempty"`
}

// IsRemembered reports whether p is from another conversation.
func (p Passage) IsRemembered() bool { return p.Source != nil }

// Place is where a passage stands in its message.
type Place struct {
	Span
	Under []string `json:"under,omitempty"` // its page, headings, column names or speaker, word for word
}
