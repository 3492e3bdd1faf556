package e2e

import (
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/lab"
)

// pasteFromClipboard pastes through the browser's own clipboard. A picture goes with any HTML, as from a spreadsheet.
func (b *tab) pasteFromClipboard(text, html string) *tab {
	b.t.Helper()
	allowed := []proto.BrowserPermissionType{
		proto.BrowserPermissionTypeClipboardReadWrite, proto.BrowserPermissionTypeClipboardSanitizedWrite,
	}
	lab.OK(b.t, proto.BrowserGrantPermissions{Permissions: allowed}.Call(b.Browser()))
	lab.OK(b.t, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(b))
	b.write("").js(`(async canvas => {
		canvas.getContext("2d")
		const rich = {"text/html": a[1], "image/png": await canvas.convertToBlob()}
		await navigator.clipboard.write([new ClipboardItem({"text/plain": a[0], ...(a[1] && rich)})])
	})(new OffscreenCanvas(9, 9))`, text, html)
	lab.OK(b.t, proto.InputDispatchKeyEvent{Type: "keyDown", Commands: []string{"paste"}}.Call(b))
	return b
}

func TestANewChatsDraftOutlivesAReloadAndBack(t *testing.T) {
	s := scripted(t, 4096)
	b := s.visit("/").ready().write("Half a thought").choose("#files", write(t, "a.txt", "A."))
	b.holds("Half a thought", "a.txt").openSettings().set("[name=keep]", 9)
	b.reload().ready().holds("Half a thought", "a.txt").goTo(s.url + "/history")
	b.leaving(b.back).ready().holds("Half a thought", "a.txt").sees("#unapplied", "not applied")
}

func TestWhatIsPastedArrivesAndCanBeSeenAndGotBack(t *testing.T) {
	s := scripted(t, 8192).echo()
	const cells = "Rent\t1,250\nFood\t300"
	b := s.visit("/").ready().pasteFromClipboard(cells, "<table><tr><td>Rent</table>").holds(cells)

	long := lab.Seed(1).Prose(1000)
	b.set("#composer", "").pasteFromClipboard(long, "").holds("", "Pasted text")
	b.click(".chip .open").sees("#file-text", long).accessible("file-preview").press(input.Escape)
	b.holds("", "Pasted text").click(".chip .remove").holds("").click(".toast button").holds("", "Pasted text")
	b.reload().ready().write("/system ").press(input.Enter).sees("#refused", "Type the prompt after /system")
	b.click(".chip .open").sees("#file-to-box", "message box").click("#file-to-box").holds("/system " + long)

	b.set("#composer", "/system ").pasteFromClipboard(long, "").holds("/system " + long).press(input.Enter).holds("")
	b.write("Hello.").enter()
	lab.Equal(t, "the system prompt", s.lastStep().Messages[0].Text(), long)
}

func TestASummaryThatIsBeingRewrittenOutlastsTheNextOne(t *testing.T) {
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.compact(1)
	b := s.visit("/c/"+c.id).ready().set(".revise textarea", "My own words.")
	c.compact(1)
	const kept = `$(".unsaved textarea")?.value == "My own words."`
	b.await(kept).reload().ready().await(kept).accessible("unsaved")
	b.click(".unsaved button").reload().ready().await(`!$(".unsaved")`)
}

