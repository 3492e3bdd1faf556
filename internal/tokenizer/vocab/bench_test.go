package vocab_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/engine"
	"precis/internal/lab"
)

// corpus returns a megabyte of real code and prose: the start of Go's own net package.
func corpus(b *testing.B) string {
	const size = 1 << 20
	root := lab.Must(exec.Command("go", "env", "GOROOT").Output())(b)
	dir := filepath.Join(strings.TrimSpace(string(root)), "src", "net")
	var all strings.Builder
	lab.OK(b, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && all.Len() < size {
			all.Write(lab.Must(os.ReadFile(path))(b))
		}
		return err
	}))
	return all.String()
}

// huggingFace prints the seconds that the tokenizers library takes over a file: freshly loaded, and the best of
// three more.
const huggingFace = `
import sys, time, tokenizers
counter, text = tokenizers.Tokenizer.from_file(sys.argv[1]), open(sys.argv[2]).read()
def once():
    start = time.perf_counter()
    counter.encode_batch_fast([text])
    return time.perf_counter() - start
print(once(), min(once() for _ in range(3)))`

// BenchmarkCount counts one text three ways, each on one core.
func BenchmarkCount(b *testing.B) {
	text := corpus(b)
	v := load(b, lab.Must(lab.Tiny("qwen3"))(b))
	client := &engine.Client{URL: lab.StartTiny(b, "qwen3", 512).URL}
	for name, count := range map[string]func(){
		"cold": func() {
			v.Forget()
			v.Count(text)
		},
		"warm":         func() { v.Count(text) },
		"llama-server": func() { lab.Must(client.CountText(b.Context(), "", text))(b) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				count()
			}
		})
	}
	b.Run("tokenizers", func(b *testing.B) { timeHuggingFace(b, text) })
}

func timeHuggingFace(b *testing.B, text string) {
	path := filepath.Join(b.TempDir(), "corpus")
	lab.OK(b, os.WriteFile(path, []byte(text), 0o600))
	command := exec.Command("python3", "-c", huggingFace, lab.Must(lab.Tokenizer("qwen3"))(b), path)
	command.Env = append(os.Environ(), "RAYON_NUM_THREADS=1")
	output, err := command.Output()
	if err != nil {
		b.Skip("needs: pip install 'tokenizers<1'")
	}
	var coldSeconds, warmSeconds float64
	lab.Must(fmt.Sscan(string(output), &coldSeconds, &warmSeconds))(b)
	megabytes := float64(len(text)) / 1e6
	b.ReportMetric(megabytes/coldSeconds, "cold-MB/s")
	b.ReportMetric(megabytes/warmSeconds, "warm-MB/s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRepeats shows that one endless piece takes time in proportion to its length.
func BenchmarkRepeats(b *testing.B) {
	v := load(b, lab.Must(lab.Tiny("qwen3"))(b))
	for _, character := range []string{"a", " ", "語"} {
		for _, n := range []int{10_000, 100_000, 1_000_000} {
			text := strings.Repeat(character, n)
			b.Run(fmt.Sprintf("%q×%d", character, n), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					v.Forget()
					v.Count(text)
				}
			})
		}
	}
}
