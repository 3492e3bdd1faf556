package named

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"precis/internal/chat"
	"precis/internal/engine"
)

// addedFile is in the data folder. It is apart from the database, so that no backup or copy of that has a key.
const addedFile = "engines.json"

// Added is the engines that the user has added on the page. It is safe for concurrent use.
type Added struct {
	Dir       string // the data folder
	Engines   *engine.Set
	NewClient func() *engine.Client // as for Settings.Pool

	mu  sync.Mutex
	all []Settings
}

func (a *Added) path() string { return filepath.Join(a.Dir, addedFile) }

// Load adds those that were saved to the set.
func (a *Added) Load() error {
	saved, err := os.ReadFile(a.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(saved, &a.all)
	}
	for i := 0; err == nil && i < len(a.all); i++ {
		err = a.Engines.Add(a.all[i].Pool(a.NewClient()))
	}
	if err != nil {
		return fmt.Errorf("%s, which has the engines added on the page, cannot be used; mend or delete it: %w", a.path(), err)
	}
	return nil
}

// Has reports whether the engine of that name is one of them. Added may be nil.
func (a *Added) Has(name string) bool {
	if a == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.all, func(s Settings) bool { return s.Name == name })
}

// Add saves an engine, and adds it to the set.
func (a *Added) Add(s *Settings) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.Engines.Add(s.Pool(a.NewClient())); err != nil {
		return err
	}
	err := a.save(append(slices.Clip(a.all), *s))
	if err != nil {
		a.Engines.Remove(s.Name)
	}
	return err
}

// Remove forgets an engine with its key, if it is one of them.
func (a *Added) Remove(name string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(a.all), func(s Settings) bool { return s.Name == name })
	if len(others) == len(a.all) {
		return nil
	}
	err := a.save(others)
	if err == nil {
		a.Engines.Remove(name)
	}
	return err
}

// save replaces the file in one step, so that a crash cannot leave half of it.
func (a *Added) save(all []Settings) error {
	const ownerOnly = 0o600
	text, _ := json.MarshalIndent(all, "", "  ") // plain data
	next := a.path() + ".new"
	err := os.WriteFile(next, text, ownerOnly)
	if err == nil {
		err = os.Rename(next, a.path())
	}
	if err != nil {
		return &chat.Error{Code: chat.CodeStorage, Cause: err,
			Text: "The engines cannot be saved, so nothing was changed. Check that the data folder has room and can be written."}
	}
	a.all = all
	return nil
}
