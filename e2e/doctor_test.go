package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

func TestTheDoctorSaysWhatToFix(t *testing.T) {
	t.Parallel()
	doctor := func(engine *lab.Engine, data string) (string, error) {
		output, err := program("doctor", "--data", data, "--engine", lab.NewScript(t, engine).URL).Output()
		return string(output), err
	}
	well := lab.StartTiny(t, lab.Pruned, 4096)
	output := lab.Must(doctor(well, filepath.Join(t.TempDir(), "new")))(t)
	lab.Contains(t, output, "--cache-shift would work")
	lab.Equal(t, "checks passed", strings.Count(output, "ok   "), 5)
	output = lab.Must(doctor(lab.StartTiny(t, "llama2", 1024, "--no-cache-prompt"), t.TempDir()))(t)
	lab.Contains(t, output, "raise the engine's --ctx-size", "can only chat", "leave out --no-cache-prompt")

	well.Kill()
	damaged := lab.Must(os.ReadFile("testdata/format-1/" + store.File))(t)
	copy(damaged[len(damaged)/2:], strings.Repeat("\xff", 20000))
	output, err := doctor(well, filepath.Dir(write(t, store.File, string(damaged))))
	lab.Fails(t, err)
	lab.Contains(t, output, "backup in its place")
	lab.Equal(t, "checks failed", strings.Count(output, "FAIL"), 2)
}
