package e2e

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestPresetsAreKeptAndChecked(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	saving := func(name string, setup object) object {
		return object{"type": "save_preset", "text": name, "setup": setup}
	}
	c := s.dial()
	c.ask(saving("Terse", object{"system": "Be long."}))
	c.ask(saving(" Terse ", object{"system": "Be terse."}))
	c.ask(saving("Cold", object{"sampling": object{"temperature": 0}}))
	lab.Contains(t, c.refused(saving(" ", object{})), "no name")
	lab.Contains(t, c.refused(saving("Odd", object{"sampling": object{"heat": 1}})), "Sampling cannot have")
	lab.Contains(t, c.refused(saving("Huge", object{"system": strings.Repeat("a", 1<<20)})), "256 kB")
	lab.Equal(t, "the presets", s.stop().start().dial().ask(object{"type": "remove_preset", "text": "Cold"}).Raw,
		`{"Terse":{"system":"Be terse."}}`)
}
