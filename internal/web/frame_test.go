package web

import (
	"errors"
	"testing"

	"precis/internal/chat"
)

func FuzzFrame(f *testing.F) {
	f.Add([]byte(`{"type":"send","text":"a","seq":1,"attachments":[{"name":"a","data":"YQ=="}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseFrame(data)
		if known := new(chat.Error); err == nil && parsed.Type == "" || err != nil && !errors.As(err, &known) {
			t.Fatalf("got %+v, %v", parsed, err)
		}
	})
}
