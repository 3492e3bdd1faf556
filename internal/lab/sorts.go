package lab

import (
	"encoding/json"
	"strings"
)

// Sorts scripts a model that is asked about the user's messages. It has what to answer for a message that holds some
// words, such as "rule" or "fact". Any other message is "chat". For a rule, the answer to the question about
// withdrawals may follow after a colon, as in "rule: language reverses".
type Sorts map[string]string

// Reply answers a numbered list of messages, in the manner of an example's answer.
func (s Sorts) Reply(example, list string) string {
	answers := map[string]string{}
	for line := range strings.Lines(list) {
		number, _, _ := strings.Cut(line, " ")
		sort, bearing, _ := strings.Cut(s.of(line), ": ")
		answers[number] = sort
		if strings.Contains(example, "reverses") {
			answers[number] = bearing
		}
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

// isSorting tells such a question by its last two messages: an example's answer, and the list.
func isSorting(example, list string) bool {
	return strings.HasPrefix(example, `{"1. `) && strings.HasPrefix(list, "1. ")
}
