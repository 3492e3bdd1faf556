package web

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/store"
)

// openIn opens the conversation called id, or else a new one in the project of that name, if any. That is made if need
// be.
func (s *Server) openIn(ctx context.Context, id, name string) (*live.Conversation, error) {
	if id != "" || name == "" {
		return s.Hub.Open(ctx, id)
	}
	project, err := s.Store.MakeProject(ctx, name)
	if err != nil {
		return nil, err
	}
	created, err := s.Store.CreateIn(ctx, project.ID)
	if err != nil {
		return nil, err
	}
	return s.Hub.Open(ctx, created.ID)
}

// filesForMemory reports whether r changes what a conversation gives or gets, which it need not be open for.
func filesForMemory(r *frame.Request) bool {
	return r.Type == frame.Move || r.Type == frame.Exclude || r.Type == frame.Include
}

// fileForMemory carries out such a request for the conversation called id, unless it names a passage's source.
func (s *Server) fileForMemory(ctx context.Context, id string, r *frame.Request) error {
	seq := r.Seq
	if r.Source != nil {
		id, seq = r.Source.Conversation, r.Source.Seq
	}
	if r.Type == frame.Move {
		return s.Agent.Move(ctx, r.Project, id)
	}
	return s.Agent.Exclude(ctx, id, seq, r.Type == frame.Exclude)
}

// shareRule adds a rule to the project of the conversation called id.
func (s *Server) shareRule(ctx context.Context, id, rule string) error {
	about, err := s.Store.Conversation(ctx, id)
	if err != nil {
		return err
	}
	if about.Temporary {
		return chat.Errorf(chat.CodeBadRequest, "A temporary chat is in no project. Add the rule on a project's page.")
	}
	if about.ProjectID == "" {
		return chat.Errorf(chat.CodeBadRequest, "This conversation is in no project. Move it to one first.")
	}
	project, err := s.Store.Project(ctx, about.ProjectID)
	if err != nil {
		return err
	}
	return s.Agent.ChangeProject(ctx, project.ID, chat.ProjectChange{Rules: new(append(project.Rules, rule))})
}

// listedProject is a project as the API lists it.
type listedProject struct {
	store.ListedProject
	Files []chat.Conversation `json:"files"`
}

// projects makes the change that r asks for, if any, and returns them all.
func (s *socket) projects(ctx context.Context, r *frame.Request) (any, error) {
	if err := s.changeProjects(ctx, r); err != nil {
		return nil, err
	}
	all, err := s.Store.Projects(ctx)
	listed := make([]listedProject, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		listed[i].ListedProject = all[i]
		listed[i].Rules = orEmpty(all[i].Rules)
		listed[i].Files, err = s.Store.Files(ctx, all[i].ID)
		listed[i].Files = orEmpty(listed[i].Files)
	}
	return listed, err
}

func (s *Server) changeProjects(ctx context.Context, r *frame.Request) error {
	if r.Type == frame.Projects {
		return nil
	}
	if _, err := (chat.Project{}).With(r.ProjectChange); err != nil { // before anything is made
		return err
	}
	find := s.Store.MakeProject
	if r.Type == frame.RemoveProject || r.Name != nil {
		find = s.Store.ProjectNamed
	}
	project, err := find(ctx, r.Project)
	switch {
	case err != nil:
		return err
	case r.Type == frame.RemoveProject:
		return s.Agent.DeleteProject(ctx, project.ID)
	}
	if err := s.Agent.AddFiles(ctx, project.ID, r.Attachments); err != nil {
		return err
	}
	return s.Agent.ChangeProject(ctx, project.ID, r.ProjectChange)
}

// projectName returns the name of the project with that id among some, or "".
func projectName(projects []chat.Project, id string) string {
	if i := slices.IndexFunc(projects, func(p chat.Project) bool { return p.ID == id }); i >= 0 {
		return projects[i].Name
	}
	return ""
}
