package catalogue

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// bullet starts each line of an answer that names a tool, which the next offer then shows.
const bullet = "- "

// Answer returns the result of a call, made in a view, that must not reach its tool: a search, a call of a tool that
// does not exist, or one that does not fit its schema. For any other call it returns neither a text nor an error.
func (c *Catalogue) Answer(v *window.View, call chat.Call, meaning Meaning) (string, error) {
	d := v.Deferral
	t := c.byName[call.Name]
	switch {
	case call.Name == d.Finder:
		return c.find(v, call.Arguments, meaning)
	case call.Name == d.Caller:
		return "", fmt.Errorf(`name the tool to call, as in {"%s": "…", "%s": {…}}`, window.CalledName, window.CalledArguments)
	case !d.Defers(call.Name):
		return "", nil
	case t == nil:
		return "", c.unknown(v, call.Name, meaning)
	}
	seen := slices.Contains(v.Offered().ToolNames(), t.Name)
	fault := t.check(call.Arguments, seen)
	switch {
	case fault == "":
		return "", nil
	case !seen && !c.canShow(v, t):
		return "", fmt.Errorf("%s was not run: %s. %s", t.Name, fault, tooLarge(v, t))
	}
	return "", fmt.Errorf("%s was not run: %s. Call it again, with arguments that fit its schema", t.Name, fault)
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
	list := c.list(v, found, named)
	if list == "" {
		return "", errors.New(tooLarge(v, found[0]))
	}
	return "Found these tools. Call the one that you need with " + v.Deferral.Caller + ":" + list, nil
}

func (c *Catalogue) unknown(v *window.View, name string, meaning Meaning) error {
	const longest = 100 // characters
	list := c.list(v, c.nearest(name, meaning), false)
	if list == "" {
		return fmt.Errorf("there is no tool %q. Look for one with %s", chat.Line(name, longest), v.Deferral.Finder)
	}
	return fmt.Errorf("there is no tool %q. The nearest are:%s", chat.Line(name, longest), list)
}

// list returns a line for each of the tools that there is room to show. Unless they were asked for by name, that is the
// first, and a few others if they are small.
func (c *Catalogue) list(v *window.View, tools []*tool, named bool) string {
	if !named {
		tools = tools[:min(len(tools), maxFound)]
	}
	o := c.newOffering(v, new(chat.Offer), true)
	for _, t := range tools {
		budget := mostFor(v)
		if !named && o.Tools != nil {
			budget = o.namesTokens + laterBudget(v)
		}
		o.add([]*tool{t}, budget)
	}
	var lines strings.Builder
	for _, name := range o.ToolNames() {
		lines.WriteString("\n" + bullet + name)
	}
	return lines.String()
}

func (c *Catalogue) canShow(v *window.View, t *tool) bool { return c.list(v, []*tool{t}, true) != "" }

func tooLarge(v *window.View, t *tool) string {
	return fmt.Sprintf("The schema of %s takes %s tokens, and cannot be shown in this window of %s. "+
		"Tell the user that it needs a larger window",
		t.Name, chat.Number(v.Count(t.Text)), chat.Number(v.Model.Window))
}
