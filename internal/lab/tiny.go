package lab

import (
	"math"
	"math/rand/v2"
	"path/filepath"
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
	keys["general.architecture"], keys["general.name"] = "llama", name
	keys["llama.attention.layer_norm_rms_epsilon"], keys["llama.rope.freq_base"] = s.Epsilon, s.Theta
	for key, n := range map[string]int{
		"embedding_length": s.Width, "feed_forward_length": s.Hidden, "block_count": s.Layers, "context_length": s.Context,
		"attention.head_count": s.Heads, "attention.head_count_kv": s.KVHeads, "rope.dimension_count": s.Width / s.Heads,
	} {
		keys["llama."+key] = uint32(n)
	}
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
		const width = 32
		shape{Width: width, Hidden: width, Layers: 1, Heads: 1, KVHeads: 1, Context: 1 << 20, Epsilon: 1e-5, Theta: 1e4}.describe(keys, family)
		tensors := []tensor{noise("token_embd", width, tokens), noise("output_norm", width), noise("blk.0.attn_norm", width), noise("blk.0.ffn_norm", width)}
		for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
			tensors = append(tensors, noise("blk.0."+name, width, width))
		}
		return writeGGUF(temporary, keys, tensors)
	})
}

func noise(name string, shape ...int) tensor {
	random, size := rand.New(rand.NewPCG(1, uint64(len(name)))), 1
	for _, n := range shape {
		size *= n
	}
	data := make([]byte, 0, 4*size)
	for range size {
		data = order.AppendUint32(data, math.Float32bits(random.Float32()-0.5))
	}
	return tensor{name: name + ".weight", shape: shape, kind: tensorF32, data: data}
}
