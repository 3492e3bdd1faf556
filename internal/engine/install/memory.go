package install

import (
	"cmp"
	"fmt"
	"slices"

	"precis/internal/engine/startup"
	"precis/internal/platform/system"
	"precis/internal/tokenizer/gguf"
)

// The windows that an engine is started with, in tokens, unless the user names one.
const (
	// DefaultWindow is the most on a CPU, where a longer prompt takes too long to read.
	DefaultWindow = 16384
	// gpuWindow is the most on a GPU, if all fits into its memory.
	gpuWindow = 32768
	// minWindow still holds a system prompt with tools, a summary and a few turns.
	minWindow = 4096
)

// What llama-server takes besides the weights, in its default settings.
const (
	batchTokens    = 512       // that are computed at once
	cacheValueSize = 2         // bytes of a key's or a value's number
	scoreSize      = 4         // bytes of an attention score
	workingMemory  = 512 << 20 // the program, and the logits of a batch over a vocabulary of 150,000
	maxCacheRAM    = 8 << 30   // for the prompts of other conversations; llama-server's own default
)

// shape holds the dimensions that determine a model's memory use.
type shape struct {
	weights       int64 // bytes
	trainedWindow int   // 0 if the file does not say
	heads         int64
	perToken      int64 // bytes of KV cache, in the layers with full attention
}

// slidingPeriods gives n for the architectures in which every nth layer has full attention and whose files do not
// say so. The other layers have a short sliding window, which workingMemory covers.
var slidingPeriods = map[string]int64{"gemma2": 2, "gemma3": 6, "gemma3n": 5, "gpt-oss": 2, "cohere2": 4}

// shapeOf reads a model's shape. In doubt it overestimates, which only makes the window smaller.
func shapeOf(keys gguf.Metadata, weights int64) shape {
	architecture := keys.Text("general.architecture")
	list := func(key string) []uint64 { return keys.Numbers(architecture + "." + key) }
	largest := func(key string) int64 {
		const limit = 1 << 24 // so that a damaged file cannot overflow the sums
		return int64(min(slices.Max(append(list(key), 0)), limit))
	}
	layers := min(largest("block_count"), 1<<10)
	heads := largest("attention.head_count")
	defaultWidth := largest("embedding_length") / max(heads, 1)
	keyWidth := cmp.Or(largest("attention.key_length"), defaultWidth)
	valueWidth := cmp.Or(largest("attention.value_length"), defaultWidth)
	period := cmp.Or(largest("full_attention_interval"), slidingPeriods[architecture], 1)

	cachedHeads := list("attention.head_count_kv") // one number, or one for each layer
	sliding := list("attention.sliding_window_pattern")
	var allHeads int64
	for layer := range layers {
		slides := int64(len(sliding)) == layers && sliding[layer] == 1
		switch {
		case slides || (layer+1)%period != 0:
		case int64(len(cachedHeads)) == layers:
			allHeads += min(int64(cachedHeads[layer]), heads)
		default:
			allHeads += cmp.Or(largest("attention.head_count_kv"), heads)
		}
	}
	return shape{
		weights:       weights,
		trainedWindow: int(largest("context_length")),
		heads:         heads,
		perToken:      allHeads * (keyWidth + valueWidth) * cacheValueSize,
	}
}

// bytesNeeded returns the memory that the model takes with a window. Without flash attention, the scores of a whole
// batch against the whole window are held at once.
func (s shape) bytesNeeded(window int, flash bool) int64 {
	perToken := s.perToken
	if !flash {
		perToken += s.heads * batchTokens * scoreSize
	}
	return s.weights + workingMemory + int64(window)*perToken
}

// memory is the RAM and GPU memory available to a model.
type memory struct {
	ram, gpu system.Memory
}

func (m memory) onGPU() bool { return m.gpu.Total > 0 }

// check fails if needed exceeds the total memory, free or not.
func (m memory) check(needed int64) error {
	total := m.ram.Total + m.gpu.Total
	if m.ram.Total == 0 || needed <= total {
		return nil
	}
	return fmt.Errorf("it needs about %s of memory, and this machine has %s. Choose a smaller model with --model",
		startup.Bytes(needed), startup.Bytes(total))
}

// sizes are the settings that follow from the memory.
type sizes struct {
	window   int
	cacheRAM int64 // bytes
	reduced  bool  // the window is smaller for lack of memory
}

// fit returns the largest window, up to the default, that the free memory holds, or wanted if that is not 0.
func (m memory) fit(s shape, wanted int, flash bool) sizes {
	// An integrated GPU shares the RAM, so the two cannot be added.
	free := max(m.ram.Free, m.gpu.Free)
	known := m.ram.Total > 0
	preferred := DefaultWindow
	if m.onGPU() && s.bytesNeeded(gpuWindow, flash) <= m.gpu.Free {
		preferred = gpuWindow
	}
	preferred = min(preferred, cmp.Or(s.trainedWindow, preferred))

	window := preferred
	for known && window > minWindow && s.bytesNeeded(window, flash) > free {
		window = max(window-minWindow, minWindow)
	}
	chosen := sizes{window: window, reduced: window < preferred, cacheRAM: maxCacheRAM}
	if wanted > 0 {
		chosen = sizes{window: wanted, cacheRAM: maxCacheRAM}
	}
	if known {
		// Half of what is left, since the user's other programs grow too.
		spare := max(m.ram.Free-s.bytesNeeded(chosen.window, flash), 0)
		chosen.cacheRAM = min(spare/2, maxCacheRAM)
	}
	return chosen
}
