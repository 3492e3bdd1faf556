package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"strings"

	"github.com/beevik/etree"

	"precis/internal/chat"
	"precis/internal/text/plain"
)

var blankLines = regexp.MustCompile(`\n{3,}`)

// cleanup joins two adjacent strikethrough runs, and removes chat.MediaMark, which must only stand for a picture.
var cleanup = strings.NewReplacer("~~~~", "", chat.MediaMark, "")

// office is the ZIP archive of an Office Open XML or OpenDocument file.
type office struct {
	files map[string]*zip.File // by their names in lower case, since the format ignores case
	err   error                // the first error from reading a part
}

func readOffice(content []byte) (string, error) {
	files, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return "", errDamaged
	}
	if err := checkArchive(files); err != nil {
		return "", err
	}
	o := &office{files: map[string]*zip.File{}}
	for _, file := range files.File {
		o.files[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	text, err := o.read()
	if err := cmp.Or(o.err, err); err != nil {
		return "", err
	}
	text = withWholeMarks(cleanup.Replace(text))
	if text = strings.TrimSpace(blankLines.ReplaceAllString(text, "\n\n")); text == "" {
		return "", errors.New("it has no text; check that it is the right file")
	}
	return text + "\n", nil
}

// checkArchive refuses encrypted and oversized archives. The stated sizes are safe: archive/zip enforces them.
func checkArchive(files *zip.Reader) error {
	const encrypted = 1 // a flag of the format
	var unpacked uint64
	for _, file := range files.File {
		if file.Flags&encrypted != 0 {
			return errPassword
		}
		unpacked += min(file.UncompressedSize64, MaxUnpacked+1)
	}
	if unpacked > MaxUnpacked {
		return fmt.Errorf("it unpacks to more than the limit of %d MB; split it", MaxUnpacked>>20)
	}
	return nil
}

func (o *office) read() (string, error) {
	if o.has("META-INF/manifest.xml") {
		return o.readOpenDocument()
	}
	main := o.relations("").ofKind("officeDocument")
	if len(main) == 0 {
		return "", ErrUnknown
	}
	switch root := o.part(main[0]); root.Tag {
	case "document":
		return o.readWord(main[0], root), nil
	case "presentation":
		return o.readPowerPoint(main[0], root), nil
	case "workbook":
		return o.readExcel(main[0], root), nil
	}
	return "", ErrUnknown
}

func (o *office) has(name string) bool {
	return o.files[strings.ToLower(name)] != nil
}

func (o *office) open(name string) (io.Reader, error) {
	if !o.has(name) {
		return nil, fs.ErrNotExist
	}
	return o.files[strings.ToLower(name)].Open()
}

// part returns the root of one XML part. If it is missing or damaged, the root is empty and the whole file is refused.
func (o *office) part(name string) *etree.Element {
	if path.Ext(name) == ".bin" { // as in .xlsb
		o.err = cmp.Or(o.err, ErrUnknown)
	}
	parsed := etree.NewDocument()
	file, err := o.open(name)
	if err == nil {
		_, err = parsed.ReadFrom(plain.Reader(file))
	}
	if err != nil || parsed.Root() == nil {
		o.err = cmp.Or(o.err, errDamaged)
		return etree.NewElement("")
	}
	return parsed.Root()
}

// elements yields those with some tags from a part that may be too large to hold whole, such as a sheet. If the part is
// missing or damaged, the whole file is refused.
func (o *office) elements(name string, tags ...string) iter.Seq[*etree.Element] {
	return func(yield func(*etree.Element) bool) {
		file, err := o.open(name)
		if err == nil {
			err = scan(plain.Reader(file), tags, yield)
		}
		if err != nil {
			o.err = cmp.Or(o.err, errDamaged)
		}
	}
}
