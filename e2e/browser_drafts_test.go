package e2e

import (
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/lab"
)

// holds waits until the message box has this text, and cards with these names. That of an edit is "editing".
func (b *tab) holds(text string, chips ...string) *tab {
	b.t.Helper()
	b.await(`$("#composer").value == a[0]`, text)
	return b.await(`$$(".chip").map(e => e.id || e.textContent.trim()).join() == a[0]`, strings.Join(chips, ","))
}

func (b *tab) requests() string { return b.js(`$$("#thread .bubble").map(e => e.innerText)`) }

// openSettings also opens all their folds.
func (b *tab) openSettings() *tab {
	b.click("#open-settings").answered().js(`$$("#settings details").forEach(fold => fold.open = true)`)
	return b
}

func (b *tab) applySettings() *tab {
	return b.click("#settings .primary").await(`$("#settings").hidden`)
}

func TestWhatWasSentIsNotSentAgainIntoANewChat(t *testing.T) {
	s := scripted(t, 4096).echo()
	b := s.visit("/").ready().choose("#files", write(t, "notes.txt", "Tide tables.")).holds("", "notes.txt")
	b.write("Read this.").enter()
	b.goTo(s.url + "/").ready().answered().holds("")
	lab.Equal(t, "the new chat", b.js(`$$("#thread > *, #pending > *").length`), "0")
	lab.Equal(t, "requests to the model", len(s.Requests(lab.IsStep)), 1)
}

func TestADraftAndAnEditOutliveAReloadAndEachOther(t *testing.T) {
	s := scripted(t, 16384).echo()
	b := s.visit("/").ready().choose("#files", write(t, "old.txt", "The old file.")).holds("", "old.txt")
	b.write("First.").enter()
	pasted := lab.Seed(1).Prose(6000)
	b.write("A draft.").paste(pasted).holds("A draft.", "Pasted text")
	b.reload().ready().holds("A draft.", "Pasted text")

	const editing = "editing"
	b.click("[data-edit]").holds("First.", editing, "old.txt").write(" Changed.")
	b.reload().ready().holds("First. Changed.", editing, "old.txt")
	b.click(".chip:not(#editing) .remove").choose("#files", write(t, "new.txt", "The new file."))
	b.holds("First. Changed.", editing, "new.txt").write("").press(input.Enter).sees("#thread .reply", "Changed.")
	lab.Contains(t, s.lastStep().Text(), "The new file.")
	lab.Lacks(t, s.lastStep().Text(), "The old file.")
	lab.Equal(t, "requests", b.requests(), "First. Changed.")

	b.idle().holds("A draft.", "Pasted text").write("").enter()
	lab.Contains(t, encoded(s.entries(b.conversation())), pasted[len(pasted)-100:])
}

func TestEscapeClosesTheInnermostThing(t *testing.T) {
	s := scripted(t, 4096).replies(lab.Reply{Text: "One."}, lab.Reply{Text: "Slow", Wait: lab.Never})
	b := s.visit("/").ready().write("First.").enter()
	b.write("Second.").press(input.Enter).sees("#partial", "Slow")
	b.click("[data-edit]").click("#legend summary").press(input.Escape).await(`!$("#legend").open`)
	b.holds("First.", "editing").press(input.Escape).holds("").answered()
	lab.Equal(t, "the state", b.js(`$("#chat").dataset.state`), "thinking")
	b.click("[data-edit]").write(" Changed.").press(input.Escape).sees("#thread", "You stopped")
	b.idle().press(input.Escape).sees("#toasts", "Your edit has changes")
	b.holds("First. Changed.", "editing")
}

func TestACommandThatIsNotCarriedOutStaysInTheBox(t *testing.T) {
	s := scripted(t, 2048).echo()
	b := s.visit("/").ready().write("Hello.").enter()
	b.write("/pin Be kind.").press(input.Enter).sees("#confirm", "prompt").click("#confirm-no").holds("/pin Be kind.")
	tooLong := "/pin " + strings.Repeat("word ", 700)
	b.set("#composer", tooLong).write("").press(input.Enter).sees("#refused", "in").holds(tooLong)
	b.click(".refusal button").await(`!$(".refusal")`)

	s.kill()
	b.sees("#trouble", "is lost").set("#composer", "/system Be brief.").write("").press(input.Enter)
	b.sees("#refused", "cannot be reached").holds("/system Be brief.")
	b.set("#composer", "A message.").write("").press(input.Enter).sees("#pending", "Will be sent when Précis is back")

	s.args = append(s.args, "--token", testToken)
	s.start()
	b.arrives("/login").logIn(testToken).sees("#thread", "Re A message.")
}

