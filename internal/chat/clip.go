package chat

import "iter"

// Clip shortens a message in the view. It keeps the two ends of the text, or else all but some files.
// Read it through Gaps.
type Clip struct {
	Seq     int    `json:"seq"`
	Head    int    `json:"head"`            // bytes kept from the start
	Tail    int    `json:"tail"`            // bytes kept from the end
	Files   []File `json:"files,omitempty"` // the files that are left out, in order; Head and Tail are then not read
	Missing int    `json:"missing"`         // tokens left out; a clip that leaves out none lifts an earlier one
}

// File is the part of a message's text that holds one named file.
type File struct {
	Name  string `json:"name"`
	Start int    `json:"start"` // in bytes
	End   int    `json:"end"`
}

// Gap is a stretch of a text that a clip leaves out.
type Gap struct {
	Start, End int    // in bytes
	File       string // the name of the file that it is, if any
}

// Gaps yields what c leaves out of text. They are in order and within the text, whatever an imported clip says.
func (c *Clip) Gaps(text string) iter.Seq[Gap] {
	return func(yield func(Gap) bool) {
		if c.Files == nil {
			start := len(Head(text, c.Head))
			yield(Gap{Start: start, End: max(len(text)-len(Tail(text, c.Tail)), start)})
			return
		}
		done := 0
		for _, f := range c.Files {
			if f.Start < done || f.End < f.Start || f.End > len(text) {
				continue
			}
			if !yield(Gap{f.Start, f.End, f.Name}) {
				return
			}
			done = f.End
		}
	}
}

// fitsAny reports whether c, made for one text, can shorten another.
func (c *Clip) fitsAny(text string) bool {
	if c.Files != nil || c.Head < 0 || c.Tail < 0 || c.Head+c.Tail >= len(text) {
		return false
	}
	return !SplitsNumber(text, c.Head) && !SplitsNumber(text, len(text)-c.Tail)
}
