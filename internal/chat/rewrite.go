package chat

// Rewrite is what a call would do to a file, for the person who is asked to allow it.
type Rewrite struct {
	Path     string `json:"path"`
	Replaces bool   `json:"replaces"` // the file exists
	Size     int    `json:"size"`     // bytes that it has now
	// Uncompared says why there is no difference to show, if that is so.
	Uncompared string `json:"uncompared,omitempty"`
	Recoded    bool   `json:"recoded,omitempty"` // its encoding or its line ends change
	Added      int    `json:"added"`             // lines
	Removed    int    `json:"removed"`
	// Difference has lines that start with "+", "-" or " ". One that starts with "@" names the line that follows.
	Difference string `json:"difference"`
	Omitted    int    `json:"omitted,omitempty"` // added and removed lines that Difference has no room for
}

// Effect describes the rewrite in a sentence or two.
func (r *Rewrite) Effect() string {
	if !r.Replaces {
		return "This creates " + r.Path + "."
	}
	effect := "This overwrites " + r.Path + ", which exists (" + Plural(r.Size, "byte") + "). "
	switch {
	case r.Uncompared != "":
		return effect + "No difference can be shown, since " + r.Uncompared + "."
	case r.Added+r.Removed == 0:
		effect += "Its text stays the same."
	default:
		effect += "It removes " + Plural(r.Removed, "line") + " and adds " + Number(r.Added) + "."
	}
	if r.Recoded {
		effect += " Its encoding or line ends change."
	}
	return effect
}
