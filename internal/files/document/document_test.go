package document_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"precis/internal/files/document"
	"precis/internal/lab"
)

func sample(t testing.TB, name string) []byte {
	return lab.Must(os.ReadFile(filepath.Join("testdata", name)))(t)
}

func read(t testing.TB, content []byte) string {
	t.Helper()
	return lab.Must(document.Read(t.Context(), document.File{Content: content}))(t).Text
}

// zipped returns an archive of names, each followed by its content.
func zipped(t testing.TB, parts ...string) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(parts); i += 2 {
		lab.Must(io.WriteString(lab.Must(archive.Create(parts[i]))(t), parts[i+1]))(t)
	}
	lab.OK(t, archive.Close())
	return content.Bytes()
}

// claiming returns an archive whose one part has a header of the caller's making.
func claiming(t testing.TB, header zip.FileHeader) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	lab.Must(archive.CreateRaw(&header))(t)
	lab.OK(t, archive.Close())
	return content.Bytes()
}

func spreadsheet(t testing.TB, rows string) []byte {
	return zipped(t, "META-INF/manifest.xml", "<manifest/>",
		"content.xml", `<content><body><spreadsheet><table name="S">`+rows+"</table></spreadsheet></body></content>")
}

func TestARefusalNamesItsCause(t *testing.T) {
	order := sample(t, "order.docx")
	for _, c := range []struct {
		want    string
		content []byte
	}{
		{"encrypted with a password", sample(t, "locked.pdf")},
		{"encrypted with a password", sample(t, "locked.xlsx")},
		{"encrypted with a password", zipped(t, "META-INF/manifest.xml", "<m><encryption-data/></m>")},
		{"encrypted with a password", claiming(t, zip.FileHeader{Name: "a", Flags: 1})},
		{"the PDF is damaged", []byte("%PDF-1.7 and no more")},
		{"it is damaged", order[:len(order)/2]},
		{"it is damaged", spreadsheet(t, "<table-row")},
		{"the PDF has no text", lab.PDF(lab.Scan)},
		{"2001 pages, and the limit is 2000", lab.PDF(make([]string, document.MaxPages+1)...)},
		{"older formats", []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00")},
		{"it is no text, PDF", zipped(t, "notes.txt", "a")},
		{"it is no text, PDF", []byte("\x7fELF\x02\x01\x01\x00\x00\x00")},
		{"limit of 16 MB of text", spreadsheet(t, `<table-row number-rows-repeated="1700"><table-cell><p>`+
			strings.Repeat("word ", 2000)+"</p></table-cell></table-row>")},
		{"limit of 200 MB", claiming(t, zip.FileHeader{Name: "a", UncompressedSize64: document.MaxUnpacked + 1})},
	} {
		_, err := document.Read(t.Context(), document.File{Content: c.content})
		lab.Fails(t, err, c.want)
	}
}

func TestASmallFileThatSwellsIsStopped(t *testing.T) {
	cell := `<table-cell number-columns-repeated="16000"><p>` + strings.Repeat("word ", 2000) + "</p></table-cell>"
	file := document.File{Content: spreadsheet(t, `<table-row number-rows-repeated="1000">`+cell+"</table-row>")}
	_, err := document.Read(t.Context(), file)
	lab.Fails(t, err, "limit of 1024 MB of memory")

	hurried, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	_, err = document.Read(hurried, file)
	lab.Fails(t, err, "deadline exceeded")
}
