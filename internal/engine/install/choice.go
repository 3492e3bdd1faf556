package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"precis/internal/engine"
	"precis/internal/engine/startup"
)

// maxOffered bounds the models that are offered of each engine. The page's own menu has them all, later.
const maxOffered = 5

// The IDs of the choices that are not an external engine's model.
const (
	chooseOwn       = "own"
	chooseLookAgain = "look"
)

// choice is a model of an external engine, such as Ollama.
type choice struct {
	Provider engine.Provider `json:"engine"`
	URL      string          `json:"url"`
	Model    string          `json:"model"`
}

func (c choice) id() string { return c.URL + " " + c.Model }

// choose returns the external model that the user wants, or nil if Précis is to run its own engine. It asks only if
// that would avoid a download, or if the saved choice is no longer available.
func (l *Launcher) choose(ctx context.Context, mustDownload bool) (*choice, error) {
	saved := l.savedChoice()
	if l.Model != "" || (saved == nil && !mustDownload) {
		return nil, nil
	}
	for {
		found := Find(ctx, l.FindAt, l.Key)
		if saved != nil && saved.isAmong(found) {
			return saved, nil
		}
		offers := offersOf(found)
		if saved == nil && len(offers) == 0 {
			return nil, nil
		}
		answer, err := l.Tracker.Ask(ctx, question(saved, offers), choices(saved, offers, mustDownload))
		if err != nil {
			return nil, err
		}
		if answer != chooseLookAgain {
			return l.saveChoice(answer, offers), nil
		}
	}
}

func (c choice) isAmong(found []Found) bool {
	return slices.ContainsFunc(found, func(f Found) bool { return f.URL == c.URL && slices.Contains(f.Models, c.Model) })
}

func offersOf(found []Found) []choice {
	var offers []choice
	for _, f := range found {
		for _, model := range f.Models[:min(len(f.Models), maxOffered)] {
			offers = append(offers, choice{Provider: f.Provider, URL: f.URL, Model: model})
		}
	}
	return offers
}

func question(saved *choice, offers []choice) string {
	if saved != nil {
		return fmt.Sprintf("Last time you chose %s in %s, which is not there now. Start %[2]s, or choose anew.",
			saved.Model, saved.Provider)
	}
	var providers []string
	for _, offer := range offers {
		providers = append(providers, string(offer.Provider))
	}
	return fmt.Sprintf("Précis found %s on this machine, and can use it in place of a download. "+
		"With llama-server its counts are exact, and with another engine they are estimates.",
		strings.Join(slices.Compact(providers), " and "))
}

func choices(saved *choice, offers []choice, mustDownload bool) []startup.Choice {
	var all []startup.Choice
	if saved != nil {
		all = append(all, startup.Choice{ID: chooseLookAgain, Label: "Look again"})
	}
	for _, offer := range offers {
		all = append(all, startup.Choice{ID: offer.id(), Label: fmt.Sprintf("Use %s in %s", offer.Model, offer.Provider)})
	}
	verb := "Start"
	if mustDownload {
		verb = "Download"
	}
	return append(all, startup.Choice{ID: chooseOwn, Label: verb + " llama-server and " + defaultModelLabel})
}

// saveChoice returns the offer that was chosen, if any, and remembers it for the next start.
func (l *Launcher) saveChoice(answer string, offers []choice) *choice {
	var chosen *choice
	err := os.Remove(l.choiceFile())
	if i := slices.IndexFunc(offers, func(offer choice) bool { return offer.id() == answer }); i >= 0 {
		chosen = &offers[i]
		content, _ := json.Marshal(chosen) // it holds only strings
		err = os.WriteFile(l.choiceFile(), content, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Tracker.Note("Your choice could not be saved for the next start: %s.", err)
	}
	l.declined = chosen == nil
	return chosen
}

func (l *Launcher) choiceFile() string { return filepath.Join(l.Dir, "engine-choice.json") }

func (l *Launcher) savedChoice() *choice {
	var saved choice
	content, _ := os.ReadFile(l.choiceFile()) // without a file that can be read, the user is asked again
	if json.Unmarshal(content, &saved) != nil || saved.URL == "" {
		return nil
	}
	return &saved
}
