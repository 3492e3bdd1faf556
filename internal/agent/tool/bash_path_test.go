package tool

import (
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
)

func TestOnWindowsBashIsNeverTheLauncherOfWSL(t *testing.T) {
	drive := t.TempDir()
	in := func(path string) string { return filepath.Join(drive, filepath.FromSlash(path)) }
	for _, program := range []string{
		"Windows/System32/bash.exe", "WindowsApps/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe", "msys/bash.exe",
	} {
		lab.OK(t, os.MkdirAll(filepath.Dir(in(program)), 0o700))
		lab.OK(t, os.WriteFile(in(program), nil, 0o700))
	}
	path := []string{in("Windows/System32"), in("WindowsApps")}
	_, err := windowsBash(path)
	lab.Fails(t, err, "install Git for Windows")
	path = append(path, in("Git/cmd"))
	lab.Equal(t, "with Git", lab.Must(windowsBash(path))(t), in("Git/bin/bash.exe"))
	path = append(path, in("msys"))
	lab.Equal(t, "with one on PATH", lab.Must(windowsBash(path))(t), in("msys/bash.exe"))
}
