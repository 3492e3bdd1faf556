package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestTestFilesAreFetchedAndTakenOnce(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("there is no git")
	}
	s := newSite(t).setup()
	s.mirror = t.TempDir()
	origin := filepath.Join(s.mirror, "us", "reader")
	for name, content := range map[string]string{
		"tests/a.docx": "one", "tests/copy.docx": "one", "tests/deep/B.PDF": "two", "tests/notes.txt": "three",
		"tests/large.pdf": strings.Repeat("x", largestSample+1), "manual.pdf": "four",
	} {
		lab.OK(t, writeWhole(filepath.Join(origin, name), []byte(content)))
	}
	git := func(args string) string {
		flags := []string{"-C", origin, "-c", "user.name=us", "-c", "user.email=us@example.org", "-c", "commit.gpgsign=0"}
		return strings.TrimSpace(string(lab.Must(output(t.Context(), "git", append(flags, strings.Fields(args)...)...))(t)))
	}
	git("init")
	git("add .")
	git("commit -m tests")
	s.sources.documents = []collection{{"us/reader", git("rev-parse HEAD"), "tests", ".docx .pdf"}}
	for _, when := range []string{"fetched", "kept"} {
		var got []string
		for _, file := range lab.Must(s.samples(t.Context()))(t) {
			got = append(got, file.path+" "+string(lab.Must(file.content(t.Context()))(t)))
		}
		lab.Equal(t, when, strings.Join(got, ", "), "tests/a.docx one, tests/deep/B.PDF two")
		s.mirror = os.DevNull
	}
	s.sources.documents[0].Repository = "us/other"
	_, err := s.samples(t.Context())
	lab.Fails(t, err, "clone us/other into")
}
