package journal

import (
	"regexp"
	"slices"
	"strings"
)

// thinned opens a journal that has lost lines, so that the model does not take it for all that it has done.
const thinned = "(Some older lines are left out.)\n"

// ownLine matches the line of a step, with its outcome, or of a reply.
var ownLine = regexp.MustCompile(`^#\d+ (?:you replied: .*|.* → (.*))\n$`)

// Thin takes out the oldest lines until the rest fits, and returns how many were steps. It leaves those with findings,
// and those that hold any part of the exact texts, so the rest may still not fit.
func (j *Journal) Thin(fits func(string) bool, exact []string) (steps int) {
	rest := strings.TrimPrefix(j.Text, thinned)
	kept := thinned
	for line := range strings.Lines(rest) {
		if fits(j.Text) {
			break
		}
		rest = rest[len(line):]
		parts := ownLine.FindStringSubmatch(line)
		if parts == nil || j.Task.Concerns(strings.Split(parts[1], FindingsGap)) || quotes(line, exact) {
			kept += line
			continue
		}
		if parts[1] != "" {
			steps++
		}
		j.Text = kept + rest
	}
	return steps
}

// quotes reports whether a line of the journal ends in a whole line of one of texts.
func quotes(line string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		for quoted := range strings.SplitSeq(text, "\n") {
			if quoted != "" && strings.HasSuffix(line, quoted+"\n") {
				return true
			}
		}
		return false
	})
}
