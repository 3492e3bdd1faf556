package install

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// SetKnownGood replaces the known good build, whose real archives no test has.
func SetKnownGood(t *testing.T, tag, name string, archive []byte) {
	before := knownGood
	t.Cleanup(func() { knownGood = before })
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	knownGood = release{Tag: tag, Assets: []asset{{Name: name, Digest: digest}}}
}

// Replace does what the launcher does when a server stops on the GPU.
func (in *Installer) Replace(t *testing.T, stopped Server, cause string) (Server, error) {
	return in.replace(t.Context(), stopped, cause)
}

// FetchModel gets a model as the launcher does.
func FetchModel(t *testing.T, name string) (Weights, error) {
	model, err := parseModel(name)
	if err != nil {
		return Weights{}, err
	}
	return model.fetch(t.Context(), NewHuggingFace(), silent())
}
