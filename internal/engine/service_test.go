package engine_test

import (
	"testing"

	"precis/internal/engine"
	"precis/internal/lab"
)

func TestOnlyAnAddressBeyondThePrivateNetworkIsOutside(t *testing.T) {
	for address, want := range map[string]string{
		"http://127.0.0.1:8081":   "",
		"http://[::1]:8081":       "",
		"http://192.168.1.4":      "",
		"http://embedder:8080":    "",
		"http://box.local":        "",
		"https://api.example.com": "api.example.com",
		"http://203.0.113.7:81":   "203.0.113.7:81",
	} {
		lab.Equal(t, address, (&engine.Client{URL: address}).Service(), want)
	}
}
