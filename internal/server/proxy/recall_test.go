package proxy

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/turn"
)

func TestBothStepsOfASplitReplyKeepGeminisSignature(t *testing.T) {
	const signature = `{"google":{"thought_signature":"S"}}`
	for _, names := range [][2]string{{"recall", "read"}, {"read", "recall"}} {
		reply := chat.Message{Calls: []chat.Call{{ID: "a", Name: names[0], Extra: signature}, {ID: "b", Name: names[1]}}}
		served, own := turn.AllServerTools().Split(reply.Calls)
		lookup, rest := splitReply(reply, served, own)
		lab.Equal(t, "the lookup", lookup.Calls[0].Name+lookup.Calls[0].Extra, "recall"+signature)
		lab.Equal(t, "the rest", rest.Calls[0].Name+rest.Calls[0].Extra, "read"+signature)
	}
}
