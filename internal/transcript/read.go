// Package transcript reads and writes conversations in the shapes that other programs use.
package transcript

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/plain"
)

// The limits of an import.
const (
	MaxConversation = 256 << 20  // bytes of JSON in one conversation
	MaxValues       = 10_000_000 // in that JSON
	MaxDepth        = 200        // of nesting
	MaxSkipped      = 100_000    // items of one file
	MaxMembers      = 200_000    // files in an archive
	MaxUnpacked     = 8 << 30    // bytes that an archive's JSON files unpack to
)

// ErrForeign says that a file holds no conversation in any known shape.
var ErrForeign = errors.New("it is no export of ChatGPT, Claude, Claude Code, Open WebUI, llama.cpp, " +
	"ShareGPT or Précis, and no list of messages; give the JSON, JSON Lines or ZIP file as it was downloaded")

// Conversation is one that was read.
type Conversation struct {
	chat.Conversation
	Log    []chat.Entry
	Origin string // the same for the same conversation, however its file was saved
}

// Found takes each conversation of a file, or the reason why one was skipped. An error from it ends the reading.
type Found func(c *Conversation, skipped error) error

// ReadFile reads an export or a ZIP of them, one conversation at a time. It tells the format by the content.
// The bytes that it has got through are written to progress.
func ReadFile(file *os.File, progress io.Writer, found Found) error {
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil || !bytes.HasPrefix(magic[:], []byte("PK")) {
		return Read(io.TeeReader(file, progress), found)
	}
	members, err := exports(file)
	foreign := 0
	for i := 0; i < len(members) && err == nil; i++ {
		var content io.ReadCloser
		if content, err = members[i].Open(); err == nil {
			err = errors.Join(Read(io.TeeReader(content, progress), found), content.Close())
		}
		if errors.Is(err, ErrForeign) {
			foreign++
			err = nil
		}
	}
	if err == nil && foreign == len(members) {
		return ErrForeign
	}
	return err
}

// exports returns the members of an archive that may hold conversations.
func exports(file *os.File) ([]*zip.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("the ZIP is cut off or damaged (%w); download it again", err)
	}
	named := func(f *zip.File, pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(path.Base(f.Name))) // the patterns are valid
		return matches
	}
	pattern := "[^.]*.json*"
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return named(f, "conversations*.json") }) {
		pattern = "conversations*.json"
	}
	var unpacked uint64 // the reader holds each member to the size that it claims
	members := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool { return !named(f, pattern) })
	for _, f := range members {
		unpacked += min(f.UncompressedSize64, MaxUnpacked+1)
	}
	if len(archive.File) > MaxMembers || unpacked > MaxUnpacked {
		return nil, fmt.Errorf("an archive may hold %s files and %d GB of JSON; unpack it, and import its parts",
			chat.Number(MaxMembers), MaxUnpacked>>30)
	}
	return members, nil
}

// reader gathers the values of one file. Most are whole conversations, and some are the lines of one.
type reader struct {
	found  Found
	known  bool           // the file has a shape that we know
	broken []error        // held back until it does
	damage error          // what was wrong with the first value that was no JSON
	lines  []gjson.Result // of the conversation that is being gathered
	size   int
	count  int
}

// Read reads JSON or JSON Lines, in any encoding that editors save.
func Read(content io.Reader, found Found) error {
	r := &reader{found: found}
	err := split(plain.Reader(content), r.take)
	if err == nil {
		err = r.flush()
	}
	if err == nil && !r.known && r.damage != nil {
		return fmt.Errorf("an item cannot be read, since %w; as it stands, %w", r.damage, ErrForeign)
	} else if err == nil && !r.known {
		return ErrForeign
	}
	return err
}

func (r *reader) take(text string, broken error) error {
	r.count++
	value := gjson.Parse(text)
	if broken == nil && chat.MoreValues(text, MaxValues) {
		broken = fmt.Errorf("it holds more than %s JSON values", chat.Number(MaxValues))
	} else if broken == nil && !gjson.Valid(text) {
		broken = fmt.Errorf("it is no valid JSON (%w)", json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	if broken != nil {
		r.damage = cmp.Or(r.damage, broken)
		return r.skip(broken)
	}
	if isLine(value) {
		var err error
		if value.Get("type").Str == "session" {
			err = r.flush()
		}
		r.lines = append(r.lines, value)
		r.size += len(text)
		if r.size > MaxConversation {
			return fmt.Errorf("a conversation may have %d MB; split the file", MaxConversation>>20)
		}
		return err
	}
	if read := formatOf(value); read != nil {
		return r.emit(read(value))
	}
	return r.skip(errors.New("it is no conversation"))
}

func (r *reader) skip(why error) error {
	const patience = 100
	why = fmt.Errorf("item %d was skipped: %w", r.count, why)
	if r.known || r.lines != nil {
		return r.found(nil, why)
	}
	r.broken = append(r.broken, why)
	if len(r.broken) > patience {
		return ErrForeign
	}
	return nil
}

func (r *reader) flush() error {
	lines := r.lines
	r.lines = nil
	r.size = 0
	if lines == nil {
		return nil
	}
	return r.emit(fromLines(lines))
}

func (r *reader) emit(c *Conversation, skipped error) error {
	r.known = true
	for _, why := range r.broken {
		if err := r.found(nil, why); err != nil {
			return err
		}
	}
	r.broken = nil
	if skipped == nil {
		return r.found(c, nil)
	}
	name := fmt.Sprint("item ", r.count)
	if c != nil && c.Title != "" {
		name = fmt.Sprintf("%q", c.Title)
	}
	return r.found(nil, fmt.Errorf("%s was skipped: %w", name, skipped))
}
