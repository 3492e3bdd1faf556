package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"precis/internal/launch"
)

// RealModel is the smallest instruction-tuned model that holds a conversation.
const RealModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// Real returns the path of a GGUF of RealModel, or of the larger SmolLM2 that $PRECIS_TEST_MODEL names.
// Its makers publish safetensors, which are converted here, to eight bits.
func Real() (string, error) {
	repo := cmp.Or(os.Getenv("PRECIS_TEST_MODEL"), RealModel)
	converted := filepath.Join(Dir(), path.Base(repo)+".gguf")
	return converted, once(converted, func(temporary string) error {
		files, err := launch.NewHuggingFace().
			Fetch(context.Background(), repo, launch.Files("config.json", "model.safetensors"), report)
		if err != nil {
			return fmt.Errorf("fetch %s: %w", repo, err)
		}
		var s shape
		if err := readJSON(files[0], &s); err != nil {
			return err
		}
		keys, _, err := vocabulary("smollm2")
		if err != nil {
			return err
		}
		s.describe(keys, path.Base(repo))
		tensors, err := convert(files[1], s)
		if err != nil {
			return err
		}
		return writeGGUF(temporary, keys, tensors)
	})
}

var tensorNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd",
	"model.norm", "output_norm",
	"lm_head", "output",
	"model.layers", "blk",
	"input_layernorm", "attn_norm",
	"post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q",
	"self_attn.k_proj", "attn_k",
	"self_attn.v_proj", "attn_v",
	"self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate",
	"mlp.up_proj", "ffn_up",
	"mlp.down_proj", "ffn_down",
)

// storedTensor is one of a safetensors file, with its shape turned to GGUF's order.
type storedTensor struct {
	Dtype   string
	Shape   []int
	Offsets [2]uint64 `json:"data_offsets"`
	name    string
	data    []byte
}

func readTensors(path string) (all []storedTensor, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	start := 8 + order.Uint64(file)
	var index map[string]storedTensor
	if err := json.Unmarshal(file[8:start], &index); err != nil {
		return nil, err
	}
	delete(index, "__metadata__")
	for _, name := range slices.Sorted(maps.Keys(index)) {
		t := index[name]
		slices.Reverse(t.Shape)
		t.name = name
		t.data = file[start+t.Offsets[0] : start+t.Offsets[1]]
		all = append(all, t)
	}
	return all, nil
}

// convert reads a safetensors file of bfloat16 weights.
func convert(path string, s shape) (tensors []tensor, err error) {
	stored, err := readTensors(path)
	for _, t := range stored {
		if t.Dtype != "BF16" {
			return nil, fmt.Errorf("%s is %s, and only BF16 is converted", t.name, t.Dtype)
		}
		tensors = append(tensors, convertTensor(tensorNames.Replace(t.name), t.Shape, t.data, s))
	}
	return tensors, err
}

func convertTensor(name string, dimensions []int, raw []byte, s shape) tensor {
	t := tensor{name: name, shape: dimensions, kind: tensorF32}
	weight := func(i int) float32 { return math.Float32frombits(uint32(order.Uint16(raw[2*i:])) << 16) }
	if len(dimensions) == 1 {
		for i := range dimensions[0] {
			t.data = order.AppendUint32(t.data, math.Float32bits(weight(i)))
		}
		return t
	}
	t.kind = tensorQ8
	columns := dimensions[0]
	head := s.Width / s.Heads
	rotary := strings.Contains(name, "attn_q") || strings.Contains(name, "attn_k")
	var block [32]float32
	for row := range dimensions[1] {
		if rotary { // llama.cpp rotates neighbouring rows of a head, where the original pairs its two halves
			row = row/head*head + row%2*head/2 + row%head/2
		}
		for column := range columns {
			block[column%len(block)] = weight(row*columns + column)
			if (column+1)%len(block) == 0 {
				t.data = appendQ8(t.data, &block)
			}
		}
	}
	return t
}

// appendQ8 writes a block as a half-precision scale and 32 signed bytes.
func appendQ8(data []byte, block *[32]float32) []byte {
	const halfStep = 1.0 / (1 << 24) // the smallest half-precision number
	largest := max(slices.Max(block[:]), -slices.Min(block[:]))
	steps := math.Ceil(float64(largest) / 127 / halfStep)
	exponent := 0
	for ; steps >= 2048; exponent++ {
		steps = math.Ceil(steps / 2)
	}
	data = order.AppendUint16(data, uint16(exponent<<10+int(steps)))
	scale := max(math.Ldexp(steps*halfStep, exponent), halfStep)
	for _, w := range block {
		data = append(data, byte(int8(math.Round(float64(w)/scale))))
	}
	return data
}
