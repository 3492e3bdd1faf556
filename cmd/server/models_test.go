package main

import (
	"fmt"
	"testing"

	"precis/internal/lab"
)

func TestARouterChangesModelMidChat(t *testing.T) {
	t.Parallel()
	presets := write(t, "models.ini", fmt.Sprintf("[large]\nmodel = %s\nctx-size = 8192\n[small]\nmodel = %s\nctx-size = 2048\n", lab.Must(lab.Tiny("smollm2"))(t), lab.Must(lab.Tiny("llama2"))(t)))
	s := scriptedOn(t, lab.Start(t, "", 0, "--models-preset", presets), "--model", "large").talk(250)
	c := s.open("")
	lab.Contains(t, c.ask(object{"type": "models"}).Raw, "large", "small")
	c.turns(7)
	lab.Contains(t, s.get("/c/"+c.id), `id="model-picker"`, `placeholder="0.8"`)
	turn := c.send(object{"type": "setup", "setup": object{"model": "small"}}).say("And now?")
	lab.True(t, s.lastStep().Body["model"] == "small" && s.lastStep().Prompt < 2048 && len(turn.only("compaction")) == 1, "the view was not refitted: %d tokens", s.lastStep().Prompt)
}
