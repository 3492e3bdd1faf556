package chat

import "slices"

// Fork is a branch that the log does not have yet.
type Fork struct {
	Parent  int     `json:"parent"`  // the entry of the log after which it starts
	Entries []Entry `json:"entries"` // numbered as they would be stored
}

// Path returns the branch as it would be. The log must reach the fork's parent.
func (f *Fork) Path(log []Entry) []Entry { return slices.Concat(Path(log, f.Parent), f.Entries) }
