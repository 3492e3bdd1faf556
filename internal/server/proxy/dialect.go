package proxy

import "precis/internal/chat"

// dialect is one API's way of putting a request, and of answering it. A value serves one request, and writes to the
// response that it was made with. Another API needs its JSON in a package below wire, a dialect, and a line in
// dialects.
type dialect interface {
	// read completes a request from the members of its body: the setup, the options, and how to read a message.
	read(*request) error
	// beat shows a streaming client that its answer is still under way.
	beat()
	// relay passes one of the engine's events on.
	relay(event []byte) error
	// again says that the reply so far only looked something up, and that another follows.
	again()
	// finish ends the answer, given the reply as the client is to have it.
	finish(reply chat.Message)
	// fail ends the answer with an error, even if a stream has begun.
	fail(error)
}

// dialects returns each API by its route.
func (p *Proxy) dialects() map[string]func(*response) dialect {
	return map[string]func(*response) dialect{
		"POST /v1/chat/completions":  newCompletionsAPI,
		"POST /v1/messages":          newMessagesAPI,
		"POST /v1/responses":         p.newResponsesAPI,
		"POST /v1/responses/compact": p.newCompactAPI,
	}
}
