package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/tools/figures/numbers"
)

// fileFormat is a row of the report.
type fileFormat struct {
	name, endings string
	exports       []export
}

var fileFormats = []fileFormat{
	{"Excel", ".xlsx .xlsm", []export{flatSheets}},
	{"Word", ".docx", []export{flatText, numberedLines}},
	{"PowerPoint", ".pptx", []export{flatSlides}},
	{"OpenDocument spreadsheets", ".ods", []export{flatSheets}},
	{"OpenDocument text", ".odt", []export{flatText, numberedLines}},
	{"OpenDocument presentations", ".odp", []export{flatSlides}},
	{"HTML", ".html", []export{flatPage}},
	{"PDF", ".pdf", []export{laidOut}},
}

func (f fileFormat) among(files []sample) []sample {
	return slices.DeleteFunc(slices.Clone(files), func(file sample) bool {
		return !slices.Contains(strings.Fields(f.endings), file.ending())
	})
}

// tally is how the files of one format fared.
type tally struct {
	compared, numbers int
	refused           int // by Précis, with a reason, though the reference has numbers
	lost, moved       int // files; one with both counts as lost
}

// fileCheck compares Précis's readings with the references.
type fileCheck struct {
	*references
	url    string
	faults report
}

func measureFiles(ctx context.Context, s *setup, r *report) error {
	var scope cleanups
	defer scope.run()
	nowhere := httptest.NewServer(http.NotFoundHandler()) // as the engine, and as LibreOffice's way to the web
	scope.Cleanup(nowhere.Close)
	refs, err := s.newReferences(ctx, nowhere.Listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	all, err := s.samples(ctx)
	if err != nil {
		return err
	}
	p, err := s.startProxy(ctx, &scope, nowhere.URL, filepath.Join(s.scratch, "files"), "--embeddings", "off")
	if err != nil {
		return err
	}
	check := fileCheck{references: refs, url: p.url}
	rows, err := check.formats(ctx, all)
	const file = "files-faults.md"
	r.printf("Compared with %s. The faults and the refusals are in %s.\n", refs.versions, file)
	r.table(rows)
	return errors.Join(err, writeWhole(filepath.Join(s.out, file), []byte(check.faults.String())))
}

func (c *fileCheck) formats(ctx context.Context, all []sample) (rows [][]string, _ error) {
	rows = [][]string{{"Format", "Files", "Refused", "Compared", "Their numbers", "Files with one changed or lost",
		"Others with one moved"}}
	for _, f := range fileFormats {
		files := f.among(all)
		for _, as := range f.exports {
			if err := c.make(ctx, files, as); err != nil {
				return rows, err
			}
		}
		var t tally
		for _, file := range files {
			if err := c.file(ctx, f, file, &t); err != nil {
				return rows, fmt.Errorf("%s: %w", file.path, err)
			}
		}
		row := []string{f.name}
		for _, count := range []int{len(files), t.refused, t.compared, t.numbers, t.lost, t.moved} {
			row = append(row, humanize.Comma(int64(count)))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// file adds one to a tally, unless the reference has no number in it.
func (c *fileCheck) file(ctx context.Context, f fileFormat, file sample, t *tally) error {
	read, err := resultOf[fileText](c.setup, "files", c.product(), file.id).get(func() (fileText, error) {
		return c.read(ctx, file)
	})
	if err != nil {
		return err
	}
	result := c.reference(f, file).Check(read.Text)
	switch {
	case result.Numbers == 0:
		return nil
	case read.Refusal != "":
		t.refused++
		c.faults.printf("### %s, %s\nRefused: %s\n", file.repository, file.path, read.Refusal)
		return nil
	case slices.ContainsFunc(result.Faults, func(fault numbers.Fault) bool { return !fault.IsMoved }):
		t.lost++
	case result.Faults != nil:
		t.moved++
	}
	t.compared++
	t.numbers += result.Numbers
	c.list(file, result)
	return nil
}

// reference is empty for a file that the other program could not read.
func (c *fileCheck) reference(f fileFormat, file sample) numbers.Reference {
	var exports [2][]byte
	for i, as := range f.exports {
		exports[i], _ = os.ReadFile(c.place(file, as))
	}
	if f.exports[0] == laidOut {
		return numbers.FromPoppler(string(exports[0]))
	}
	reference, _ := numbers.FromLibreOffice(exports[0], string(exports[1]))
	return reference
}

func (c *fileCheck) list(file sample, result numbers.Result) {
	const mostFaults, longestContext = 5, 200
	if result.Faults == nil {
		return
	}
	c.faults.printf("### %s, %s: %d of %d", file.repository, file.path, len(result.Faults), result.Numbers)
	for _, fault := range result.Faults[:min(len(result.Faults), mostFaults)] {
		kind := map[bool]string{true: "Moved", false: "Changed or lost"}[fault.IsMoved]
		c.faults.printf("- %s: %s in `%s`", kind, fault.Number, chat.Line(fault.Context, longestContext))
	}
	c.faults.printf("")
}

// fileText is Précis's answer to a file.
type fileText struct{ Text, Refusal string }

func (c *fileCheck) read(ctx context.Context, file sample) (fileText, error) {
	content, err := file.content(ctx)
	if err != nil {
		return fileText{}, err
	}
	address := c.url + "/api/text?name=sample" + file.ending()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(content))
	if err != nil {
		return fileText{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fileText{}, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fileText{Refusal: string(bytes.TrimSpace(answer))}, err
	}
	return fileText{Text: gjson.GetBytes(answer, "text").Str}, err
}
