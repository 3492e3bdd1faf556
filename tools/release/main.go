// Release builds an archive for each platform into dist, with their checksums. The WASM must have been built.
//
//	go run ./tools/release [OS/ARCH…]
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	if len(os.Args) > 1 {
		platforms = os.Args[1:]
	}
	if err := release(); err != nil {
		log.Fatal(err)
	}
}

func release() error {
	if err := errors.Join(os.RemoveAll("dist"), os.Mkdir("dist", 0o755)); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := build(platform)
		if err == nil {
			err = os.WriteFile(filepath.Join("dist", name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Println(filepath.Join("dist", name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join("dist", "SHA256SUMS"), sums, 0o644)
}

func build(platform string) (name string, archive []byte, err error) {
	dir, err := os.MkdirTemp("", "precis-release-")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	system, processor, _ := strings.Cut(platform, "/")
	program := "precis"
	if system == "windows" {
		program += ".exe"
	}
	command := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o",
		filepath.Join(dir, program), "./cmd/server")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	command.Stderr = os.Stderr
	licence, err := os.ReadFile("LICENSE")
	if err = errors.Join(err, command.Run(), os.WriteFile(filepath.Join(dir, "LICENSE"), licence, 0o644)); err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	name = "precis-" + system + "-" + processor
	if system == "windows" {
		zipped := zip.NewWriter(&out)
		err = errors.Join(zipped.AddFS(os.DirFS(dir)), zipped.Close())
		return name + ".zip", out.Bytes(), err
	}
	zipper := gzip.NewWriter(&out)
	tarred := tar.NewWriter(zipper)
	err = errors.Join(tarred.AddFS(os.DirFS(dir)), tarred.Close(), zipper.Close())
	return name + ".tar.gz", out.Bytes(), err
}
