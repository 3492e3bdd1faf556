package recall

import (
	"regexp"
	"strings"
)

// manner matches a sentence that tells the model how to reply, in the commonest wordings. It held for its own chat, but
// a small model obeys it when it is quoted in another, whatever label stands over it.
var manner = regexp.MustCompile(`(?i)(^|, )((please|always|only) )*` +
	`(answer|reply|respond|antworte|réponds|répondez|responde|rispondi|отвечай) |^(pretend|act as) `)

// withoutManner returns a user's text without such sentences at its ends. What is left is still word for word.
func withoutManner(text string) string {
	from, to := 0, 0
	for start, end := range spans(text, 0) {
		if manner.MatchString(strings.TrimSpace(text[start:end])) {
			continue
		}
		if to == 0 {
			from = start
		}
		to = end
	}
	return strings.TrimSpace(text[from:to])
}
