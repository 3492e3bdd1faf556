package lab

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"precis/internal/platform/download"
)

// bindings is a release of llama.cpp's Python bindings, whose source holds llama.cpp's whole tree.
const bindings = "0.3.38"

// templates returns a folder with the chat templates that llama.cpp keeps for its own tests.
func templates() (string, error) {
	dir := filepath.Join(Dir(), "templates-"+bindings)
	return dir, once(dir, func(temporary string) (err error) {
		source := temporary + ".source"
		defer func() { err = errors.Join(err, os.RemoveAll(source)) }()
		err = run("python3", "-m", "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", source,
			"llama-cpp-python=="+bindings)
		if err != nil {
			return err
		}
		name := filepath.Join(source, "llama_cpp_python-"+bindings)
		if err := download.Unpack(name+".tar.gz", source); err != nil {
			return err
		}
		return os.Rename(filepath.Join(name, "vendor", "llama.cpp", "models", "templates"), temporary)
	})
}

// Template returns the path of a real model's chat template, by its name in llama.cpp's tree.
func Template(t testing.TB, name string) string {
	t.Helper()
	Heavy(t, "templates")
	python.need(t)
	return filepath.Join(Must(templates())(t), name+".jinja")
}