func TestAPresetHoldsOnceChosenAndNoneGoesUnasked(t *testing.T) {
	s := scripted(t, 4096).echo()
	presets := func() string { return s.dial().ask(object{"type": "presets"}).Raw }
	s.dial().ask(object{"type": "save_preset", "text": "Terse", "setup": object{"system": "Be terse."}})
	b := s.visit("/").ready().openSettings().set("#presets", "Terse").answered().write("Hello.").enter()
	lab.Equal(t, "the system prompt", s.lastStep().Messages[0].Text(), "Be terse.")
	b.reload().ready().openSettings().await(`$("#presets").value == "Terse"`)

	b.set("[data-setup=system]", "Be kind.").set("#presets", "").sees("#question", "not saved").click("#question-no")
	b.set("#preset-name", "Terse").click("#save-preset").sees("#question", "Replace it?").accessible("question")
	b.press(input.Escape).click("#remove-preset").sees("#question", "Remove the preset").click("#question-no").answered()
	lab.Equal(t, "the presets", presets(), `{"Terse":{"system":"Be terse."}}`)

	b.click("#save-preset").sees("#question", "Replace it?").click("#question-yes")
	b.await(`$("[data-setup=system]").defaultValue == "Be kind." && $("#presets").value == "Terse"`)
	b.click("#remove-preset").sees("#question", "Remove").click("#question-yes").await(`$("#presets").length == 1`)
	lab.Equal(t, "the presets", presets(), `{}`)
}

func TestASlashListsTheCommandsAndAMistypedOneIsHeldBack(t *testing.T) {
	s := scripted(t, 4096).echo()
	b := s.visit("/").ready().write("/").sees("#commands", "/compact").accessible("commands")
	b.write("re").press(input.ArrowDown).press(input.Enter).holds("/rename ").await(`$("#commands").hidden`)
	b.set("#composer", "/").press(input.Escape).await(`$("#commands").hidden`).holds("/")

	b.set("#composer", "/sistem Be brief.").press(input.Enter).sees("#refused", "no command /sistem")
	lab.Equal(t, "requests to the model", len(b.answered().requests()), 0)
	b.enter().write("/usr/bin is full.").enter()
	lab.Equal(t, "requests", b.requests(), "/sistem Be brief.,/usr/bin is full.")
}

func TestOnATouchScreenEnterStartsALineAndATapShowsTheButtons(t *testing.T) {
	s := scripted(t, 4096).talk(30)
	c := s.open("")
	c.turns(2)
	b := s.visit("/c/" + c.id).phone(phoneHeight)
	lab.OK(t, proto.EmulationSetTouchEmulationEnabled{Enabled: true}.Call(b))
	b.ready().write("One").press(input.Enter).write("Two").holds("One\nTwo")
	const shown = `$$("#thread [data-copy]").filter(e => e.checkVisibility({opacityProperty: true}))
		.map(e => e.closest("article").id).join() == a[0]`
	b.await(shown, "e4").snap("touch")
	lab.OK(t, lab.Must(b.Element("#e3 .bubble"))(t).Tap())
	b.await(shown, "e3,e4").onScreen("#e3 [data-edit]", 44, 44).snap("touch-tapped")
	lab.OK(t, lab.Must(b.Element("#e3 [data-edit]"))(t).Tap())
	b.sees("#editing", "Editing your message").snap("touch-editing")
}

func TestWhatIsLeftInAChatWithoutMessagesIsInTheNextNewOne(t *testing.T) {
	s := scripted(t, 4096).echo()
	b := s.visit("/").ready().choose("#files", write(t, "a.txt", "The file.")).holds("", "a.txt")
	s.Away(true)
	b.sees("#trouble", "does not answer").write("Unsent.").press(input.Enter).sees("#pending", "engine is ready")
	b.write("And a draft.").goTo(s.url + "/history")
	s.Away(false)
	b.goTo(s.url+"/").ready().holds("Unsent.\n\nAnd a draft.", "a.txt").write("").enter()
	lab.Contains(t, s.lastStep().Last(), "The file.", "Unsent.")

	b.follow("[value=temporary]").ready().write("Between us.").goTo(s.url + "/").ready().answered().holds("")
}

func TestARuleThatIsBeingTypedAndADiscardedEditCanBeGotBack(t *testing.T) {
	s := scripted(t, 4096).echo()
	b := s.visit("/").ready().write("Hello.").enter().set("#rules textarea", "Half a rule")
	b.reload().ready().await(`$("#rules textarea").value == "Half a rule"`)
	b.click("[data-edit]").write(" Rewritten.").click("#editing .remove").holds("")
	b.click(".toast button").holds("Hello. Rewritten.", "editing")
}
