package catalogue

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

const (
	// bullet starts each line of an answer that names a tool, which the next offer then shows.
	bullet = "- "
	// notRun follows the tool's name in the answer to a call that is put back.
	notRun = " was not run: "
)

// Answer returns the result of a call, made in a view, that must not reach its tool: a search, a call of a tool that
// does not exist, or one that does not fit its schema. For any other call it returns neither a text nor an error.
func (c *Catalogue) Answer(v *window.View, call chat.Call, meaning Meaning) (string, error) {
	d := v.Deferral
	t := c.byName[call.Name]
	switch {
	case call.Name == d.Finder:
		return c.find(v, call.Arguments, meaning)
	case call.Name == d.Caller:
		return "", fmt.Errorf(`name the tool to call, as in {"%s": "…", "%s": {…}}`,
			window.CalledName, window.CalledArguments)
	case !d.Defers(call.Name):
		return "", nil
	case t == nil:
		return "", c.unknown(v, call, meaning)
	}
	seen := slices.Contains(v.Offered().ToolNames(), t.Name)
	fault := t.check(call.Arguments, seen)
	switch {
	case fault == "":
		return "", nil
	case !seen && !canShow(v, t):
		return "", errors.New(t.Name + notRun + fault + ". " + tooLarge(v, t))
	}
	return "", errors.New(t.Name + notRun + fault + ". Call it again, with arguments that fit its schema")
}

// Outdated returns an error for a call of one of our two tools, if tools are no longer deferred and these are all.
func Outdated(call chat.Call, tools json.RawMessage) error {
	isOurs := call.Name == finderName || call.Name == callerName
	if !isOurs || gjson.GetBytes(tools, `#(function.name=="`+call.Name+`")`).Exists() {
		return nil
	}
	return errors.New("all the tools that you have are loaded now. Call one directly, by its own name")
}

func (c *Catalogue) find(v *window.View, arguments string, meaning Meaning) (string, error) {
	query := gjson.Get(arguments, "query").String()
	if strings.TrimSpace(query) == "" {
		return "", errors.New(`give a tool's name or what it should do, as in {"query": "send an email"}`)
	}
	found, named := c.search(query, meaning)
	if len(found) == 0 {
		return "No tool matches. Try other words, or do without.", nil
	}
	list := listOf(v, found, named)
	if list == "" {
		return "", errors.New(tooLarge(v, found[0]))
	}
	return "Loaded, to call with " + v.Deferral.Caller + ":" + list, nil
}

func (c *Catalogue) unknown(v *window.View, call chat.Call, meaning Meaning) error {
	const longest = 100 // characters
	name := chat.Line(call.Name, longest)
	list := listOf(v, c.nearest(call, meaning), false)
	if list == "" {
		return fmt.Errorf("there is no tool %q. Look for one with %s", name, v.Deferral.Finder)
	}
	return fmt.Errorf("there is no tool %q. The nearest are:%s", name, list)
}

// listOf returns a line for each of the tools that there is room to show. Unless they were asked for by name, that is
// the first, and a few others if they are small.
func listOf(v *window.View, tools []*tool, named bool) string {
	if !named {
		tools = tools[:min(len(tools), maxFound)]
	}
	o := newOffering(v, new(chat.Offer), true)
	for _, t := range tools {
		budget := mostFor(v)
		if !named && o.Tools != nil {
			budget = laterBudget(v)
		}
		o.add([]*tool{t}, budget)
	}
	var lines strings.Builder
	for _, name := range o.ToolNames() {
		lines.WriteString("\n" + bullet + name)
	}
	return lines.String()
}

func canShow(v *window.View, t *tool) bool { return listOf(v, []*tool{t}, true) != "" }

func tooLarge(v *window.View, t *tool) string {
	return fmt.Sprintf("The schema of %s takes %s tokens, and cannot be shown in this window of %s: "+
		"beside the system prompt and the request, at most %s can. Tell the user that it needs a larger window",
		t.Name, chat.Number(v.Count(t.Text)), chat.Number(v.Model.Window), chat.Number(max(mostFor(v), 0)))
}
