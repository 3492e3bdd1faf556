package lab

import (
	"context"
	"testing"

	"precis/internal/engine/install"
)

// Embedder returns the path of the GGUF of the embedder that Précis runs by default.
func Embedder() (string, error) {
	return install.NewHuggingFace().Embedder(context.Background(), report)
}

// StartEmbedder runs llama-server on that model.
func StartEmbedder(t testing.TB) *Engine {
	Heavy(t, "models")
	return Start(t, Must(Embedder())(t), 2048, "--embeddings")
}
