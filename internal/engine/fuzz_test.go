package engine

import (
	"strings"
	"testing"
)

func FuzzEvents(f *testing.F) {
	f.Add("data: {\"choices\":[{\"delta\":{\"content\":\"a\",\"tool_calls\":[{\"index\":3,\"function\":{\"arguments\":\"{\"}}]}}]}\r\n\r\n: ping\n\nerror: {}\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		r := &reply{emit: func(Delta) {}}
		_ = readEvents(strings.NewReader(stream), true, func(data []byte) bool { return r.add(data) == nil })
		if m := r.message(); len(m.Calls) > maxCalls || len(m.Text) > 3*len(stream) {
			t.Fatalf("%d calls and %d bytes from %d", len(m.Calls), len(m.Text), len(stream))
		}
	})
}
