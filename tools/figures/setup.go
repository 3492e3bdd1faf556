package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// setup is what all figures of one run share.
type setup struct {
	options
	sources  sources
	build    build
	scratch  string // a folder that goes when the run ends
	progress *log.Logger
}

// build is the Précis that is measured.
type build struct {
	path   string // of a copy, so that a new build in the middle of a run changes nothing
	digest string
	name   string // for people
	tool   string // the digest of this program, which decides what is sent and counted
}

// shortDigest is how many digits tell builds, models and results apart.
const shortDigest = 12

func newSetup(scope *cleanups, o options, data sources, progress io.Writer) (*setup, error) {
	scratch, err := os.MkdirTemp("", "precis-figures-")
	if err != nil {
		return nil, err
	}
	scope.Cleanup(func() { _ = os.RemoveAll(scratch) }) // the system clears what is left
	b, err := copyBuild(o.precis, scratch)
	if err != nil {
		return nil, fmt.Errorf("%w; run ./task build, or name the program with --precis", err)
	}
	return &setup{options: o, sources: data, build: b, scratch: scratch, progress: log.New(progress, "", log.Ltime)}, nil
}

func copyBuild(program, folder string) (b build, err error) {
	if program, err = exec.LookPath(program); err != nil {
		return b, err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return b, err
	}
	b.path = filepath.Join(folder, filepath.Base(program))
	if err := os.WriteFile(b.path, content, 0o700); err != nil {
		return b, err
	}
	b.digest = digest(content)
	b.name = "build " + b.digest[:shortDigest] + commitOf(b.path)
	self, err := os.Executable()
	if err != nil {
		return b, err
	}
	b.tool, err = digestOfFile(self)
	return b, err
}

// commitOf returns words for the commit that a program was built from, if it knows that.
func commitOf(program string) (words string) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return ""
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			words += fmt.Sprintf(" of commit %.7s", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			words += " with changes"
		}
	}
	return words
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func digestOfFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
