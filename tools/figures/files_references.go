package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"precis/internal/platform/process"
)

const (
	batchSize         = 20 // files for one start of LibreOffice
	longestBatch      = time.Minute
	longestConversion = 20 * time.Second // of a file by itself
	largestExport     = 64 << 20         // bytes; some test files are made to swell
)

// export is a form in which LibreOffice or Poppler gives what it read.
type export struct{ ending, flags string }

var (
	flatText      = export{".fodt", "--convert-to fodt"}
	flatSheets    = export{".fods", "--convert-to fods"}
	flatSlides    = export{".fodp", "--convert-to fodp"}
	flatPage      = export{".fodt", "--writer --convert-to fodt"}
	numberedLines = export{".txt", "--convert-to txt:Text"} // only this one has the numbers of lists
	laidOut       = export{".txt", "-layout -enc UTF-8"}    // Poppler's
)

// references makes and keeps the exports. One that could not be made is an empty file.
type references struct {
	*setup
	folder   string
	versions string
	profile  string // LibreOffice's flag for its settings
}

// offline is LibreOffice's settings, by which a file's links lead to a proxy that serves nothing.
const offline = `<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
	<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop></item>
<item oor:path="/org.openoffice.Inet/Settings">
	<prop oor:name="ooInetProxyType"><value>2</value></prop>
	<prop oor:name="ooInetHTTPProxyName"><value>%[1]s</value></prop>
	<prop oor:name="ooInetHTTPProxyPort"><value>%[2]d</value></prop>
	<prop oor:name="ooInetHTTPSProxyName"><value>%[1]s</value></prop>
	<prop oor:name="ooInetHTTPSProxyPort"><value>%[2]d</value></prop></item>
</oor:items>`

func (s *setup) newReferences(ctx context.Context, nowhere *net.TCPAddr) (*references, error) {
	office, err := output(ctx, "soffice", "--version")
	poppler, missing := process.CombinedOutput(process.Command(ctx, "pdftotext", "-v"))
	if err := errors.Join(err, missing); err != nil {
		return nil, fmt.Errorf("it needs LibreOffice's soffice and Poppler's pdftotext on the PATH: %w", err)
	}
	versions := fmt.Sprintf("LibreOffice %s and Poppler %s", versionIn(office), versionIn(poppler))
	profile := filepath.Join(s.scratch, "office")
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	r := &references{s, s.placeOf("files", versions), versions, "-env:UserInstallation=" + address.String()}
	settings := fmt.Appendf(nil, offline, nowhere.IP, nowhere.Port)
	return r, writeWhole(filepath.Join(profile, "user", "registrymodifications.xcu"), settings)
}

var versionIn = regexp.MustCompile(`\d+(\.\d+)+`).Find

func (r *references) place(file sample, as export) string {
	return filepath.Join(r.folder, file.id+as.ending)
}

// make converts those of the files that have no such export yet.
func (r *references) make(ctx context.Context, files []sample, as export) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file sample) bool { return !isMissing(r.place(file, as)) })
	for batch := range slices.Chunk(files, batchSize) {
		r.progress.Printf("Converting %s and %d more", batch[0].path, len(batch)-1)
		if err := r.convert(ctx, batch, as); err != nil {
			return err
		}
	}
	return nil
}

// convert makes the exports of a batch. One file can crash or stall it, so each that is left is tried by itself.
func (r *references) convert(ctx context.Context, batch []sample, as export) error {
	folder, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return err
	}
	var inputs []string
	for _, file := range batch {
		input := filepath.Join(folder, file.id+file.ending())
		content, err := file.content(ctx)
		if err := errors.Join(err, writeWhole(input, content)); err != nil {
			return err
		}
		inputs = append(inputs, input)
	}
	isWhole := as != laidOut && r.export(ctx, longestBatch, as, inputs...)
	for i, file := range batch {
		made := filepath.Join(folder, file.id+as.ending)
		next := filepath.Join(folder, batch[min(i+1, len(batch)-1)].id+as.ending)
		mayBeCut := !isWhole && (next == made || isMissing(next))
		var content []byte
		if !isMissing(made) && !mayBeCut || r.export(ctx, longestConversion, as, inputs[i]) {
			content = exported(made)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeWhole(r.place(file, as), content); err != nil {
			return err
		}
	}
	return os.RemoveAll(folder)
}

// exported returns nothing for an export that is missing or too large.
func exported(path string) (content []byte) {
	if about, err := os.Stat(path); err == nil && about.Size() <= largestExport {
		content, _ = os.ReadFile(path)
	}
	return content
}

// export puts each input's export beside it, and reports whether the program ended well.
func (r *references) export(ctx context.Context, limit time.Duration, as export, inputs ...string) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	program, flags := "pdftotext", strings.Fields(as.flags)
	if as != laidOut {
		program = "soffice"
		flags = append(flags, r.profile, "--headless", "--norestore", "--outdir", filepath.Dir(inputs[0]))
	}
	_, err := output(ctx, program, append(flags, inputs...)...)
	return err == nil
}
