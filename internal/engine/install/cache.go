package install

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repoCache is the folder of one repository in the cache that Hugging Face's clients and llama.cpp share. It has a
// snapshot for each commit, and a ref that names the current one.
type repoCache string

func (h HuggingFace) cacheOf(repo string) repoCache {
	return repoCache(filepath.Join(h.cache, "models--"+strings.ReplaceAll(repo, "/", "--")))
}

func (c repoCache) snapshots() string             { return filepath.Join(string(c), "snapshots") }
func (c repoCache) snapshot(commit string) string { return filepath.Join(c.snapshots(), commit) }
func (c repoCache) ref() string                   { return filepath.Join(string(c), "refs", "main") }

// find returns a commit whose snapshot has all the picked files, and their paths. Those are nil if there is none.
func (c repoCache) find(pick Pick) (commit string, paths []string) {
	commits, _ := os.ReadDir(c.snapshots()) // no folder means nothing cached
	for _, commit := range commits {
		dir := c.snapshot(commit.Name())
		if picked, err := pick(filesIn(dir)); err == nil {
			return commit.Name(), localPaths(dir, picked)
		}
	}
	return "", nil
}

// setRef makes a commit the current one. Other programs see only that snapshot. Précis does not need it, so a cache
// that cannot be written to is no failure.
func (c repoCache) setRef(commit string) {
	part := filepath.Join(string(c), "."+rand.Text()+".part") // not in refs, where every file counts as one
	defer func() { _ = os.Remove(part) }()
	if os.MkdirAll(filepath.Dir(c.ref()), 0o755) == nil && os.WriteFile(part, []byte(commit), 0o644) == nil {
		_ = os.Rename(part, c.ref())
	}
}

func localPaths(dir string, names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, filepath.FromSlash(name)))
	}
	return paths
}

// filesIn lists a snapshot, without dangling symlinks.
func filesIn(dir string) []string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if isFile(filepath.Join(dir, name)) {
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
