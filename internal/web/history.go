package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/transcript"
	"precis/views"
)

// MaxUpload is the size in bytes of the largest import through the browser.
const MaxUpload = 4 << 30

func (s *Server) showHistory(w http.ResponseWriter, r *http.Request) (err error) {
	query := r.URL.Query()
	page := views.History{Shell: s.shell(r.Context(), "History"), Page: max(number(r, "page"), 1), Query: strings.TrimSpace(query.Get("q")), Archived: query.Get("archived") != ""}
	page.Tag = query.Get("tag")
	if page.Tags, err = s.Hub.Store.Tags(r.Context(), page.Archived); err != nil {
		return err
	}
	if offset := (page.Page - 1) * historyPage; page.Query != "" {
		page.Hits, err = s.Hub.Store.Search(r.Context(), page.Query, offset, historyPage+1)
	} else {
		page.Conversations, err = s.Hub.Store.List(r.Context(), store.Filter{Archived: page.Archived, Tag: page.Tag}, offset, historyPage+1)
	}
	if err != nil {
		return err
	}
	page.More = len(page.Hits)+len(page.Conversations) > historyPage
	page.Hits, page.Conversations = page.Hits[:min(len(page.Hits), historyPage)], page.Conversations[:min(len(page.Conversations), historyPage)]
	render(w, r, http.StatusOK, views.HistoryPage(page))
	return nil
}

func (s *Server) showImport(w http.ResponseWriter, r *http.Request) error {
	render(w, r, http.StatusOK, views.ImportPage(s.shell(r.Context(), "Import"), views.Imports{}))
	return nil
}

// upload imports the files of a form, each as it arrives.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	errHuge := chat.Errorf(chat.CodeTooLarge, "The browser may send %d GB. Import a larger file with: precis import FILE", MaxUpload>>30)
	r.Body = http.MaxBytesReader(w, r.Body, MaxUpload)
	parts, err := r.MultipartReader()
	if r.ContentLength > MaxUpload {
		return errHuge
	} else if err != nil {
		return chat.Errorf(chat.CodeBadRequest, "Send the files as a multipart form.")
	}
	report, status := transcript.NewReport(), http.StatusOK
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		if _, err := s.importFrom(r.Context(), report, part.FileName(), part); err != nil {
			status = http.StatusBadRequest
		}
	}
	shown := views.Imports{Done: true}
	for _, c := range report.Imported {
		shown.Imported = append(shown.Imported, chat.Conversation{ID: c.ID, Title: c.Title, Messages: c.Messages})
	}
	for _, skipped := range report.Skipped {
		shown.Skipped = append(shown.Skipped, skipped.Reason)
	}
	render(w, r, status, views.ImportPage(s.shell(r.Context(), "Import"), shown))
	return nil
}

// importFrom imports content by way of a private file, since an archive is read from its end.
func (s *Server) importFrom(ctx context.Context, report *transcript.Report, name string, content io.Reader) (*transcript.Report, error) {
	file, err := os.CreateTemp("", "precis-import-")
	if err == nil {
		defer func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }()
		if _, err = io.Copy(file, content); err == nil {
			_, err = file.Seek(0, io.SeekStart)
		}
	}
	if err != nil {
		report.Skipped = append(report.Skipped, transcript.Skipped{Reason: name + " did not arrive whole: " + err.Error()})
		return report, err
	}
	if err := report.Import(ctx, s.Hub.Store, name, file, io.Discard); err != nil && len(report.Imported) == 0 {
		return report, chat.Errorf(chat.CodeBadRequest, "Nothing was imported from %v.", err)
	}
	return report, nil
}

// export writes a conversation to what to returns, given its description and the format's extension.
func export(ctx context.Context, c *live.Conversation, format string, to func(chat.Conversation, string) io.Writer) error {
	format, err := transcript.CheckFormat(format)
	if err != nil {
		return err
	}
	about, err := c.About(ctx)
	if err != nil {
		return err
	}
	return (&transcript.Conversation{Conversation: about, Log: c.Log()}).Write(to(about, transcript.Extensions[format]), format)
}

func download(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	return export(r.Context(), c, r.URL.Query().Get("format"), func(about chat.Conversation, extension string) io.Writer {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": chat.Line(views.Title(about), 60) + extension}))
		return w
	})
}
