package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/live/frame"
	"precis/internal/store"
	"precis/views"
)

// recentInProject is how many of its chats a project's page lists.
const recentInProject = 10

func (s *Server) showProjects(w http.ResponseWriter, r *http.Request) error {
	return s.renderProjects(w, r, http.StatusOK, views.Refusal{})
}

func (s *Server) renderProjects(w http.ResponseWriter, r *http.Request, status int, refusal views.Refusal) error {
	all, err := s.Store.Projects(r.Context())
	if err != nil {
		return err
	}
	page := views.Projects{Shell: s.shell(r.Context(), "Projects"), Unfinished: s.Agent.Unfinished()}
	page.Refusal = refusal
	page.MemoryIsOn = s.Agent.Policy(nil).Memory
	for _, p := range all {
		page.All = append(page.All, views.ListedProject(p))
	}
	render(w, r, status, views.ProjectsPage(page))
	return nil
}

// submitProjects creates a project, or switches memory on or off.
func (s *Server) submitProjects(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	next := "/projects"
	if form.Has("memory") {
		err = s.Agent.SwitchMemory(r.Context(), form.Get("memory") == "on")
	} else {
		var project chat.Project
		project, err = s.Store.MakeProject(r.Context(), form.Get("name"))
		next += "/" + project.ID
	}
	if err != nil {
		why := s.explain(err)
		return s.renderProjects(w, r, Status(why), views.Refusal{Text: form.Get("name"), Why: why.Text})
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

// readForm returns the fields of a form, which may have files too.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	r.Body = http.MaxBytesReader(w, r.Body, frame.MaxSize)
	err := r.ParseForm()
	if err == nil && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		err = r.ParseMultipartForm(frame.MaxSize)
	}
	if err != nil {
		return nil, frame.ErrTooLarge
	}
	return r.PostForm, nil
}

func (s *Server) showProject(w http.ResponseWriter, r *http.Request) error {
	page, err := s.projectPage(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	page.Saved = r.URL.Query().Has("saved")
	render(w, r, http.StatusOK, views.ProjectPage(page))
	return nil
}

func (s *Server) projectPage(ctx context.Context, id string) (page views.ProjectDetails, err error) {
	if page.Project, err = s.Store.Project(ctx, id); err != nil {
		return page, err
	}
	page.Shell = s.shell(ctx, page.Project.Name)
	page.Typed = page.Project
	page.MemoryIsOn = s.Agent.Policy(nil).Memory
	page.Unfinished = s.Agent.Unfinished()
	s.currentHealth(ctx, chat.Setup{}) // which finds out what kind of engine it is
	page.Service = s.Agent.Service()
	filter := store.Filter{Project: id, Shelf: store.Main}
	if page.Chats, err = s.Store.List(ctx, filter, 0, recentInProject); err != nil {
		return page, err
	}
	if page.Total, err = s.Store.Count(ctx, filter); err != nil {
		return page, err
	}
	if page.Files, err = s.Store.Files(ctx, id); err != nil {
		return page, err
	}
	page.Exclusions, err = s.Store.Exclusions(ctx, id)
	return page, err
}

// submitProject takes a form of a project's page. If it is refused, the page has what was typed, with the reason.
func (s *Server) submitProject(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	page, err := s.projectPage(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	next := "/projects/" + page.Project.ID + "?saved=1"
	switch frame.Action(form.Get("type")) {
	case frame.RemoveProject:
		next = "/projects"
		err = s.Agent.DeleteProject(r.Context(), page.Project.ID)
	case frame.Delete:
		err = s.Agent.Delete(r.Context(), form.Get("id"))
	case frame.Include:
		err = s.fileForMemory(r.Context(), "", requestOf(form))
	default:
		err = s.saveProject(r, &page)
	}
	if err == nil || isUnfinished(err) { // the page says so for as long as that lasts
		http.Redirect(w, r, next, http.StatusSeeOther)
		return nil
	}
	why := s.explain(err)
	page.Refusal.Why = why.Text
	render(w, r, Status(why), views.ProjectPage(page))
	return nil
}

// saveProject changes the fields that a form has, and notes them in the page.
func (s *Server) saveProject(r *http.Request, page *views.ProjectDetails) error {
	form := r.PostForm
	var change chat.ProjectChange
	if form.Has("name") {
		page.Typed.Name = form.Get("name")
		change.Name = &page.Typed.Name
	}
	if form.Has("instructions") {
		page.Typed.Instructions = strings.ReplaceAll(form.Get("instructions"), "\r\n", "\n")
		change.Instructions = &page.Typed.Instructions
	}
	if form.Has("rules") {
		page.Typed.Rules = linesOf(form.Get("rules"))
		for _, rule := range page.Project.Rules {
			addedSince := form.Has("rules_shown") && !slices.Contains(linesOf(form.Get("rules_shown")), rule)
			if addedSince {
				page.Typed.Rules = append(page.Typed.Rules, rule)
			}
		}
		change.Rules = &page.Typed.Rules
	}
	if form.Has("allow_hosted") {
		change.AllowsHosted = new(form.Get("allow_hosted") == "true")
	}
	files, err := filesIn(r)
	if err != nil {
		return err
	}
	if err := s.Agent.AddFiles(r.Context(), page.Project.ID, files); err != nil {
		return err
	}
	return s.Agent.ChangeProject(r.Context(), page.Project.ID, change)
}

func linesOf(field string) []string {
	return strings.Split(strings.ReplaceAll(field, "\r\n", "\n"), "\n")
}

func filesIn(r *http.Request) (files []attachment.File, err error) {
	if r.MultipartForm == nil {
		return nil, nil
	}
	for _, header := range r.MultipartForm.File["file"] {
		content, err := header.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(content)
		_ = content.Close() // it was only read
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", header.Filename, err)
		}
		files = append(files, attachment.File{Name: header.Filename, Data: data})
	}
	return files, nil
}

// downloadProject answers with a ZIP of a project's conversations and files.
func (s *Server) downloadProject(w http.ResponseWriter, r *http.Request) error {
	project, err := s.Store.Project(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	all, err := s.Store.AllOf(r.Context(), project.ID)
	if err != nil {
		return err
	}
	return s.downloadMany(w, r, all, "")
}

// fillProject gives a chat's page its project. A new chat's is the one that the address names, or the general one.
func (s *Server) fillProject(r *http.Request, page *views.Chat) {
	id := page.About.ProjectID
	if page.About.ID == "" {
		id = newChatsProject(r)
	}
	if id == "" {
		return
	}
	page.Project, _ = s.Store.Project(r.Context(), id) // the page does without
	page.Remembers = page.Policy.Memory && s.Agent.Policy(nil).Memory && (page.About.Remembers || page.About.ID == "")
	if !page.Project.AllowsHosted {
		page.WithheldFrom = cmp.Or(page.Model.Service, s.Agent.ServiceOf(page.Setup))
	}
}

func newChatsProject(r *http.Request) string {
	if id := r.URL.Query().Get("project"); id != "" {
		return id
	}
	return chat.GeneralID
}
