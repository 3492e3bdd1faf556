package proxy

import "precis/internal/chat"

// clientAPI adapts one of the APIs that clients speak: it parses a request, and writes the answer. A value serves one
// request, and writes to the response that it was made with. To add an API, put its JSON in a package below wire,
// implement this interface, and add its route below.
type clientAPI interface {
	// read completes a request from the members of its body: the setup, the options, and how to read a message.
	read(*request) error
	// heartbeat sends a keep-alive event to a streaming client.
	heartbeat()
	// relay passes one of the engine's events on.
	relay(event []byte) error
	// nextReply says that the reply so far was a lookup, and that another reply follows in the same answer.
	nextReply()
	// finish ends the answer, given the reply as the client is to have it.
	finish(reply chat.Message)
	// fail ends the answer with an error, even if a stream has begun.
	fail(error)
}

// clientAPIs returns the constructor of each API, by its route.
func (p *Proxy) clientAPIs() map[string]func(*response) clientAPI {
	return map[string]func(*response) clientAPI{
		"POST /v1/chat/completions":  newCompletionsAPI,
		"POST /v1/messages":          newMessagesAPI,
		"POST /v1/responses":         p.newResponsesAPI,
		"POST /v1/responses/compact": p.newCompactAPI,
	}
}
