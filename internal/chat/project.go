package chat

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The project of the page's chats and of imported histories, unless they are given another. It is always there.
const (
	GeneralID   = "general"
	GeneralName = "General"
)

// The limits of projects. Lengths are in characters.
const (
	MaxProjects            = 1000
	MaxProjectName         = 100
	MaxProjectInstructions = 8000
	MaxProjectRules        = 30
	MaxProjectRule         = 500
	MaxProjectFiles        = 200
)

// Project is a set of conversations that remember one another.
type Project struct {
	ID           string   `json:"id,omitempty"`
	Name         string   `json:"name"`
	Instructions string   `json:"instructions"`
	Rules        []string `json:"rules"` // what must always hold, in the user's own words
	// AllowsHosted says that a hosted service may get what was said elsewhere.
	AllowsHosted bool `json:"allow_hosted,omitempty"`
	// Service is the hosted one that was in use whenever the instructions, rules and files were written, or "".
	Service string `json:"-"`
}

// ProjectChange is what is to change of a project. Nil leaves a field as it is.
type ProjectChange struct {
	Name         *string   `json:"name,omitempty"`
	Instructions *string   `json:"instructions,omitempty"`
	Rules        *[]string `json:"rules,omitempty"`
	AllowsHosted *bool     `json:"allow_hosted,omitempty"`
}

// With returns p after a change, or an error if that breaks a limit.
func (p Project) With(change ProjectChange) (_ Project, err error) {
	if change.Name != nil {
		if p.Name, err = ProjectName(*change.Name); err != nil {
			return p, err
		}
	}
	if change.Instructions != nil {
		p.Instructions = strings.TrimSpace(*change.Instructions)
	}
	if length := utf8.RuneCountInString(p.Instructions); length > MaxProjectInstructions {
		return p, Errorf(CodeTooLarge, "The instructions have %s characters, and may have %s. Put the rest in a file.",
			Number(length), Number(MaxProjectInstructions))
	}
	if change.AllowsHosted != nil {
		p.AllowsHosted = *change.AllowsHosted
	}
	if change.Rules != nil {
		p.Rules, err = projectRules(*change.Rules)
	}
	return p, err
}

// ProjectName returns a name as it is stored: with single spaces between its words.
func ProjectName(typed string) (string, error) {
	name := OneLine(typed)
	switch length := utf8.RuneCountInString(name); {
	case name == "":
		return "", Errorf(CodeBadRequest, "A project needs a name. Give it one.")
	case length > MaxProjectName:
		return "", Errorf(CodeTooLarge,
			"That project's name has %s characters, and may have %d. Shorten it.", Number(length), MaxProjectName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", Errorf(CodeBadRequest, "A project's name must be UTF-8 text without control characters. Type it again.")
	}
	return name, nil
}

// projectRules returns each rule once and on one line, without the empty ones.
func projectRules(given []string) ([]string, error) {
	rules := []string{}
	seen := map[string]bool{"": true}
	for _, rule := range given {
		rule = OneLine(rule)
		if length := utf8.RuneCountInString(rule); length > MaxProjectRule {
			return nil, Errorf(CodeTooLarge, "Rule %d has %s characters, and may have %d. Shorten it, or split it.",
				len(rules)+1, Number(length), MaxProjectRule)
		}
		if !seen[rule] {
			seen[rule] = true
			rules = append(rules, rule)
		}
	}
	if len(rules) > MaxProjectRules {
		return nil, Errorf(CodeTooLarge,
			"That makes %s rules, and a project may have %d. Remove some.", Number(len(rules)), MaxProjectRules)
	}
	return rules, nil
}

// Source says where a passage from another conversation was said.
type Source struct {
	Conversation string    `json:"conversation"`
	Seq          int       `json:"seq"`
	Turn         int       `json:"turn,omitempty"` // the request that it follows, if it is none itself
	At           time.Time `json:"at"`
	Service      string    `json:"service,omitempty"` // the hosted one that it was said to, if any
}

// IsAmong reports whether the source is one of some excluded messages, or answers one, which it may well repeat.
func (s *Source) IsAmong(excluded []int) bool {
	return slices.Contains(excluded, s.Seq) || slices.Contains(excluded, s.Turn)
}
