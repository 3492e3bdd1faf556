package turn

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// AwaitsConsent returns the hosted service to which a chat would go for the first time, unless its user has allowed
// that. Otherwise it returns "".
func (b *Builder) AwaitsConsent(ctx context.Context, job Job) (string, error) {
	model, err := b.Model(ctx, job)
	return b.awaitsConsent(job, model), err
}

// awaitsConsent asks nothing for a new chat on the main engine, since whoever started Précis has named that one.
func (b *Builder) awaitsConsent(job Job, model chat.Model) string {
	service := model.Service
	if service == "" || job.WholeLog == nil {
		return ""
	}
	isNew := true
	for i := range job.WholeLog {
		e := &job.WholeLog[i]
		if e.Setup != nil && slices.Contains(e.Setup.Allowed, service) || e.IsReply() && e.Message.Service == service {
			return ""
		}
		isNew = isNew && !e.IsReply()
	}
	if isNew && job.Engine == "" && service == b.Client(job).Service() {
		return ""
	}
	return service
}

func (b *Builder) checkAllowed(job Job, model chat.Model) error {
	if service := b.awaitsConsent(job, model); service != "" {
		return chat.Errorf(chat.CodeNotAllowed, "With %s, all of this chat would go to %s, which has not had it before. "+
			"Nothing has been sent. Allow that, or choose another model.", model.Name, service)
	}
	return nil
}

// allowedView is View for work that sends the view to the model. All such work starts with it.
func (b *Builder) allowedView(ctx context.Context, job Job) (*window.View, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return nil, err
	}
	return view, b.checkAllowed(job, view.Model)
}
