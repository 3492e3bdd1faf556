package transfer

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"

	"precis/internal/chat"
)

const (
	zipStart     = "PK\x03\x04"
	zipEncrypted = 1 // the bit in a member's flags
)

func isZIP(file io.ReaderAt) bool {
	const empty, split = "PK\x05\x06", "PK\x07\x08"
	start := make([]byte, len(zipStart))
	_, err := file.ReadAt(start, 0)
	return err == nil && slices.Contains([]string{zipStart, empty, split}, string(start))
}

// zipMembers returns the members of an archive that may hold conversations, and the number of the others.
// It refuses the archive unless all of those can be unpacked.
func zipMembers(file io.ReaderAt, size int64) (members []member, others int, err error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, 0, fmt.Errorf("the ZIP is cut off or damaged (%w); download it again", err)
	}
	if len(archive.File) > MaxMembers {
		return nil, 0, fmt.Errorf("the ZIP holds %s files, and may hold %s; unpack it, and import its parts",
			chat.Number(len(archive.File)), chat.Number(MaxMembers))
	}
	var all []member
	for _, f := range archive.File {
		if !f.FileInfo().IsDir() {
			all = append(all, member{name: f.Name, open: f.Open, packed: &f.FileHeader})
		}
	}
	members = exports(all)
	if err := checkHeaders(members); err != nil {
		return nil, 0, err
	}
	for _, m := range members {
		if err := checkContent(m); err != nil {
			return nil, 0, err
		}
	}
	return members, len(all) - len(members), nil
}

// checkHeaders unpacks nothing. The sizes can be trusted, since the reader holds each member to the one that it claims.
func checkHeaders(members []member) error {
	var unpacked uint64
	for _, m := range members {
		if m.packed.Flags&zipEncrypted != 0 {
			return errors.New("the ZIP is encrypted; unpack it with its password, and import the folder or its files")
		}
		unpacked += min(m.packed.UncompressedSize64, MaxUnpacked+1)
	}
	if unpacked > MaxUnpacked {
		return fmt.Errorf("the ZIP unpacks to more than %d GB of JSON; unpack it, and import its parts", MaxUnpacked>>30)
	}
	return nil
}

// checkContent unpacks a member for its checksum. That comes at its end, when an import would have stored the damage.
func checkContent(m member) error {
	content, err := m.open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return fmt.Errorf("the ZIP is packed by method %d, and not by Deflate; unpack it, and import what it holds",
			m.packed.Method)
	} else if err == nil {
		_, err = io.Copy(io.Discard, content)
		err = errors.Join(err, content.Close())
	}
	if err != nil {
		return fmt.Errorf("the ZIP is damaged in %q (%w); download it again", m.name, err)
	}
	return nil
}
