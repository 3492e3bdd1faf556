package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestTheSettingsPanelFoldsAllButAHandful(t *testing.T) {
	s := scripted(t, 4096, "--workspace", t.TempDir()).echo()
	b := s.visit("/").ready().write("Hello.").enter()
	b.click("#open-settings").answered().accessible("panel")
	const onShow = `$$("#settings :is([name], [data-setup])").filter(e => e.checkVisibility())
		.map(e => e.name || e.dataset.setup).join(" ")`
	lab.Equal(t, "the fields on show", b.js(onShow), "system threshold keep recall summary_words")
	lab.Equal(t, "what comes first", b.js(`$("#settings :is(select, input, textarea)").id`), "presets")

	const limits = `["words", "tokens", "chars"].map(unit => $("[name=summary_" + unit + "]").defaultValue).join() == a[0]`
	b.await(limits, "250,700,1500").set("[name=summary_words]", 500)
	b.click("#more-settings details:has([name=tail]) > summary")
	b.js(`$("#more-settings").scrollIntoView()`)
	b.accessible("panel-more").click("#settings .primary").await(limits, "500,1400,3000")
}
