package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// result is the place of one piece of work, such as a question or a run. Its name is a digest of all that the work
// depends on, so what another build, model or setting gave is never found there.
type result[T any] string

// resultOf returns the place of a figure's work that depends on these causes, and on nothing else.
func resultOf[T any](s *setup, figure string, causes ...any) result[T] {
	return result[T](s.placeOf(figure, causes...) + ".json")
}

func (s *setup) placeOf(figure string, causes ...any) string {
	encoded, err := json.Marshal(causes)
	if err != nil {
		panic(err) // causes are plain data
	}
	return filepath.Join(s.out, figure, digest(encoded)[:2*shortDigest])
}

// product is the cause that stands for Précis as it is measured.
func (s *setup) product() []string { return []string{s.build.digest, s.with} }

// stored returns the result, if the work has been done.
func (r result[T]) stored() (value T, found bool) {
	content, err := os.ReadFile(string(r))
	found = err == nil && json.Unmarshal(content, &value) == nil
	return value, found
}

// get returns the stored result, or else does the work and stores what it gives.
func (r result[T]) get(work func() (T, error)) (T, error) {
	if value, found := r.stored(); found {
		return value, nil
	}
	value, err := work()
	if err != nil {
		return value, err
	}
	content, err := json.MarshalIndent(value, "", "  ")
	return value, errors.Join(err, writeWhole(string(r), content))
}

// writeWhole writes a file so that a break leaves no part of it at its path.
func writeWhole(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".part", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}
