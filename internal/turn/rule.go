package turn

import (
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// maxRuleBytes allows a paragraph with a list.
const maxRuleBytes = 4000

// ruleEntry returns the entry that removes the rule with an id, adds text as a rule, or does both.
func ruleEntry(view *window.View, id, text string) (chat.Entry, error) {
	inForce := func(s chat.Statement) bool { return s.Sort == chat.Rule && s.InView() && s.Text == text }
	switch {
	case id == "" && text == "":
		return chat.Entry{}, badRequest("Give the text of a new rule, the id of one to remove, or both to change one.")
	case text != "" && !strings.ContainsFunc(text, isVisible):
		return chat.Entry{}, badRequest("The rule has only invisible characters. Type its words.")
	case len(text) > maxRuleBytes:
		return chat.Entry{}, badRequest("The rule has %s bytes. Keep it within %s, or put it in the system prompt.",
			chat.Number(len(text)), chat.Number(maxRuleBytes))
	case slices.ContainsFunc(view.Statements, inForce):
		return chat.Entry{}, badRequest("That is a rule already.")
	}
	entry := chat.Entry{Kind: chat.KindRule, Note: text, Ends: id}
	if id == "" {
		return entry, nil
	}
	at := slices.IndexFunc(view.Statements, func(s chat.Statement) bool { return s.IsRule() && s.ID() == id })
	if at < 0 {
		return chat.Entry{}, chat.Errorf(chat.CodeNotFound,
			"This branch has no such rule. It may have been changed meanwhile: look at the rules again.")
	}
	switch source := chat.Find(view.Path, view.Statements[at].Seq); {
	case source == nil:
	case source.Kind == chat.KindRule:
		entry.Target = source.Target
	default:
		entry.Target = source.Seq
	}
	return entry, nil
}

func isVisible(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S) }

// laterChange returns the number of the entry that changes or removes the rule which e added, or 0.
func laterChange(path []chat.Entry, e *chat.Entry) int {
	if e.Kind != chat.KindRule {
		return 0
	}
	id := chat.Statement{Text: e.Note}.ID()
	undone := chat.Undone(path)
	for i := range path {
		if later := &path[i]; later.Seq > e.Seq && later.Ends == id && !undone[later.Seq] {
			return later.Seq
		}
	}
	return 0
}

// ListedRule is one of the user's rules, with the id by which it is changed.
type ListedRule struct {
	ID string `json:"id"`
	chat.Statement
}

// RulesOf returns the user's rules at the end of a branch, oldest first.
func RulesOf(path []chat.Entry) []ListedRule {
	rules := []ListedRule{}
	for _, s := range window.EditsOf(path, false).Statements(path) {
		if s.IsRule() {
			rules = append(rules, ListedRule{ID: s.ID(), Statement: s})
		}
	}
	return rules
}
