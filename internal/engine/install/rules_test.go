package install

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"precis/internal/engine"
	"precis/internal/engine/startup"
	"precis/internal/platform/system"
	"precis/internal/tokenizer/gguf"
)

func silent() *startup.Tracker { return new(startup.Tracker) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestTheKnownGoodBuildServesEveryPlatform(t *testing.T) {
	linux := Platform{"linux", "amd64"}
	windows := Platform{"windows", "amd64"}
	for k, want := range map[buildKind]string{
		{linux, CPU, 0}:                         "ubuntu-x64.tar.gz",
		{linux, Vulkan, 0}:                      "ubuntu-vulkan-x64.tar.gz",
		{linux, CUDA, 12}:                       "ubuntu-cuda-12.8-x64.tar.gz",
		{linux, CUDA, 13}:                       "ubuntu-cuda-13.5-x64.tar.gz",
		{windows, CPU, 0}:                       "win-cpu-x64.zip",
		{windows, Vulkan, 0}:                    "win-vulkan-x64.zip",
		{windows, CUDA, 12}:                     "win-cuda-12.4-x64.zip",
		{windows, CUDA, 13}:                     "win-cuda-13.5-x64.zip",
		{Platform{"linux", "arm64"}, CPU, 0}:    "ubuntu-arm64.tar.gz",
		{Platform{"windows", "arm64"}, CPU, 0}:  "win-cpu-arm64.zip",
		{Platform{"darwin", "arm64"}, Metal, 0}: "macos-arm64.tar.gz",
		{Platform{"darwin", "amd64"}, CPU, 0}:   "macos-x64.tar.gz",
	} {
		var ends []string
		for _, archive := range knownGood.archives(k, system.NVIDIA{}) {
			_, end, _ := strings.Cut(archive.Name, "-bin-")
			ends = append(ends, end)
			equal(t, "digits in the digest of "+archive.Name, len(archive.file().SHA256), 64)
		}
		if k.gpu == CUDA {
			want += " " + want // the runtime too
		}
		equal(t, fmt.Sprint(k.Platform, k), strings.Join(ends, " "), want)
	}
}

func TestOnlyCUDABuildsThatTheCardsAndTheDriverCanRunAreTried(t *testing.T) {
	for _, test := range []struct{ name, os, driver, cards, want string }{
		{"a current driver", "linux", "13.5", "7.5", "[CUDA 13 CUDA 12]"},
		{"a minor version of two digits", "linux", "13.10", "7.5", "[CUDA 13 CUDA 12]"},
		{"PTX from a later toolkit", "linux", "13.0", "7.5", "[CUDA 12]"},
		{"machine code from a later toolkit", "linux", "13.0", "8.9", "[CUDA 13 CUDA 12]"},
		{"the same for Blackwell", "linux", "12.8", "12.0", "[CUDA 12]"},
		{"a card that CUDA 13 has dropped", "linux", "13.5", "6.1", "[CUDA 12]"},
		{"one such card of two", "linux", "13.5", "8.9 6.1", "[CUDA 12]"},
		{"PTX too new in both", "linux", "12.4", "9.0", "[]"},
		{"but not in Windows's build", "windows", "12.4", "9.0", "[CUDA 12]"},
		{"code that the driver cannot unpack", "linux", "12.2", "8.6", "[]"},
		{"which Windows's build has not", "windows", "12.2", "8.6", "[CUDA 12]"},
		{"an old card", "linux", "12.8", "3.7", "[]"},
	} {
		nvidia := system.NVIDIA{CUDA: system.ParseVersion(test.driver)}
		for card := range strings.FieldsSeq(test.cards) {
			nvidia.Cards = append(nvidia.Cards, system.ParseVersion(card))
		}
		kinds := gpuKinds(Platform{test.os, "amd64"}, Auto, system.Graphics{NVIDIA: nvidia})
		equal(t, test.name, fmt.Sprint(kinds), test.want)
	}
}

func TestTheGGUFIsPickedAsLlamaCppDoes(t *testing.T) {
	repository := []string{
		"BF16/m-BF16-00001-of-00002.gguf", "BF16/m-BF16-00002-of-00002.gguf", "BF16/mmproj-F32.gguf", "README.md",
		"dflash-m-Q4_K_M.gguf", "imatrix-Q4_K_M.gguf", "m-Q4_K.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf",
		"m-UD-Q4_K_XL.gguf", "mmproj-F16.gguf", "mmproj-m-Q8_0.gguf", "mtp-m-Q4_K_M.gguf",
	}
	for tag, want := range map[string]string{
		"":            "mmproj-m-Q8_0.gguf m-Q4_K_M.gguf",
		"q4_k":        "mmproj-m-Q8_0.gguf m-Q4_K.gguf",
		"UD-Q4_K_XL":  "mmproj-m-Q8_0.gguf m-UD-Q4_K_XL.gguf",
		"Q8":          "mmproj-m-Q8_0.gguf m-Q8_0.gguf",
		"m-Q8_0.gguf": "mmproj-m-Q8_0.gguf m-Q8_0.gguf",
		"bf16":        "BF16/mmproj-F32.gguf BF16/m-BF16-00001-of-00002.gguf BF16/m-BF16-00002-of-00002.gguf",
	} {
		files, err := pickGGUF(tag)(repository)
		equal(t, "error for "+tag, err, nil)
		equal(t, "files for "+tag, strings.Join(files, " "), want)
	}
	files, _ := pickGGUF("")([]string{"m-F16.gguf", "m-Q8_0.gguf"})
	equal(t, "without Q4_K_M", strings.Join(files, " "), "m-Q8_0.gguf")
}

func TestAModelIsNamedAsPeopleCopyIt(t *testing.T) {
	for input, tag := range map[string]string{
		"\ta/b-GGUF\n":        "",
		"a/b-GGUF:Q8_0":       "Q8_0",
		"hf.co/a/b-GGUF:Q8_0": "Q8_0",
		"https://huggingface.co/a/b-GGUF/tree/main":                         "",
		"https://huggingface.co/a/b-GGUF/resolve/main/m.gguf?download=true": "m.gguf",
	} {
		got, _ := parseModel(input)
		equal(t, input, got, source{repo: "a/b-GGUF", tag: tag})
	}
}

// metadata returns what a GGUF with these numbers holds.
func metadata(t *testing.T, architecture string, numbers map[string][]uint32) gguf.Metadata {
	const typeUint32, typeString, typeArray = uint32(4), uint32(8), uint32(9)
	var file bytes.Buffer
	put := func(values ...any) {
		for _, value := range values {
			if text, ok := value.(string); ok {
				value = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
			}
			_ = binary.Write(&file, binary.LittleEndian, value)
		}
	}
	put([]byte(gguf.Magic), uint32(3), uint64(0), uint64(len(numbers)+1))
	put("general.architecture", typeString, architecture)
	for key, list := range numbers {
		put(architecture+"."+key, typeArray, typeUint32, uint64(len(list)), list)
	}
	keys, err := gguf.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestOnlyLayersThatSeeTheWholeWindowCostMemoryForIt(t *testing.T) {
	const perLayer = 2 * (64 + 64) * 2 // two heads, each with a key and a value of 64 numbers
	for name, test := range map[string]struct {
		architecture, key string
		value             []uint32
		layers            int64
	}{
		"plain":            {"llama", "context_length", []uint32{8192}, 6},
		"hybrid":           {"qwen35", "full_attention_interval", []uint32{3}, 2},
		"heads by layer":   {"lfm2", "attention.head_count_kv", []uint32{0, 0, 2, 0, 0, 0}, 1},
		"sliding, as told": {"gemma4", "attention.sliding_window_pattern", []uint32{1, 1, 0, 1, 1, 0}, 2},
		"sliding, by name": {"gpt-oss", "attention.sliding_window", []uint32{128}, 3},
	} {
		numbers := map[string][]uint32{
			"block_count": {6}, "embedding_length": {512}, "attention.head_count": {8}, "attention.head_count_kv": {2},
		}
		numbers[test.key] = test.value
		equal(t, name, shapeOf(metadata(t, test.architecture, numbers), 0).perToken, test.layers*perLayer)
	}
}

func TestTheWindowAndTheCacheFollowTheMemory(t *testing.T) {
	const gib = 1 << 30
	free := func(gibibytes float64) system.Memory {
		return system.Memory{Total: 64 * gib, Free: int64(gibibytes * gib)}
	}
	qwen := shape{weights: 2.5 * gib, trainedWindow: 262144, heads: 32, perToken: 144 << 10} // 2.25 GiB in 16,384 tokens
	for name, test := range map[string]struct {
		available memory
		wanted    int
		want      sizes
	}{
		"ample":       {memory{ram: free(32)}, 0, sizes{16384, 8 * gib, false}},
		"enough":      {memory{ram: free(7.25)}, 0, sizes{16384, 1 * gib, false}},
		"short":       {memory{ram: free(4.125)}, 0, sizes{8192, 0, true}},
		"very short":  {memory{ram: free(1)}, 0, sizes{4096, 0, true}},
		"named":       {memory{ram: free(1)}, 65536, sizes{65536, 0, false}},
		"a large GPU": {memory{free(32), free(12)}, 0, sizes{32768, 8 * gib, false}},
		"a small GPU": {memory{free(32), free(4)}, 0, sizes{16384, 8 * gib, false}},
		"unknown":     {memory{}, 0, sizes{16384, 8 * gib, false}},
	} {
		equal(t, name, test.available.fit(qwen, test.wanted, true), test.want)
	}
	equal(t, "without flash attention", memory{ram: free(5.25)}.fit(qwen, 0, false).window, 8192)
	qwen.trainedWindow = 2048
	equal(t, "a model with a short window", memory{ram: free(32)}.fit(qwen, 0, true), sizes{2048, 8 * gib, false})
}

func TestDevicesAreReadFromTheEnginesList(t *testing.T) {
	const output = "ggml_cuda_init: found 1 CUDA devices:\n  Device 0: RTX, compute capability 8.9\nAvailable devices:\n" +
		"  CUDA0: NVIDIA GeForce RTX 4060 (7807 MiB, 7400 MiB free)\r\n" +
		"  Vulkan1: AMD Radeon 780M (RADV PHOENIX) (8192 MiB, 8000 MiB free)\n" +
		"  MTL0: Apple M2 (10922 MiB, 10922 MiB free)\n" +
		"  BLAS: Accelerate (0 MiB, 0 MiB free)\n"
	var got []string
	for _, device := range parseDevices(output) {
		got = append(got, fmt.Sprint(device.Backend, ": ", device.Name, ", ", device.Memory.Free>>20))
	}
	const want = "CUDA: NVIDIA GeForce RTX 4060, 7400|Vulkan: AMD Radeon 780M (RADV PHOENIX), 8000|Metal: Apple M2, 10922"
	equal(t, "devices", strings.Join(got, "|"), want)
}

func TestAnOldSystemIsNamed(t *testing.T) {
	err := diagnose("llama-server: /lib/libc.so.6: version `GLIBC_2.34' not found (required by x)", errors.New("exit"))
	equal(t, "message", err.Error(), "needs newer system libraries than are here (GLIBC_2.34). "+manualInstall)
}

func TestFlashAttentionIsOffOnlyForABuildWithoutVectorInstructions(t *testing.T) {
	prefix := t.TempDir()
	server := Server{Path: filepath.Join(prefix, "bin", "llama-server")}
	isOff := func() bool { return slices.Contains(serverEnv(server, Weights{}, sizes{}), "LLAMA_ARG_FLASH_ATTN=off") }
	equal(t, "llama.cpp's own build", isOff(), false)
	equal(t, "error", os.Mkdir(filepath.Join(prefix, "conda-meta"), 0o755), nil)
	equal(t, "conda-forge's", isOff(), ThisPlatform.Arch == "amd64")
	server.Devices = []Device{{Backend: "CUDA"}}
	equal(t, "conda-forge's on a GPU", isOff(), false)
}

func TestEnginesAreLookedForOnTheirUsualPorts(t *testing.T) {
	t.Setenv("OLLAMA_HOST", "0.0.0.0:11500")
	ports := strings.ReplaceAll(strings.Join(UsualAddresses(), " "), "http://127.0.0.1:", "")
	equal(t, "ports", ports, "9931 8080 11500 1234")
	ollama := engine.Identity{Provider: "Ollama", Daemon: true}
	equal(t, "Ollama is used unasked", Found{"http://127.0.0.1:11434", ollama}.Preferred(), false)
	equal(t, "and on llama-server's port", Found{"http://127.0.0.1:8080", ollama}.Preferred(), true)
}
