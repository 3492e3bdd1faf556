// Package named has the engines that the user names, each with settings of its own: in sections of the settings file,
// or on the page.
package named

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/engine"
)

// Settings describe one engine.
type Settings struct {
	Name        string                          `json:"name"`
	Address     string                          `json:"address"`
	Key         string                          `json:"key,omitempty"`
	Model       string                          `json:"model,omitempty"` // for a request that names the engine alone
	Window      int                             `json:"window,omitempty"`
	Prices      chat.Prices                     `json:"prices,omitzero"`
	KeyVariable string                          `json:"-"` // the environment variable that Key is from, if any
	ByModel     map[string]engine.ModelSettings `json:"-"`
}

// maxValue is the most bytes in a setting. The longest keys are tokens of a few thousand.
const maxValue = 8 << 10

// validName has no mark that could be taken for a part of a model's name.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// maxName is in characters. In the pattern, that bound would take a megabyte.
const maxName = 40

// New returns the settings of an engine that has only its name yet.
func New(name string) (*Settings, error) {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > maxName {
		return nil, errors.New(
			"an engine's name has up to 40 letters, digits, dots, dashes and underscores, and no space, such as openai")
	}
	return &Settings{Name: name}, nil
}

// Set changes one setting. With a model, it holds for that one alone. No error repeats the value, which may be a key
// that was put in the wrong place.
func (s *Settings) Set(name, model, value string) (err error) {
	switch {
	case len(value) > maxValue:
		return fmt.Errorf("its %s is longer than the limit of %d kB", name, maxValue>>10)
	case model != "" || name == "window" || name == "prices":
		return s.setForModel(name, model, value)
	}
	switch name {
	case "address":
		s.Address, err = parseAddress(value)
	case "key":
		s.Key, err = parseKey(value)
	case "key-variable":
		s.KeyVariable = value
		if s.Key, err = parseKey(os.Getenv(value)); err == nil && s.Key == "" {
			err = errors.New("the environment has no variable of that name; set it, or give the key itself as key")
		}
	case "model":
		s.Model = value
	default:
		err = errors.New("an engine has only the settings address, key, key-variable, model, window and prices; " +
			"put any other above the first engine")
	}
	return err
}

func (s *Settings) setForModel(name, model, value string) (err error) {
	window, prices := &s.Window, &s.Prices
	own := s.ByModel[model]
	if model != "" {
		window, prices = &own.Window, &own.Prices
	}
	switch name {
	case "window":
		*window, err = parseWindow(value)
	case "prices":
		*prices, err = ParsePrices(value)
	default:
		return errors.New("only window and prices can be given for one model")
	}
	if model != "" {
		all := map[string]engine.ModelSettings{}
		maps.Copy(all, s.ByModel)
		all[model] = own
		s.ByModel = all
	}
	return err
}

// SecretMarks set off the parts of an address that may hold a password or a key.
const SecretMarks = "@?#"

// parseAddress is ParseURL for an address that is shown on the page, and so must hold no secret.
func parseAddress(value string) (string, error) {
	if strings.ContainsAny(value, SecretMarks) {
		return "", errors.New("an address has no user name, password or query; give the key apart")
	}
	return ParseURL(value, "its address")
}

func parseKey(value string) (string, error) {
	key := strings.TrimPrefix(strings.TrimSpace(value), "Bearer ")
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", errors.New("its key has a space or another character that no key has; copy it again")
	}
	return key, nil
}

// grouped matches a number with marks between its thousands, as people copy it from a service's pages.
var grouped = regexp.MustCompile(`^\d{1,3}([,._ ]\d{3})+$`)

func parseWindow(value string) (int, error) {
	const smallest, largest = 256, 100_000_000
	if grouped.MatchString(value) {
		value = strings.NewReplacer(",", "", ".", "", "_", "", " ", "").Replace(value)
	}
	tokens, err := strconv.Atoi(value)
	if err != nil || tokens < smallest || tokens > largest {
		return 0, errors.New("a window is a number of tokens from 256, such as 128000")
	}
	return tokens, nil
}

// Check reports what is missing once all settings have been given.
func (s *Settings) Check() error {
	if s.Address == "" {
		return fmt.Errorf("the engine %s has no address; give one such as: address = https://api.openai.com/v1", s.Name)
	}
	return nil
}

// Pool returns the engine, given a client that has only what all engines share.
func (s *Settings) Pool(client *engine.Client) *engine.Pool {
	client.Title, client.URL, client.Key, client.Name = s.Name, s.Address, s.Key, s.Model
	client.Window, client.Prices, client.ByModel = s.Window, s.Prices, s.ByModel
	return &engine.Pool{Name: s.Name, Clients: []*engine.Client{client}}
}
