package chat

// Offer brings deferred tools into view. It is part of the conversation, not of the setup, so that the start of the
// prompt stays as it is.
type Offer struct {
	Tools []Schema `json:"tools,omitempty"`
	Names []string `json:"names,omitempty"` // of tools that are new to the model, and that it is only told of
	// LeftOut names the tools that the model has just asked for, and for which there was no room beside the others.
	LeftOut []string `json:"left_out,omitempty"`
	// Opens makes it the opening offer, in place of the last. That stands before all messages, and outlasts every cut.
	Opens bool `json:"opens,omitempty"`
	// Resumes says that it follows a search, or a call that was put back, and so leads the model back to the request.
	Resumes bool `json:"resumes,omitempty"`
}

// Schema is all that a tool says of itself, as an offer shows it.
type Schema struct {
	Name string `json:"name"`
	Text string `json:"text"` // a line of JSON
}

// ToolNames lists the tools whose schemas o has.
func (o *Offer) ToolNames() (names []string) {
	for _, tool := range o.Tools {
		names = append(names, tool.Name)
	}
	return names
}
