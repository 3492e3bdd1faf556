package lab

import (
	"encoding/json"
	"slices"
	"strings"
)

// Sorts scripts a model that is asked about the user's messages. It has what to answer for a message that holds some
// words, such as "rule" or "fact". Any other message is "chat". A rule's topic may follow after a colon, and after that
// "reverses" if it takes earlier rules back, or "several" if it holds more than one: "rule: language reverses".
// One that "narrows" seems to take them back, but is only for some cases. One that "reports" is no rule when the
// model is asked again.
type Sorts map[string]string

// How the last message of each such question starts.
const (
	asksSorts   = "1. "
	asksTopic   = "Rule: "
	asksVerdict = "First: "
	asksOfOne   = "Message: " // its parts, its cases, or whether it is a wish
)

// Reply answers the last message of such a question, in the manner of the last example's answer.
func (s Sorts) Reply(example, asked string) string {
	switch {
	case example == "wish" && strings.HasPrefix(asked, asksOfOne):
		return map[bool]string{true: "report", false: "wish"}[strings.HasSuffix(s.of(asked), "reports")]
	case strings.HasPrefix(asked, asksTopic):
		_, about, _ := strings.Cut(s.of(asked), ": ")
		topic, _, _ := strings.Cut(about, " ")
		return topic
	case strings.HasPrefix(asked, asksVerdict):
		_, later, _ := strings.Cut(asked, "\n")
		takesBack := strings.HasSuffix(s.of(later), "reverses") || strings.HasSuffix(s.of(later), "narrows")
		return map[bool]string{true: "taken", false: "unchanged"}[takesBack]
	case strings.HasPrefix(asked, asksOfOne) && strings.HasSuffix(s.of(asked), "several"):
		return "this; that"
	case strings.HasPrefix(asked, asksOfOne) && strings.HasSuffix(s.of(asked), "narrows"):
		return "recipes"
	case strings.HasPrefix(asked, asksOfOne):
		return "all"
	}
	answers := map[string]string{}
	for line := range strings.Lines(asked) {
		number, _, _ := strings.Cut(line, " ")
		answers[number], _, _ = strings.Cut(s.of(line), ": ")
	}
	reply, _ := json.Marshal(answers) // strings always encode
	return string(reply)
}

func (s Sorts) of(message string) string {
	for words, answer := range s {
		if strings.Contains(message, words) {
			return answer
		}
	}
	return "chat"
}

// isSorting tells such a question by its last message, and by the example before it, which starts alike.
func isSorting(example, asked string) bool {
	return slices.ContainsFunc([]string{asksSorts, asksTopic, asksVerdict, asksOfOne}, func(start string) bool {
		return strings.HasPrefix(asked, start) && strings.Contains("\n"+example, "\n"+start)
	})
}
