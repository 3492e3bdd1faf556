package engine

import (
	"errors"
	"strings"

	"precis/internal/chat"
)

// asSettings words the flags that an error's advice names as the settings of a named engine.
var asSettings = strings.NewReplacer(
	"--engine-timeout", "--engine-timeout", // which holds for all engines
	"--engine-key or PRECIS_ENGINE_KEY", `its setting "key", or on the page Engines by adding it anew`,
	"start Précis with --model", `give it the setting "model"`,
	"--engine", "its address",
	"--window", `its setting "window"`,
	"--model", `its setting "model"`,
)

// titled returns an error, which may be nil, as the user of a named engine should read it.
func (c *Client) titled(err error) error {
	known, isKnown := errors.AsType[*chat.Error](err)
	if c.Title == "" || !isKnown || strings.HasPrefix(known.Text, c.Title+": ") {
		return err
	}
	return &chat.Error{Code: known.Code, Cause: known.Cause, Text: c.Title + ": " + asSettings.Replace(known.Text)}
}
