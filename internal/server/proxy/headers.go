package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/turn"
)

// headerSettings returns the policy settings that a request's headers override.
func headerSettings(header http.Header) (json.RawMessage, error) {
	changes := map[string]any{}
	if all := header.Get("Precis-Settings"); all != "" {
		if err := json.Unmarshal([]byte(all), &changes); err != nil || changes == nil {
			return nil, badRequest(`The header Precis-Settings must be a JSON object, such as {"keep": 3}.`)
		}
	}
	if masking := header.Get("Precis-Masking"); masking != "" {
		changes["masking"] = masking
	}
	if dropped := header.Get("Precis-Dropped-History"); dropped != "" {
		changes["dropped_history"] = dropped
	}
	if audit := strings.ToLower(header.Get("Precis-Audit")); audit != "" {
		on, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(audit))
		if err != nil {
			return nil, badRequest("The header Precis-Audit must be true or false.")
		}
		changes["audit"] = on
	}
	text, _ := json.Marshal(changes) // it came from JSON
	_, err := window.Default().With(text)
	return text, err
}

// namedProject returns the id of the project that a request's headers name, or "". It is made if need be.
func (p *Proxy) namedProject(ctx context.Context, header http.Header) (string, error) {
	name := header.Get("Precis-Project")
	if name == "" {
		return "", nil
	}
	if decoded, err := url.PathUnescape(name); err == nil { // many clients can send only ASCII
		name = decoded
	}
	project, err := p.store.MakeProject(ctx, name)
	if err != nil && chat.Explain(err).Code == chat.CodeTooLarge { // which a client would take for its prompt's size
		err = badRequest("%s", chat.Explain(err).Text)
	}
	return project.ID, err
}

// describePrompt sets the headers that say how the prompt differs from the client's history, and which edits were made
// after the entry numbered since.
func describePrompt(header http.Header, job turn.Job, p turn.Prompt, since int) {
	var masked, clipped int
	for _, item := range p.View.Items {
		if item.Masked != nil {
			masked++
		} else if item.Clip != nil {
			clipped++
		}
	}
	header.Set("Precis-Conversation", job.ID)
	header.Set("Precis-Tokens", fmt.Sprint(p.Load.Used))
	header.Set("Precis-Window", fmt.Sprint(p.View.Model.Window))
	header.Set("Precis-Masked", strconv.Itoa(masked))
	header.Set("Precis-Clipped", strconv.Itoa(clipped))
	header.Set("Precis-Summarised", strconv.Itoa(summarised(p.View)))
	if read := describeCoverage(p.View.Coverage()); read != "" {
		header.Set("Precis-Read", read)
	}
	if remembered := rememberedSince(p.View.Path, since); remembered > 0 {
		header.Set("Precis-Remembered", strconv.Itoa(remembered))
	}
	edits := editsSince(p.View.Path, since)
	if tools := p.View.ToolsInView(); tools != nil {
		header.Set("Precis-Tools", fmt.Sprintf("%d; of=%d", len(tools.Names), tools.Of))
	}
	if edits != nil {
		header.Set("Precis-Changed", strings.Join(edits, ", "))
	}
}

// describeCoverage words how much the reply rests on of its large texts: of the one that it has least of.
func describeCoverage(all []window.Covered) string {
	if len(all) == 0 {
		return ""
	}
	least := slices.MinFunc(all, func(a, b window.Covered) int { return a.Percent - b.Percent })
	if least.IsWhole() {
		return "whole"
	}
	return "part; percent=" + strconv.Itoa(least.Percent)
}

// summarised returns how many messages the view's summary stands for.
func summarised(view *window.View) (messages int) {
	if view.Compaction == nil {
		return 0
	}
	for i := range view.Path {
		if e := &view.Path[i]; e.Kind == chat.KindMessage && e.Seq < view.Compaction.Compaction.Cut {
			messages++
		}
	}
	return messages
}

// rememberedSince returns how many passages from other conversations have been recalled after an entry.
func rememberedSince(path []chat.Entry, since int) (count int) {
	for i := len(path) - 1; i >= 0 && path[i].Seq > since; i-- {
		count += len(path[i].Remembered())
	}
	return count
}

func editsSince(path []chat.Entry, since int) (kinds []string) {
	for i := range path {
		e := &path[i]
		switch {
		case e.Seq <= since || e.Origin != 0:
		case e.Mask != nil || e.Compaction != nil || e.Clips != nil:
			kinds = append(kinds, string(e.Kind))
		case e.Offer != nil && e.Offer.Tools != nil && !slices.Contains(kinds, "tools"):
			kinds = append(kinds, "tools")
		}
	}
	return kinds
}
