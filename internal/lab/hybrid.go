package lab

import (
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/tokenizer/gguf"
)

// hybrid returns the path of a GGUF like Tiny's for Pruned, with a recurrent layer too, as LFM2 has.
// The engine can take its cache back only to a checkpoint.
func hybrid() (string, error) {
	path := filepath.Join(Dir(), "tiny", "hybrid-pruned.gguf")
	return path, once(path, func(temporary string) error {
		keys, tokens, err := vocabulary(Pruned)
		if err != nil {
			return err
		}
		const reach = 3 // tokens that the recurrent layer's convolution spans
		plain := metadata{}
		s := untrainedShape(Pruned)
		s.describe(plain, "hybrid")
		for key, value := range plain {
			keys[strings.Replace(key, "llama.", "lfm2.", 1)] = value
		}
		keys["general.architecture"] = "lfm2"
		keys["lfm2.block_count"] = uint32(2)
		keys["lfm2.attention.head_count_kv"] = []int32{1, 0} // none marks the recurrent layer
		keys["lfm2.shortconv.l_cache"] = uint32(reach)
		tensors := []gguf.Tensor{
			noise("token_embd", s.Width, tokens),
			noise("token_embd_norm", s.Width),
			noise("blk.0.attn_q_norm", s.Width),
			noise("blk.0.attn_k_norm", s.Width),
			noise("blk.1.shortconv.conv", reach, s.Width),
			noise("blk.1.shortconv.in_proj", s.Width, 3*s.Width),
		}
		tensors = append(tensors, s.untrainedLayer("blk.0.", "attn_q", "attn_k", "attn_v", "attn_output")...)
		tensors = append(tensors, s.untrainedLayer("blk.1.", "shortconv.out_proj")...)
		return gguf.Write(temporary, gguf.Keys(keys), tensors)
	})
}

// Hybrid returns the path of an untrained model whose cache goes back only to a checkpoint.
func Hybrid(t testing.TB) string {
	t.Helper()
	Heavy(t, "models")
	return Must(hybrid())(t)
}
