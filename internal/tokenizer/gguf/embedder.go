package gguf

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// EmbedderFiles are those of an XLM-RoBERTa embedding model that WriteEmbedder takes, in its order.
var EmbedderFiles = []string{"config.json", "tokenizer.json", "model.safetensors"}

// encoderNames turns the names of an encoder's tensors into llama.cpp's.
var encoderNames = strings.NewReplacer(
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

// encoderConfig is an embedding model's config.json.
type encoderConfig struct {
	Width     uint32  `json:"hidden_size"`
	Hidden    uint32  `json:"intermediate_size"`
	Layers    uint32  `json:"num_hidden_layers"`
	Heads     uint32  `json:"num_attention_heads"`
	Positions uint32  `json:"max_position_embeddings"`
	Types     uint32  `json:"type_vocab_size"`
	Epsilon   float32 `json:"layer_norm_eps"`
	Start     uint32  `json:"bos_token_id"`
	End       uint32  `json:"eos_token_id"`
	Padding   uint32  `json:"pad_token_id"`
}

// firstPosition is the number that RoBERTa gives a text's first token. llama.cpp gives it 0.
func (e *encoderConfig) firstPosition() uint32 { return e.Padding + 1 }

// unigramTokenizer is a tokenizer.json of SentencePiece's kind.
type unigramTokenizer struct {
	Added      []struct{ ID int } `json:"added_tokens"`
	Normalizer struct {
		Steps []struct {
			Map []byte `json:"precompiled_charsmap"`
		} `json:"normalizers"`
	}
	Model struct {
		Unknown uint32   `json:"unk_id"`
		Vocab   [][2]any // a token and its score
	}
}

// WriteEmbedder writes a GGUF from the paths of a model's EmbedderFiles. The model uses CLS pooling.
func WriteEmbedder(path string, files []string) error {
	var config encoderConfig
	if err := readJSON(files[0], &config); err != nil {
		return err
	}
	var vocabulary unigramTokenizer
	if err := readJSON(files[1], &vocabulary); err != nil {
		return err
	}
	stored, err := ReadSafetensors(files[2])
	if err != nil {
		return err
	}
	var tensors []Tensor
	for _, t := range stored {
		if !strings.HasPrefix(t.Name, "pooler") { // only classifiers use it
			tensors = append(tensors, config.convert(t))
		}
	}
	keys := config.keys()
	vocabulary.describe(keys)
	return Write(path, keys, tensors)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(text, into) != nil {
		return fmt.Errorf("%s cannot be read: %w", path, errDamaged)
	}
	return err
}

func (e *encoderConfig) convert(t Tensor) Tensor {
	t.Name = encoderNames.Replace(t.Name)
	switch {
	case t.Name == "position_embd.weight":
		first := int(e.firstPosition())
		return t.Rows(t.Shape[1]-first, func(row int) int { return first + row }).AsF32()
	case t.Name == "token_embd.weight": // nine tenths of the weights
		return t.AsQ4()
	case t.Name == "token_types.weight", len(t.Shape) == 1:
		return t.AsF32()
	}
	return t.AsQ8()
}

func (e *encoderConfig) keys() Keys {
	const poolingCLS uint32 = 2
	return Keys{
		"general.architecture":              "bert",
		"bert.attention.causal":             false,
		"bert.attention.head_count":         e.Heads,
		"bert.attention.layer_norm_epsilon": e.Epsilon,
		"bert.block_count":                  e.Layers,
		"bert.context_length":               e.Positions - e.firstPosition(),
		"bert.embedding_length":             e.Width,
		"bert.feed_forward_length":          e.Hidden,
		"bert.pooling_type":                 poolingCLS,
		"tokenizer.ggml.token_type_count":   e.Types,
		"tokenizer.ggml.bos_token_id":       e.Start,
		"tokenizer.ggml.eos_token_id":       e.End,
		"tokenizer.ggml.padding_token_id":   e.Padding,
		"tokenizer.ggml.add_bos_token":      true,
		"tokenizer.ggml.add_eos_token":      true,
	}
}

func (u *unigramTokenizer) describe(keys Keys) {
	const normal, control = 1, 3 // kinds of token
	size := len(u.Model.Vocab)
	tokens, scores, kinds := make([]string, size), make([]float32, size), make([]int32, size)
	for id, pair := range u.Model.Vocab {
		tokens[id], _ = pair[0].(string)
		score, _ := pair[1].(float64)
		scores[id] = float32(score)
		kinds[id] = normal
	}
	for _, added := range u.Added {
		if 0 <= added.ID && added.ID < size {
			kinds[added.ID] = control
		}
	}
	keys["tokenizer.ggml.model"] = "t5"
	keys["tokenizer.ggml.tokens"] = tokens
	keys["tokenizer.ggml.scores"] = scores
	keys["tokenizer.ggml.token_type"] = kinds
	keys["tokenizer.ggml.unknown_token_id"] = u.Model.Unknown
	keys["tokenizer.ggml.add_space_prefix"] = true
	keys["tokenizer.ggml.remove_extra_whitespaces"] = true
	for _, step := range u.Normalizer.Steps {
		if len(step.Map) > 0 {
			keys["tokenizer.ggml.precompiled_charsmap"] = step.Map
		}
	}
}
