package backend

import (
	"time"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// Translator passes on a reply that arrives in an API other than Chat Completions. A proxy client of that API is
// relayed the service's own events, and any other gets them as Chat Completions.
type Translator struct {
	x        *Exchange
	isNative bool
	answer   openai.Answer
}

// NewTranslator returns the translator for one attempt at a call, whose client may speak the service's API.
func NewTranslator(x *Exchange, isNative bool) *Translator {
	return &Translator{x: x, isNative: isNative, answer: openai.Answer{Model: x.Model, Created: time.Now().Unix()}}
}

// Pass takes one event of the reply with that id, and the words that it adds.
func (t *Translator) Pass(event []byte, id string, words Delta) error {
	hasWords := words != Delta{}
	if hasWords {
		t.x.Emit(words)
	}
	t.answer.ID = id
	switch {
	case t.x.Relay == nil:
	case t.isNative:
		return t.x.Relay(event)
	case hasWords && t.x.Streams():
		return t.x.Relay(t.answer.Words(words.Reasoning, words.Text))
	}
	return nil
}

// End relays the end of a translated reply, or all of it if it is not streamed.
func (t *Translator) End(reply chat.Message) error {
	if t.x.Relay == nil || t.isNative {
		return nil
	}
	if !t.x.Streams() {
		return t.x.Relay(t.answer.Whole(reply))
	}
	for _, event := range t.answer.End(reply) {
		if err := t.x.Relay(event); err != nil {
			return err
		}
	}
	return nil
}
