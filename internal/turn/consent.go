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

// awaitsConsent asks nothing for a chat that starts on the main engine, since whoever started Précis has named it.
func (b *Builder) awaitsConsent(job Job, model chat.Model) string {
	service := model.Service
	if service == "" || job.WholeLog == nil {
		return ""
	}
	startsHere := job.Engine == "" && service == b.Client(job).Service()
	for i := range job.WholeLog {
		e := &job.WholeLog[i]
		if e.Setup != nil && slices.Contains(e.Setup.Allowed, service) || e.Message != nil && e.Message.Service == service {
			return ""
		}
		if e.Message != nil || e.Setup != nil && e.Setup.Engine != "" {
			startsHere = false
		}
	}
	if startsHere {
		return ""
	}
	return service
}

// CheckConsent fails if the user has yet to allow a chat to go to its model. It leaves any other failure to the turn.
func (b *Builder) CheckConsent(ctx context.Context, job Job) error {
	model, _ := b.Model(ctx, job)
	return b.checkConsent(job, model)
}

func (b *Builder) checkConsent(job Job, model chat.Model) error {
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
	return view, b.checkConsent(job, view.Model)
}
