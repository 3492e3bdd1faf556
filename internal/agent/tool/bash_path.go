package tool

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var errNoBash = errors.New("this machine has no bash that runs in the workspace; " +
	"the user should install Git for Windows")

// bashProgram returns the program that runs commands.
func bashProgram() (string, error) {
	if runtime.GOOS != "windows" {
		return "bash", nil
	}
	return windowsBash(filepath.SplitList(os.Getenv("PATH")))
}

// wslFolders are where Windows keeps a bash.exe that only launches WSL. That runs a command in another system, with
// other paths and programs, or fails if none is installed.
var wslFolders = []string{"system32", "sysnative", "windowsapps"}

// windowsBash returns the first real bash in the folders of PATH, or else that of a Git which is there. Git's
// installer adds only its folder cmd to PATH, and bash is in bin beside that.
func windowsBash(folders []string) (string, error) {
	var onPath, besideGit []string
	for _, folder := range folders {
		if !filepath.IsAbs(folder) || slices.Contains(wslFolders, strings.ToLower(filepath.Base(folder))) {
			continue
		}
		onPath = append(onPath, filepath.Join(folder, "bash.exe"))
		if exists(filepath.Join(folder, "git.exe")) {
			besideGit = append(besideGit, filepath.Join(folder, "..", "bin", "bash.exe"))
		}
	}
	candidates := slices.Concat(onPath, besideGit)
	if i := slices.IndexFunc(candidates, exists); i >= 0 {
		return candidates[i], nil
	}
	return "", errNoBash
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
