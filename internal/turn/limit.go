package turn

import (
	"encoding/json"

	"precis/internal/engine"
)

// replyLimits are the names under which a request may limit its reply.
var replyLimits = []string{"max_tokens", "max_completion_tokens", "n_predict"}

// estimateDivisor: a prompt that was only estimated is taken to be up to a twentieth larger.
const estimateDivisor = 20

// withinWindow returns options whose limit on the reply fits in what p leaves of the window. Past it, an engine that
// shifts its context would silently forget the prompt, and others refuse the request. A limit that fits is kept.
// None is added, since it would outrank one that the engine was started with.
func withinWindow(options engine.Options, p Prompt) engine.Options {
	model := p.View.Model
	room := model.Window - p.Load.Used
	if model.Estimated {
		room -= min(p.Load.Used/estimateDivisor, room/2)
	}
	options = options.With(nil)
	for _, name := range replyLimits {
		if options[name] != nil && exceeds(options[name], room) {
			options[name] = room
		}
	}
	return options
}

// exceeds reports whether a limit is more than room. A negative one means no limit, and one that is no number is left
// for the engine to refuse.
func exceeds(limit any, room int) bool {
	text, _ := json.Marshal(limit) // it came from JSON
	var tokens float64
	return json.Unmarshal(text, &tokens) == nil && (tokens < 0 || tokens > float64(room))
}
