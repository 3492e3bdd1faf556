package tool

import (
	"path"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// maxIgnoreFile is the size in bytes of the largest .gitignore that is followed. A larger one ignores nothing.
const maxIgnoreFile = 1 << 20

// ignoreRules are those of the .gitignore files that a walk has come by. They are read through the workspace's root,
// so that none outside it is.
type ignoreRules struct {
	in      *Workspace
	matcher *gitignore.Matcher
}

// rulesAbove returns the rules of the folders above a local path. If they name the path itself, it is wanted in spite
// of them, and none holds.
func (w *Workspace) rulesAbove(start string) ignoreRules {
	rules := ignoreRules{in: w, matcher: gitignore.New("")}
	if start == "." {
		return rules
	}
	folder := "."
	for name := range strings.SplitSeq(start, "/") {
		rules.enter(folder)
		folder = path.Join(folder, name)
	}
	if rules.matcher.MatchPath(start, true) {
		rules.matcher = gitignore.New("")
	}
	return rules
}

// enter adds the rules of a folder.
func (r ignoreRules) enter(folder string) {
	name, size, err := r.in.file(path.Join(folder, ".gitignore"))
	if err != nil || size > maxIgnoreFile {
		return
	}
	if folder == "." {
		folder = ""
	}
	patterns, _ := r.in.root.ReadFile(name) // as Git does, go on without one that cannot be read
	r.matcher.AddPatterns(patterns, folder)
}