func TestSettingsHoldWhereverTheyWereSet(t *testing.T) {
	s := scripted(t, 4096).echo()
	b := s.visit("/").ready().openSettings().set("[name=keep]", 9).applySettings()
	b.reload().ready().openSettings().await(`$("[name=keep]").value == 9`).press(input.Escape)

	b.write("/system Answer in French.").press(input.Enter).holds("")
	b.openSettings().set("[data-setup=temperature]", "0.5").applySettings().write("Hello.").enter()
	lab.Contains(t, s.lastStep().Text(), "Answer in French.")
	lab.Equal(t, "the temperature", s.lastStep().Body["temperature"], any(0.5))

	b.openSettings()
	s.open(b.conversation()).send(object{"type": "settings", "settings": object{"threshold": 60}}).until("settings")
	b.await(`$("[name=threshold]").value == 60`).click("#settings [value=defaults]").await(`$("#settings").hidden`)
	b.goTo(s.url + "/").ready().openSettings().await(`$("[name=keep]").value == 9`)
	b.write("A new chat.").enter()
	lab.Contains(t, s.lastStep().Text(), "Answer in French.")
}

func TestAMessageGoesToTheBranchThatIsBeingRead(t *testing.T) {
	s := scripted(t, 4096).echo()
	c := s.open("")
	c.say("Apples?")
	c.send(object{"type": "edit", "seq": 1, "text": "Pears?"}).until("idle")
	b := s.visit("/c/"+c.id+"?at=2#e2").ready().write("Red ones.").press(input.Enter).sees("#thread", "Re Red ones.")
	lab.Equal(t, "requests", b.requests(), "Apples?,Red ones.")
	lab.Lacks(t, s.lastStep().Text(), "Pears?")
}

func TestAFailedRegenerateLeadsBackToTheOldReply(t *testing.T) {
	s := scripted(t, 4096).echo()
	c := s.open("")
	c.say("One.")
	c.say("Two.")
	s.replies(lab.Reply{Status: 500, Error: `{"message":"out of luck"}`})
	b := s.visit("/c/"+c.id).ready().click("#e2 [value=regenerate]").sees("#failure", "out of luck").idle()
	b.click(`#retry [aria-label="Previous branch"]`).sees("#thread", "Re Two.")
}

func TestADeletedChatLeavesNoDraftInTheBrowser(t *testing.T) {
	s := scripted(t, 2048).echo()
	b := s.visit("/").ready().write("Hello.").enter().write("A secret.")
	id := b.conversation()
	const kept = `Object.values(localStorage).join().includes("A secret.")`
	b.goTo(s.url + "/history").await(kept)
	s.open(id).send(object{"type": "delete"}).until("deleted")
	b.reload().await("!" + kept)
}

func TestADraftStaysOnTheScreenWhenItsChatIsDeletedElsewhere(t *testing.T) {
	s := scripted(t, 2048).echo()
	b := s.visit("/").ready().write("Hello.").enter().write("Half a thought")
	s.open(b.conversation()).send(object{"type": "delete"}).until("deleted")
	b.sees("#trouble", "has been deleted").holds("Half a thought")
	lab.Lacks(t, b.js(`Object.values(localStorage)`), "Half a thought")
}

func TestASummaryThatIsBeingRewrittenIsNotLost(t *testing.T) {
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.compact(1)
	const box = ".revise textarea"
	b := s.visit("/c/" + c.id).ready()
	b.set(box, "One.").reload().ready().await(`$(a[0]).value == "One." && $(a[0]).checkVisibility()`, box)
	b.click("[value=summary]").sees("#confirm", "Save your summary?")
	b.set(box, "One. Two.").await(`$("#confirm").hidden`)
	b.click("[value=summary]").click("#confirm-yes").sees(".marker", "You wrote this summary")
	lab.Contains(t, s.view(c), "One. Two.")
}
