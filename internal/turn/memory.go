package turn

import (
	"cmp"
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
)

// OwnProject is the Project of a job that gets memory from whichever project its conversation is in.
const OwnProject = "*"

// joinProject gives the rules what the job's project has for every prompt, and leave to search it.
func (b *Builder) joinProject(ctx context.Context, job Job, rules *window.Rules) error {
	isOn := job.Policy.Memory && rules.Policy.Memory // a conversation cannot overrule the switch for all
	if b.Memory == nil || job.Project == "" || !isOn {
		return nil
	}
	project, err := b.Memory.Store.MembershipOf(ctx, job.ID)
	if project.ID == "" || job.Project != OwnProject && job.Project != project.ID {
		return err
	}
	rules.Memory = &window.Memory{
		Project: project.ID, Searches: project.HasOthers, Allowed: project.AllowsHosted,
		Service: cmp.Or(rules.Model.Service, b.Service(job)),
	}
	if rules.Memory.Admits(project.Service) {
		rules.Setup.System = window.WithProject(rules.Setup.System, project.Project)
	}
	return nil
}

// Service returns the hosted service that gets a conversation's prompts or writes its summaries, or "".
func (b *Builder) Service(job Job) string {
	return cmp.Or(b.Client(job).Service(), b.summariser(job).Service())
}

// embedsProject reports whether the embedder may have the text of a view's project.
func (b *Builder) embedsProject(view *window.View) bool {
	return b.Embedder != nil && view.Remembers() && (view.Memory.Allowed || !b.Embedder.IsOutside())
}

// embedProjectSoon queues the conversations of a view's project for embedding, except the one with that id.
func (b *Builder) embedProjectSoon(view *window.View, except string) {
	if b.embedsProject(view) {
		b.Embedder.AddProject(view.Memory.Project, b.Memory.Backlog(view.Memory.Project, except))
	}
}

// embeddedProjectSource is projectSource, but waits briefly if only a few vectors are missing.
func (b *Builder) embeddedProjectSource(ctx context.Context, job Job, view *window.View) *recall.Project {
	p := b.projectSource(ctx, job, view)
	if !b.embedsProject(view) || !slices.ContainsFunc(p.Others, func(o recall.Other) bool { return !o.HasSigns }) {
		return p
	}
	b.embedProjectSoon(view, job.ID)
	b.Embedder.AwaitProject(ctx, view.Memory.Project)
	return b.projectSource(ctx, job, view)
}

// projectSource returns the source of a view's passages from other conversations, or nil.
func (b *Builder) projectSource(ctx context.Context, job Job, view *window.View) *recall.Project {
	if !view.Remembers() {
		return nil
	}
	p := b.Memory.Project(ctx, job.ID, view.Memory, b.Embedder.Model())
	if b.embedsProject(view) {
		b.Embedder.Serve(ctx, p)
	}
	return p
}

// announced names the setting that says that the user has been told of memory.
const announced = "memory_announced"

// announceMemory tells the user, once for all chats, when one first gets something from another.
func (b *Builder) announceMemory(ctx context.Context, job Job, passages []chat.Passage) {
	if job.Setup.Proxied || !slices.ContainsFunc(passages, chat.Passage.IsRemembered) {
		return
	}
	if told, err := b.Memory.Store.Setting(ctx, announced); told != "" || err != nil {
		return
	}
	_ = b.Memory.Store.Set(ctx, announced, "true") // else the user is told once more
	job.Log.Notify(Update{Notice: "Précis remembers: it has quoted your other chats to the model. " +
		"The line under your message shows what, and the page Projects turns this off."})
}
