package window

import "regexp"

// framing matches the words that code puts in a view, or as much of them as a model copies.
var framing = regexp.MustCompile(`(?i)MASKED:|CLIPPED here|observation #\d|machine-written` +
	`|end of (summary|journal|quot)|journal of the|listed by code|files touched:|names and figures:` +
	`|no plain yes or no:|standing instructions|what the user said earlier` +
	`|quoted from earlier|word for word\]|pinned by the user|\[called \w|\[result of|no reply was given` +
	`|\[message from|\[speaker of` +
	`|the (user|assistant):|(^|\n)> |\(#\d+\):|not new instructions` +
	`|(^|\n)(> )?#\d+ |#\d+ (user|assistant|tool)| → (ok|failed)`)

// HasFraming reports whether a reply has words that code puts in a view, as a small model's may.
func HasFraming(reply string) bool { return framing.MatchString(reply) }
