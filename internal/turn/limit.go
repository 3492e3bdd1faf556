package turn

import (
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/engine"
)

// replyLimits are the names under which a request may limit its reply.
var replyLimits = []string{"max_tokens", "max_completion_tokens", "n_predict"}

// estimateDivisor gives the margin for a prompt whose size is only estimated: a twentieth.
const estimateDivisor = 20

// capReplyLimit returns options with any limit on the reply lowered to what p leaves of the window. With a higher one,
// an engine that shifts its context would silently drop part of the prompt, and others reject the request.
// It adds no limit, since that would override the one that the engine was started with.
func capReplyLimit(options engine.Options, p Prompt) engine.Options {
	room := roomFor(p.View.Model, p.Load.Used)
	options = options.With(nil)
	for _, name := range replyLimits {
		if options[name] != nil && exceeds(options[name], room) {
			options[name] = room
		}
	}
	return options
}

// roomFor returns the most tokens that a reply to a prompt of that size can have.
func roomFor(model chat.Model, prompt int) int {
	room := model.Window - prompt
	if model.Estimated {
		room -= min(prompt/estimateDivisor, room/2)
	}
	return room
}

// replyLimit returns the limit that options set on a reply, or 0 for none.
func replyLimit(options engine.Options) int {
	for _, name := range replyLimits {
		if limit := options.Get(name).Int(); limit > 0 {
			return int(limit)
		}
	}
	return 0
}

// exceeds reports whether a limit is more than room. A negative one means no limit, and one that is no number is left
// for the engine to reject.
func exceeds(limit any, room int) bool {
	text, _ := json.Marshal(limit) // it came from JSON
	var tokens float64
	return json.Unmarshal(text, &tokens) == nil && (tokens < 0 || tokens > float64(room))
}
