package web

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/views"
)

// MaxUpload is the size in bytes of the largest import through the browser.
const MaxUpload = 4 << 30

func (s *Server) showImport(w http.ResponseWriter, r *http.Request) error {
	report, err := s.withImported(r.Context(), s.reports.find(r.URL.Query().Get("report")))
	if err != nil {
		return err
	}
	render(w, r, http.StatusOK, views.ImportPage(s.shell(r.Context(), "Import"), report))
	return nil
}

// upload imports the files of a form, each as it arrives.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > MaxUpload {
		return chat.Errorf(chat.CodeTooLarge,
			"The browser may send %d GB. Import a larger file with: precis import FILE", MaxUpload>>30)
	}
	r.Body = http.MaxBytesReader(w, r.Body, MaxUpload)
	parts, err := r.MultipartReader()
	if err != nil {
		return chat.Errorf(chat.CodeBadRequest, "Send the files as a multipart form.")
	}
	report := transfer.NewReport()
	status := http.StatusOK
	for {
		part, err := parts.NextPart()
		if err != nil {
			break // a part that broke off is in the report
		}
		if err := s.importFrom(r.Context(), report, part.FileName(), part); err != nil {
			status = http.StatusBadRequest
		}
	}
	if len(report.Imported) == 0 { // nothing leads away from this page, so Back has no reason to post it again
		render(w, r, status, views.ImportPage(s.shell(r.Context(), "Import"), importsOf(report)))
		return nil
	}
	http.Redirect(w, r, "/import?report="+s.reports.keep(importsOf(report)), http.StatusSeeOther)
	return nil
}

// importFrom imports content and adds the outcome to report. It copies content to a temporary file, since reading a
// ZIP needs random access.
func (s *Server) importFrom(ctx context.Context, report *transfer.Report, name string, content io.Reader) error {
	file, err := os.CreateTemp("", "precis-import-")
	if err == nil {
		defer func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }()
		err = fill(file, content)
	}
	if err != nil {
		reason := name + " did not arrive whole: " + err.Error()
		report.Skipped = append(report.Skipped, transfer.Skipped{Reason: reason})
		return err
	}
	err = report.Import(ctx, s.Store, name, file, io.Discard)
	if err != nil && len(report.Imported) == 0 {
		return chat.Errorf(chat.CodeBadRequest, "Nothing was imported from %v.", err)
	}
	return nil
}

// fill copies content to file, and leaves that ready to be read.
func fill(file *os.File, content io.Reader) error {
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	_, err := file.Seek(0, io.SeekStart)
	return err
}

// export loads a conversation, and returns it with the canonical name of the format that was asked for.
func (s *Server) export(
	ctx context.Context, id, asked string,
) (whole *transfer.Conversation, format string, err error) {
	format, err = transfer.CheckFormat(asked)
	if err != nil {
		return nil, "", err
	}
	whole, err = transfer.Load(ctx, s.Store, id)
	return whole, format, err
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) error {
	whole, format, err := s.export(r.Context(), r.PathValue("id"), r.URL.Query().Get("format"))
	if err != nil {
		return err
	}
	setDownloadHeaders(w, fileName(whole.Conversation, format))
	return whole.Write(w, format)
}

// fileName returns a name for c's export that is valid on every file system.
func fileName(c chat.Conversation, format string) string {
	const nameLength = 58 // characters; even in four bytes each they fit a file system's 255, with a number before them
	harmless := func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}
	return strings.Map(harmless, chat.Line(views.Title(c), nameLength)) + transfer.Extensions[format]
}

// setDownloadHeaders makes the browser save the response as a file.
func setDownloadHeaders(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// downloadMany answers with a ZIP that has a file for each conversation, and lists any that failed in another.
func (s *Server) downloadMany(w http.ResponseWriter, r *http.Request, chosen []chat.Conversation, asked string) error {
	format, err := transfer.CheckFormat(asked)
	if err != nil {
		return err
	}
	setDownloadHeaders(w, "conversations.zip")
	archive := zip.NewWriter(w)
	var missing strings.Builder
	for i, about := range chosen {
		name := numberedName(i, about, format)
		err := s.addExport(r.Context(), archive, name, about.ID, format)
		if r.Context().Err() != nil {
			return nil // the client went away
		}
		if err != nil {
			fmt.Fprintf(&missing, "%s: %s\n", name, s.explain(err).Text)
		}
	}
	if missing.Len() > 0 {
		if note, err := archive.Create("Not exported.txt"); err == nil {
			_, _ = io.WriteString(note, missing.String()) // the client went away
		}
	}
	_ = archive.Close() // the client went away
	return nil
}

// addExport adds a conversation's file. Sub-agents that its format cannot hold go in a folder of the same name.
func (s *Server) addExport(ctx context.Context, archive *zip.Writer, name, id, format string) error {
	whole, err := transfer.Load(ctx, s.Store, id)
	if err != nil {
		return err
	}
	err = addFile(archive, name, whole, format)
	folder := strings.TrimRight(strings.TrimSuffix(name, transfer.Extensions[format]), ". ") // as Windows needs it
	for i, helper := range whole.Omitted(format) {
		err = errors.Join(err, addFile(archive, folder+"/"+numberedName(i, helper.Conversation, format), helper, format))
	}
	return err
}

// numberedName prefixes a number, so that equal titles differ and no file starts with a dot, which import would skip.
func numberedName(index int, c chat.Conversation, format string) string {
	return fmt.Sprintf("%04d %s", index+1, fileName(c, format))
}

func addFile(archive *zip.Writer, name string, c *transfer.Conversation, format string) error {
	file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: c.Updated})
	if err != nil {
		return err
	}
	return c.Write(file, format)
}
