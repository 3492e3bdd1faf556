package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"precis/internal/platform/process"
)

// largestSample keeps the conversions short. It is in bytes.
const largestSample = 500_000

// collection is the folder of test files of another reader. Git checks them against the commit.
type collection struct {
	Repository, Commit, Path string
	Endings                  string // of the files that are taken, with spaces between them
}

var readersTests = []collection{
	{"apache/poi", "a528d43590b3f71aa94310de881a35af887fdd0f", "test-data", ".docx .xlsx .xlsm .pptx"},
	{"jgm/pandoc", "0a9a2f261510322ee5a33a2a7facce54b8a718ec", "test/docx", ".docx"},
	{"jgm/pandoc", "0a9a2f261510322ee5a33a2a7facce54b8a718ec", "test/odt", ".odt"},
	{"tafia/calamine", "263762c8e98ef25da8511d9c5ea1783493e3bf6d", "tests", ".xlsx .xlsm .ods"},
	{"scanny/python-pptx", "278b47b1dedd5b46ee84c286e77cdfb0bf4594be", "features", ".pptx"},
	{"tdf/odftoolkit", "bfdef6ea3dc841d54b3a277e372ab59e51a824ac", "odfdom/src/test/resources/test-input",
		".odt .ods .odp"},
	{"jsvine/pdfplumber", "147f2c4c07dc1191fc1d05bb589b4f6af3aaf74a", "tests/pdfs", ".pdf"},
	{"pdfminer/pdfminer.six", "9e1243c4ad000bf9bbe60e81fc8dde2fccc0ed3b", "samples", ".pdf"},
	{"docling-project/docling", "e1cb2b234c48ff29746b0f2f843d07f8e23905a0", "tests/data/html/sources", ".html"},

	// These were first compared after the readers had been mended on those above.
	{"tidyverse/readxl", "47f8aeac0a99eee6c6db2d64ead2225e5e3ae4af", "tests", ".xlsx"},
	{"ropensci/readODS", "803775d7db7866877ab31750ea15afc523646339", "tests", ".ods"},
	{"jdum/odfdo", "4d3c203e0d37cec7786efea77c36a417426fbfd9", "tests", ".odt .ods .odp"},
	{"py-pdf/pypdf", "f6853ccd3ff492309c84060186aabc88ed472ffd", "resources", ".pdf"},
	{"docling-project/docling", "e1cb2b234c48ff29746b0f2f843d07f8e23905a0", "tests/data", ".docx .xlsx .pptx .odt .odp"},
	{"microsoft/markitdown", "a51f725d7ff4cdfe3bb6ad2ce2c04d98bf5f1f00", "packages/markitdown/tests",
		".docx .xlsx .pptx .pdf .html"},
}

// sample is one test file.
type sample struct {
	repository, path string
	id               string // Git's, for its content
	clone            string // the folder that has it
}

func (f sample) ending() string { return strings.ToLower(path.Ext(f.path)) }

func (f sample) content(ctx context.Context) ([]byte, error) {
	return output(ctx, "git", "-C", f.clone, "cat-file", "blob", f.id)
}

// samples returns the files of all collections. One that several have is taken once.
func (s *setup) samples(ctx context.Context) (all []sample, _ error) {
	taken := map[string]bool{}
	for _, c := range s.sources.documents {
		listed, err := s.list(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%w; clone %s into %s", err, c.Repository, s.data)
		}
		for _, file := range listed {
			if !taken[file.id] {
				all = append(all, file)
			}
			taken[file.id] = true
		}
	}
	return all, nil
}

func (s *setup) list(ctx context.Context, c collection) (files []sample, _ error) {
	clone := filepath.Join(s.data, path.Base(c.Repository))
	if err := s.fetchCommit(ctx, c, clone); err != nil {
		return nil, err
	}
	listing, err := output(ctx, "git", "-C", clone, "ls-tree", "-r", "-l", "-z", c.Commit, c.Path)
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, name, isFile := strings.Cut(entry, "\t")
		if !isFile {
			continue
		}
		fields := strings.Fields(about) // its mode, type, id and size
		file := sample{repository: c.Repository, path: name, id: fields[2], clone: clone}
		size, unknown := strconv.Atoi(fields[3])
		if unknown == nil && size <= largestSample && slices.Contains(strings.Fields(c.Endings), file.ending()) {
			files = append(files, file)
		}
	}
	return files, err
}

// fetchCommit puts a collection's commit into a clone, unless that has it.
func (s *setup) fetchCommit(ctx context.Context, c collection, clone string) error {
	if _, err := output(ctx, "git", "-C", clone, "cat-file", "-e", c.Commit); err == nil {
		return nil
	}
	if err := os.MkdirAll(clone, 0o755); err != nil {
		return err
	}
	if _, err := output(ctx, "git", "-C", clone, "init"); err != nil {
		return err
	}
	host := strings.Replace(strings.TrimRight(s.mirror, "/"), rawGitHub, "https://github.com", 1)
	s.progress.Printf("Fetching %s/%s", host, c.Repository)
	_, err := output(ctx, "git", "-C", clone, "fetch", "--depth", "1", host+"/"+c.Repository, c.Commit)
	return err
}

// output returns what a program prints. An error has what it complained of.
func output(ctx context.Context, program string, args ...string) ([]byte, error) {
	var printed, complaint bytes.Buffer
	command := process.Command(ctx, program, args...)
	command.Stdout = &printed
	command.Stderr = &complaint
	if err := process.Run(command); err != nil {
		return nil, fmt.Errorf("%s failed (%w): %s", program, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return printed.Bytes(), nil
}
