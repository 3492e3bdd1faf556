package proxy

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestBothStepsOfASplitReplyKeepGeminisSignature(t *testing.T) {
	const signature = `{"google":{"thought_signature":"S"}}`
	for _, names := range [][2]string{{"recall", "read"}, {"read", "recall"}} {
		reply := chat.Message{Calls: []chat.Call{{ID: "a", Name: names[0], Extra: signature}, {ID: "b", Name: names[1]}}}
		served, own := reply.Calls[:1], reply.Calls[1:]
		if names[0] != "recall" {
			served, own = own, served
		}
		lookup, rest := splitReply(reply, served, own)
		lab.Equal(t, "the lookup", lookup.Calls[0].Name+lookup.Calls[0].Extra, "recall"+signature)
		lab.Equal(t, "the rest", rest.Calls[0].Name+rest.Calls[0].Extra, "read"+signature)
	}
}
