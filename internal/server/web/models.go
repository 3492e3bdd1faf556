package web

import (
	"cmp"
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/views"
)

// fillModels gives a chat's page the models to choose from, and the question whether it may go to a hosted service.
func (s *Server) fillModels(ctx context.Context, c *live.Conversation, page *views.Chat) {
	hasOneEngine := len(s.Engines.Pools()) == 1 && page.Setup.Engine == ""
	isLoneAndAway := hasOneEngine && page.Trouble != ""
	if page.About.Proxied || isLoneAndAway {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, gaugeWait)
	defer cancel()
	page.Models = pickerFor(s.Engines.Offers(ctx), engine.Choice{
		Engine: page.Setup.Engine, Model: cmp.Or(page.Model.Name, page.Setup.Model),
	})
	page.Models.HasOneEngine = hasOneEngine
	if page.Trouble != "" {
		return
	}
	page.Consent.Service, _ = s.Agent.AwaitsConsent(ctx, c) // a message is refused with the reason
	page.Consent.Back, page.Consent.CanGoBack = choiceBefore(page.Thread.Path, page.Setup)
}

// pickerFor returns the models that can chat, by engine, with the one in use marked.
func pickerFor(offers []engine.Offer, inUse engine.Choice) (picker views.Picker) {
	for _, offer := range offers {
		if !offer.CanChat && offer.Choice != inUse {
			continue
		}
		if len(picker.Groups) == 0 || picker.Groups[len(picker.Groups)-1].Engine != offer.Title {
			group := views.ModelGroup{Engine: offer.Title, Service: offer.Service, IsAway: offer.IsAway}
			picker.Groups = append(picker.Groups, group)
		}
		group := &picker.Groups[len(picker.Groups)-1]
		group.Models = append(group.Models, views.ModelOption{ID: offer.ID, Name: offer.Model})
		if offer.Choice == inUse {
			picker.InUse = offer.ID
		}
	}
	picker.Name = inUse.Model
	return picker
}

// choiceBefore returns the name of the model that a branch had at its last reply, if that is not its setup's.
func choiceBefore(path []chat.Entry, setup chat.Setup) (id string, found bool) {
	var then chat.Setup
	for i := range slices.Backward(path) {
		if path[i].IsReply() {
			then = chat.SetupOf(path[:i])
			break
		}
	}
	before := engine.Choice{Engine: then.Engine, Model: then.Model}
	return before.ID(), before != engine.Choice{Engine: setup.Engine, Model: setup.Model}
}
