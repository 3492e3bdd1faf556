package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"precis/internal/engine/install"
	"precis/internal/tokenizer/gguf"
)

// RealModel is the smallest instruction-tuned model that holds a conversation.
const RealModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// Real returns the path of a GGUF of RealModel, or of the larger SmolLM2 that $PRECIS_TEST_MODEL names.
// Its makers publish safetensors, which are converted here, to eight bits.
func Real() (string, error) {
	repo := cmp.Or(os.Getenv("PRECIS_TEST_MODEL"), RealModel)
	converted := filepath.Join(Dir(), path.Base(repo)+".gguf")
	return converted, once(converted, func(temporary string) error {
		files, err := install.NewHuggingFace().
			Fetch(context.Background(), repo, install.Files("config.json", "model.safetensors"), report)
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
		return gguf.Write(temporary, gguf.Keys(keys), tensors)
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

// convert reads a safetensors file of a model of shape s.
func convert(path string, s shape) ([]gguf.Tensor, error) {
	tensors, err := gguf.ReadSafetensors(path)
	head := s.Width / s.Heads
	for i, t := range tensors {
		t.Name = tensorNames.Replace(t.Name)
		if strings.Contains(t.Name, "attn_q") || strings.Contains(t.Name, "attn_k") {
			// llama.cpp rotates neighbouring rows of a head, where the original pairs its two halves.
			t = t.Rows(t.Shape[1], func(row int) int { return row/head*head + row%2*head/2 + row%head/2 })
		}
		if len(t.Shape) == 1 {
			tensors[i] = t.AsF32()
		} else {
			tensors[i] = t.AsQ8()
		}
	}
	return tensors, err
}
