package window

// A step is a reply with the results of its calls. No cut may fall within one.

import "precis/internal/chat"

// IsStep reports whether the item at index i is a reply that had a tool run.
func (v *View) IsStep(i int) bool {
	m := v.Items[i].Original
	answered := i+1 < len(v.Items) && v.Items[i+1].Original.IsResult()
	return m.Role == chat.Assistant && (len(m.Calls) > 0 || answered)
}

// StartsStep reports whether a cut may fall before the item at index i.
func (v *View) StartsStep(i int) bool {
	m := v.Items[i].Original
	return !m.IsResult() && m.Role != chat.Note
}

// StepStart returns the last index up to i at which a cut may fall.
func (v *View) StepStart(i int) int {
	i = min(i, len(v.Items)-1)
	for i > 0 && !v.StartsStep(i) {
		i--
	}
	return i
}

// NextStep returns the first index after i at which a cut may fall.
func (v *View) NextStep(i int) int {
	i++
	for i < len(v.Items)-1 && !v.StartsStep(i) {
		i++
	}
	return i
}

// LastStep returns the last index at which a cut may fall and still keep all that the model has not answered.
func (v *View) LastStep() int { return v.StepStart(v.FirstUnanswered) }
