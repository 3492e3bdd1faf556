package launch

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	"precis/internal/chat"
)

// ProjectOf returns the name of a working folder's project: the folder's own, with a hash of its path, since many
// folders share a name.
func ProjectOf(folder string) string {
	const longest, hashBytes = 60, 4
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	printable := func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}
	sum := sha256.Sum256([]byte(folder))
	return fmt.Sprintf("%s-%x", chat.Line(strings.Map(printable, filepath.Base(folder)), longest), sum[:hashBytes])
}

const projectHeader = "Precis-Project"

// escapedProject is the header's value. It has nothing that any agent would take for a variable, or refuse.
func (t Target) escapedProject() string {
	return strings.ReplaceAll(url.QueryEscape(t.Project), "+", "%20")
}

// headers returns those that an agent is to send with each request.
func (t Target) headers() object {
	if t.Project == "" {
		return object{}
	}
	return object{projectHeader: t.escapedProject()}
}
