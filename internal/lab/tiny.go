package lab

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"path/filepath"

	"precis/internal/tokenizer/gguf"
)

// shape is the size of a model of llama.cpp's "llama" architecture, under the names that config.json uses.
type shape struct {
	Width   int     `json:"hidden_size"`
	Hidden  int     `json:"intermediate_size"`
	Layers  int     `json:"num_hidden_layers"`
	Heads   int     `json:"num_attention_heads"`
	KVHeads int     `json:"num_key_value_heads"`
	Context int     `json:"max_position_embeddings"`
	Epsilon float32 `json:"rms_norm_eps"`
	Theta   float32 `json:"rope_theta"`
}

func (s shape) describe(keys metadata, name string) {
	keys["general.architecture"] = "llama"
	keys["general.name"] = name
	keys["llama.embedding_length"] = uint32(s.Width)
	keys["llama.feed_forward_length"] = uint32(s.Hidden)
	keys["llama.block_count"] = uint32(s.Layers)
	keys["llama.context_length"] = uint32(s.Context)
	keys["llama.attention.head_count"] = uint32(s.Heads)
	keys["llama.attention.head_count_kv"] = uint32(s.KVHeads)
	keys["llama.attention.layer_norm_rms_epsilon"] = s.Epsilon
	keys["llama.rope.dimension_count"] = uint32(s.Width / s.Heads)
	keys["llama.rope.freq_base"] = s.Theta
}

// Tiny returns the path of a GGUF with a family's real vocabulary and template, and one untrained layer.
// The engine's counts, rendering, cache and errors are real with it, and quick; its words are noise.
func Tiny(family string) (string, error) {
	path := filepath.Join(Dir(), "tiny", family+".gguf")
	return path, once(path, func(temporary string) error {
		keys, tokens, err := vocabulary(family)
		if err != nil {
			return err
		}
		return writeUntrained(temporary, family, keys, tokens)
	})
}

// untrainedShape returns the shape of a family's untrained model.
func untrainedShape(family string) shape {
	width := 32
	if family == Pruned {
		width = 4 // attention is most of the engine's work, and its cost grows with this
	}
	return shape{Width: width, Hidden: width, Layers: 1, Heads: 1, KVHeads: 1, Context: 1 << 20, Epsilon: 1e-5, Theta: 1e4}
}

// writeUntrained writes a model of one narrow, untrained layer, with a vocabulary of these keys and so many tokens.
func writeUntrained(path, family string, keys metadata, tokens int) error {
	s := untrainedShape(family)
	s.describe(keys, family)
	tensors := []gguf.Tensor{noise("token_embd", s.Width, tokens), noise("output_norm", s.Width)}
	tensors = append(tensors, s.untrainedLayer("blk.0.", "attn_q", "attn_k", "attn_v", "attn_output")...)
	return gguf.Write(path, gguf.Keys(keys), tensors)
}

// untrainedLayer returns the tensors that every layer has, and square ones for the parts that are its own.
func (s shape) untrainedLayer(prefix string, parts ...string) []gguf.Tensor {
	tensors := []gguf.Tensor{noise(prefix+"attn_norm", s.Width), noise(prefix+"ffn_norm", s.Width)}
	for _, part := range append(parts, "ffn_gate", "ffn_up", "ffn_down") {
		tensors = append(tensors, noise(prefix+part, s.Width, s.Width))
	}
	return tensors
}

func noise(name string, shape ...int) gguf.Tensor {
	random := rand.New(rand.NewPCG(1, uint64(len(name))))
	size := 1
	for _, n := range shape {
		size *= n
	}
	data := make([]byte, 0, 4*size)
	for range size {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(random.Float32()-0.5))
	}
	return gguf.Tensor{Name: name + ".weight", Shape: shape, Kind: gguf.F32, Data: data}
}
