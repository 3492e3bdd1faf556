package install

import (
	"context"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"precis/internal/engine"
)

// The ports on which engines listen unless they are told otherwise.
const (
	llamaPort    = "9931"
	oldLlamaPort = "8080"
	ollamaPort   = "11434"
	lmStudioPort = "1234"
)

// findTimeout is short, since startup blocks on Find and the engines are local.
const findTimeout = time.Second

// UsualAddresses returns where llama-server, Ollama and LM Studio are looked for, in order of preference.
func UsualAddresses() []string {
	var addresses []string
	for _, port := range []string{llamaPort, oldLlamaPort, configuredOllamaPort(), lmStudioPort} {
		addresses = append(addresses, "http://127.0.0.1:"+port)
	}
	return addresses
}

func configuredOllamaPort() string {
	_, port, err := net.SplitHostPort(strings.TrimPrefix(strings.TrimRight(os.Getenv("OLLAMA_HOST"), "/"), "http://"))
	if err != nil || port == "" {
		return ollamaPort
	}
	return port
}

// Found is an engine that was running already.
type Found struct {
	URL string
	engine.Identity
}

// Preferred reports whether the engine can be used without asking. Ollama and LM Studio run in the background of many
// machines, with models for other purposes; any other engine, or one on llama-server's port, was started on purpose.
func (f Found) Preferred() bool {
	address, err := url.Parse(f.URL)
	onLlamaPort := err == nil && slices.Contains([]string{llamaPort, oldLlamaPort}, address.Port())
	return onLlamaPort || !f.Daemon
}

// Find returns the engines that answer at the addresses, in their order.
func Find(ctx context.Context, addresses []string, key string) []Found {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	found := make([]Found, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() {
			client := &engine.Client{URL: address, Key: key}
			if identity, err := client.Identify(ctx); err == nil {
				found[i] = Found{URL: address, Identity: identity}
			}
		})
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(f Found) bool { return f.URL == "" })
}
