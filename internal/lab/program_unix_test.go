//go:build unix

package lab

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// absent returns a program that is not there, and the file in which it is looked for.
func absent(t *testing.T) (program, string) {
	path := filepath.Join(t.TempDir(), "widget")
	return program{name: "widget", places: []string{path}, site: "its makers"}, path
}

func TestAMissingProgramIsDownloaded(t *testing.T) {
	p, path := absent(t)
	p.download = func() error { return os.WriteFile(path, []byte("#!/bin/sh\n"), 0o700) }
	Equal(t, "its path", Must(p.get())(t), path)
}

func TestAProgramThatCannotBeHadIsNamedWithTheCauseAndTheNextStep(t *testing.T) {
	p, _ := absent(t)
	p.download = func() error { return errors.New("the host is out of reach") }
	_, err := p.get()
	Fails(t, err, "The tests need widget", "out of reach", "Get it from its makers", "PRECIS_TEST_WITHOUT=widget")
}

func TestAProgramThatDoesNotRunCountsAsMissing(t *testing.T) {
	p, path := absent(t)
	OK(t, os.WriteFile(path, []byte("#!/bin/sh\nexit 127\n"), 0o700))
	Equal(t, "its path", p.find(), "")
}

func TestNothingIsLeftOutInCI(t *testing.T) {
	p, _ := absent(t)
	t.Setenv("PRECIS_TEST_WITHOUT", "other,widget")
	t.Setenv("CI", "")
	Equal(t, "left out", p.leftOut(), true)
	t.Setenv("CI", "1")
	Equal(t, "left out in CI", p.leftOut(), false)
}
