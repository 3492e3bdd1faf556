package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

// ReadFile reads an export, or a ZIP or a folder of them, one conversation at a time. It tells the format by the
// content. The bytes that it has got through are written to progress.
func ReadFile(file *os.File, progress io.Writer, found Found) error {
	return (&files{progress: progress, found: found}).read(file)
}

// files reads what was given to one import.
type files struct {
	progress io.Writer
	found    Found
	others   int  // members that are no exports
	handed   bool // found has been called
}

func (f *files) read(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var members []member
	switch {
	case info.IsDir():
		members, f.others, err = folderMembers(os.DirFS(file.Name()))
	case isZIP(file):
		members, f.others, err = zipMembers(file, info.Size())
	default:
		return f.readOne(file, f.found)
	}
	for i := 0; i < len(members) && err == nil; i++ {
		err = f.readMember(members[i])
	}
	if err == nil && !f.handed {
		return ErrForeign
	}
	return err
}

// readMember reads one of many files. What is wrong with it is a reason to skip it, and not to stop.
func (f *files) readMember(m member) (stop error) {
	found := func(c *Conversation, skipped error) error {
		if skipped != nil {
			skipped = fmt.Errorf("%s: %w", m.name, skipped)
		}
		f.handed = true
		stop = f.found(c, skipped)
		return stop
	}
	content, err := m.open()
	if err == nil {
		err = cmp.Or(f.readOne(content, found), content.Close())
	}
	_, damaged := errors.AsType[*damagedError](err)
	if errors.Is(err, ErrForeign) && !damaged {
		f.others++
	} else if err != nil && stop == nil {
		return found(nil, err)
	}
	return stop
}

// archiveMagic names the archive formats that an import does not unpack, by their magic numbers.
var archiveMagic = map[string]string{
	zipStart: "ZIP", "\x1f\x8b": "gzip", "\x28\xb5\x2f\xfd": "Zstandard", "\xfd7zXZ": "xz", "BZh": "bzip2",
	"7z\xbc\xaf": "7-Zip", "Rar!": "RAR",
}

func (f *files) readOne(content io.Reader, found Found) error {
	const longestStart = 8
	in := bufio.NewReader(io.TeeReader(content, f.progress))
	start, _ := in.Peek(longestStart) // a read error comes again later
	for magic, name := range archiveMagic {
		if bytes.HasPrefix(start, []byte(magic)) {
			return fmt.Errorf("it is packed with %s; unpack it, and import what it holds", name)
		}
	}
	return Read(in, found)
}
