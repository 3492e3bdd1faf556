package settings

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestPresetsAreRefusedPastTheirLimits(t *testing.T) {
	presets := Presets{Store: openStore(t)}
	save := func(name string) error { return presets.Save(t.Context(), name, []byte(`{}`)) }
	lab.Fails(t, save(strings.Repeat("é", maxPresetName+1)), "may have 60 characters")
	for i := range MaxPresets {
		lab.OK(t, save(fmt.Sprint(i)))
	}
	lab.Fails(t, save("One more"), "200 presets")
	lab.OK(t, save("0"))
}
