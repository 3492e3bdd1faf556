package chat

import "iter"

// Clip shortens a message in the view. It keeps a selection, or all but some files, or else the two ends of the text.
// Read it through Gaps.
type Clip struct {
	Seq       int        `json:"seq"`
	Selection *Selection `json:"selection,omitempty"`
	Files     []File     `json:"files,omitempty"` // the files that are left out, in order
	Head      int        `json:"head"`            // bytes kept from the start
	Tail      int        `json:"tail"`            // bytes kept from the end
	Missing   int        `json:"missing"`         // tokens left out; a clip that leaves out none lifts an earlier one
}

// Selection is the stretches of a text that were chosen to stand for all of it.
type Selection struct {
	Kept  []Span `json:"kept"`            // in order
	Plain bool   `json:"plain,omitempty"` // they are shown without a terminal's colours, redrawn lines and clocks
}

// Span is a stretch of a text, in bytes.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// In returns the stretch of text, or as much of it as text has.
func (s Span) In(text string) string { return Tail(Head(text, s.End), min(s.End, len(text))-s.Start) }

// Len returns its bytes.
func (s Span) Len() int { return s.End - s.Start }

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
	if c.Selection != nil {
		return c.Selection.gaps(text)
	}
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

func (s *Selection) gaps(text string) iter.Seq[Gap] {
	return func(yield func(Gap) bool) {
		done := 0
		for _, kept := range s.Kept {
			if kept.Start < done || kept.End < kept.Start || kept.End > len(text) {
				continue
			}
			if kept.Start > done && !yield(Gap{Start: done, End: kept.Start}) {
				return
			}
			done = kept.End
		}
		if done < len(text) {
			yield(Gap{Start: done, End: len(text)})
		}
	}
}

// fitsAny reports whether c, made for one text, can shorten another.
func (c *Clip) fitsAny(text string) bool {
	if c.Selection != nil || c.Files != nil || c.Head < 0 || c.Tail < 0 || c.Head+c.Tail >= len(text) {
		return false
	}
	return !SplitsNumber(text, c.Head) && !SplitsNumber(text, len(text)-c.Tail)
}
