package chat

// Clip shortens a message in the view to its two ends.
type Clip struct {
	Seq     int `json:"seq"`
	Head    int `json:"head"`    // bytes kept from the start
	Tail    int `json:"tail"`    // bytes kept from the end
	Missing int `json:"missing"` // tokens left out between them; 0 lifts an earlier clip
	// Files, if set, are all that is left out. Head and Tail then only say where the first starts and the last ends.
	Files []File `json:"files,omitempty"`
}

// fitsAny reports whether c, made for one text, can shorten another.
func (c Clip) fitsAny(text string) bool {
	if c.Files != nil || c.Head < 0 || c.Tail < 0 || c.Head+c.Tail >= len(text) {
		return false
	}
	return !SplitsNumber(text, c.Head) && !SplitsNumber(text, len(text)-c.Tail)
}

// File is the part of a message's text that holds one named file.
type File struct {
	Name  string `json:"name"`
	Start int    `json:"start"` // in bytes
	End   int    `json:"end"`
}
