package openai

import (
	"strings"
	"testing"

	"precis/internal/engine/backend"
)

func FuzzEvents(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"a","tool_calls":[{"index":3,"function":{"arguments":"{"}}]}}]}` +
		"\r\n\r\n: ping\n\nerror: {}\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		r := &reply{emit: func(backend.Delta) {}}
		for event, err := range backend.ServerSentEvents(strings.NewReader(stream)) {
			if err != nil {
				t.Fatal(err)
			}
			if _, err := r.add(event); err != nil {
				break
			}
		}
		m := r.message()
		if len(m.Calls) > maxCalls {
			t.Errorf("%d calls", len(m.Calls))
		}
		const growth = len("\uFFFD") // which stands in for each byte that is no UTF-8
		if len(m.Text) > growth*len(stream) {
			t.Errorf("%d bytes of text from %d", len(m.Text), len(stream))
		}
	})
}
