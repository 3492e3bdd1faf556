package views

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"precis/internal/chat"
)

// List identifies one page of the history: of a list of conversations, or of a search.
type List struct {
	Archived bool
	Tag      string // if set, only conversations with it are listed
	Project  string // if set, only those in the project with this id
	OneShots bool   // only the proxy's one-shot requests are listed
	Under    string // if set, only the sub-agents and side requests of that run
	Query    string
	Page     int // from 1
}

// Name is the heading of the list's page.
func (l List) Name() string {
	switch {
	case l.Query != "":
		return "Search"
	case l.Archived:
		return "Archived"
	case l.OneShots:
		return "One-shot requests"
	case l.Under != "":
		return "Sub-agents and side requests"
	}
	return "History"
}

// isRecent reports whether l is the main list, or the part of it with a tag.
func (l List) isRecent() bool { return l == List{Tag: l.Tag, Page: l.Page} }

func (l List) values() url.Values {
	values := url.Values{}
	if l.Archived {
		values.Set("archived", "1")
	}
	if l.Tag != "" {
		values.Set("tag", l.Tag)
	}
	if l.Project != "" {
		values.Set("project", l.Project)
	}
	if l.OneShots {
		values.Set("one-shots", "1")
	}
	if l.Under != "" {
		values.Set("under", l.Under)
	}
	if l.Query != "" {
		values.Set("q", l.Query)
	}
	if l.Page > 1 {
		values.Set("page", strconv.Itoa(l.Page))
	}
	return values
}

func (l List) url() templ.SafeURL { return address("/history", l.values()) }

func (l List) addPages(pages int) List {
	l.Page += pages
	return l
}

// URLAfter returns the address that shows the list with the Outcome of an action.
func (l List) URLAfter(action string, count int) string {
	values := l.values()
	values.Set("did", action)
	values.Set("to", strconv.Itoa(count))
	return string(address("/history", values))
}

func address(path string, query url.Values) templ.SafeURL {
	return templ.SafeURL((&url.URL{Path: path, RawQuery: query.Encode()}).String())
}

var outcomes = map[string]string{
	"archive":     "Archived %s",
	"unarchive":   "Took %s out of the archive",
	"star":        "Starred %s",
	"unstar":      "Took the star from %s",
	"rename":      "Renamed %s",
	"tag":         "Set the tags of %s",
	"add-tags":    "Tagged %s",
	"remove-tags": "Took tags from %s",
	"move":        "Moved %s",
	"exclude":     "Excluded %s from memory",
	"include":     "Included %s in memory",
	"delete":      "Deleted %s",
}

// Outcome describes what an action did to count conversations. It is empty for an unknown action.
func Outcome(action string, count int) string {
	if format, known := outcomes[action]; known {
		return fmt.Sprintf(format, conversations(count))
	}
	return ""
}

func conversations(count int) string { return chat.Plural(count, "conversation") }

// Refusal is a form about conversations that was not accepted. The page shows it again as it was, with the reason.
type Refusal struct {
	IDs    []string
	All    bool // the whole list was selected
	Action string
	Text   string // what was typed
	Why    string
}

// ofField reports whether the refusal is about a field in c's menu.
func (r Refusal) ofField(c chat.Conversation) bool {
	return (r.Action == "rename" || r.Action == "tag") && slices.Contains(r.IDs, c.ID)
}

// ofSelectionTags reports whether the refusal is about the tags for a selection.
func (r Refusal) ofSelectionTags() bool { return r.Action == "add-tags" || r.Action == "remove-tags" }

// selects reports whether c was selected in the refused form.
func (r Refusal) selects(c chat.Conversation) bool {
	return !r.ofField(c) && (r.All || slices.Contains(r.IDs, c.ID))
}
