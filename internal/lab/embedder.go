package lab

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"precis/internal/launch"
)

// EmbeddingModel is a small English model for recall by meaning.
const EmbeddingModel = "sentence-transformers/all-MiniLM-L6-v2"

var bertNames = strings.NewReplacer(
	"embeddings.word_embeddings", "token_embd",
	"embeddings.position_embeddings", "position_embd",
	"embeddings.token_type_embeddings", "token_types",
	"embeddings.LayerNorm", "token_embd_norm",
	"encoder.layer", "blk",
	"attention.self.query", "attn_q",
	"attention.self.key", "attn_k",
	"attention.self.value", "attn_v",
	"attention.output.dense", "attn_output",
	"attention.output.LayerNorm", "attn_output_norm",
	"intermediate.dense", "ffn_up",
	"output.dense", "ffn_down",
	"output.LayerNorm", "layer_output_norm",
)

// Embedder returns the path of a GGUF of EmbeddingModel, converted from its makers' safetensors.
func Embedder() (string, error) {
	converted := filepath.Join(Dir(), path.Base(EmbeddingModel)+".gguf")
	return converted, once(converted, func(temporary string) error {
		files, err := launch.NewHuggingFace().Fetch(context.Background(), EmbeddingModel,
			launch.Files("vocab.txt", "model.safetensors"), report)
		if err != nil {
			return fmt.Errorf("fetch %s: %w", EmbeddingModel, err)
		}
		words, err := os.ReadFile(files[0])
		if err != nil {
			return err
		}
		stored, err := readTensors(files[1])
		if err != nil {
			return err
		}
		stored = slices.DeleteFunc(stored, func(t storedTensor) bool {
			return t.Dtype != "F32" || strings.HasPrefix(t.name, "pooler")
		})
		var tensors []tensor
		for _, t := range stored {
			tensors = append(tensors, tensor{name: bertNames.Replace(t.name), shape: t.Shape, kind: tensorF32, data: t.data})
		}
		return writeGGUF(temporary, bertKeys(strings.Split(strings.TrimSuffix(string(words), "\n"), "\n")), tensors)
	})
}

func bertKeys(tokens []string) metadata {
	const normal, control = 1, 3
	kinds := slices.Repeat([]int32{normal}, len(tokens))
	for i, token := range tokens { // llama.cpp marks the start of a word, where BERT marks its rest
		if rest, inner := strings.CutPrefix(token, "##"); inner {
			tokens[i] = rest
		} else if len(token) > 2 && token[0] == '[' {
			kinds[i] = control
		} else {
			tokens[i] = "▁" + token
		}
	}
	keys := metadata{
		"general.architecture": "bert", "bert.attention.layer_norm_epsilon": float32(1e-12), "bert.attention.causal": false,
		"tokenizer.ggml.model": "bert", "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds,
	}
	for key, n := range map[string]uint32{
		"bert.block_count":                6,
		"bert.context_length":             512,
		"bert.embedding_length":           384,
		"bert.feed_forward_length":        1536,
		"bert.attention.head_count":       12,
		"bert.pooling_type":               1,
		"tokenizer.ggml.token_type_count": 2,
	} {
		keys[key] = n
	}
	return keys
}

// StartEmbedder runs llama-server on EmbeddingModel.
func StartEmbedder(t testing.TB) *Engine {
	Heavy(t, "models")
	return Start(t, Must(Embedder())(t), 2048, "--embeddings")
}
