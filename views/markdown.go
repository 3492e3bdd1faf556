package views

import (
	"github.com/a-h/templ"

	md "precis/internal/text/markdown"
)

// maxMarkdown is the size in bytes past which a text is shown plain.
const maxMarkdown = md.MaxText

var (
	whole    = md.Whole
	arriving = md.Arriving
)

// markdown renders a model's text.
func markdown(renderer md.Renderer, text string) templ.Component {
	html, ok := renderer.HTML(text)
	if !ok {
		return plainText(text)
	}
	return templ.Raw(html)
}
