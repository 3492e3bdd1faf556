package transfer

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"precis/internal/chat"
)

// member is a file in an archive or a folder.
type member struct {
	name   string // its path there, with slashes
	open   func() (io.ReadCloser, error)
	packed *zip.FileHeader // nil in a folder
}

// folderMembers returns the files in and below a folder that may hold conversations, and the number of the others.
func folderMembers(folder fs.FS) (members []member, others int, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, unread error) error {
		switch {
		case unread != nil:
			return fmt.Errorf("%w; move that away, or name the files to import", unread)
		case len(members)+others >= MaxMembers:
			return fmt.Errorf("a folder may hold %s files; import its parts", chat.Number(MaxMembers))
		case entry.IsDir():
		case isRegular(folder, name):
			open := func() (io.ReadCloser, error) { return folder.Open(name) }
			members = append(members, member{name: name, open: open})
		default:
			others++
		}
		return nil
	})
	wanted := exports(members)
	return wanted, others + len(members) - len(wanted), err
}

// isRegular reports whether name is a file or a link to one. Opening a pipe would wait for ever.
func isRegular(folder fs.FS, name string) bool {
	info, err := fs.Stat(folder, name)
	return err == nil && info.Mode().IsRegular()
}

func (m member) matches(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(path.Base(m.name))) // the patterns are valid
		return matches
	})
}

// exports returns the members that may hold conversations. In an account's export from ChatGPT or Claude those have
// known names, and other JSON is what the user once uploaded.
func exports(members []member) []member {
	const ofAccount = "conversations*.json"
	accounts, lists := map[string]bool{}, map[string]bool{} // by folder
	for _, m := range members {
		folder := path.Dir(m.name)
		accounts[folder] = accounts[folder] || m.matches("user.json", "users.json", "chat.html")
		lists[folder] = lists[folder] || m.matches(ofAccount)
	}
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		for folder, below := path.Dir(m.name), ""; folder != below; folder, below = path.Dir(folder), folder {
			if accounts[folder] && lists[folder] {
				return !m.matches(ofAccount)
			}
		}
		return !m.matches("[^.]*.json*", "[^.]*.ndjson", "[^.]*.zip")
	})
}
