package e2e

import (
	"fmt"
	"testing"

	"precis/internal/lab"
)

func TestARouterChangesModelMidChat(t *testing.T) {
	t.Parallel()
	const layout = "[large]\nmodel = %s\nctx-size = 8192\n[small]\nmodel = %s\nctx-size = 2048\n"
	presets := write(t, "models.ini", fmt.Sprintf(layout, lab.Model(t, "smollm2"), lab.Model(t, "llama2")))
	s := scriptedOn(t, lab.Start(t, "", 0, "--models-preset", presets), "--model", "large").talk(250)
	c := s.open("")
	lab.Contains(t, c.ask(object{"type": "models"}).Raw, "large", "small")
	c.turns(7)
	lab.Contains(t, s.get("/c/"+c.id), `id="model-picker"`, `placeholder="0.8"`)
	turn := c.send(object{"type": "setup", "setup": object{"model": "small"}}).say("And now?")
	lab.Equal(t, "the model", s.lastStep().Body["model"], any("small"))
	lab.Below(t, "the prompt", s.lastStep().Prompt, 2048)
	lab.Equal(t, "compactions", len(turn.only("compaction")), 1)
}
