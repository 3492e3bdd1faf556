package e2e

import (
	"net/url"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestThePageRemembersShowsFromWhereAndForgetsWithOneClick(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).noting()
	first := s.visit("/").ready().sees(".welcome", "other chats of the project General")
	source := first.write(moveFact).enter().conversation()

	s.replies(lab.Reply{Text: lab.Seed(1).Prose(120)}) // so long that the quotation stays in view
	b := s.visit("/").ready().write(moveQuestion).sees("#preview", "passage").settled()
	foreseen := b.number(`$("#gauge").ariaValueNow`)
	b.enter().sees(".toast", "Précis remembers")
	lab.Equal(t, "the gauge", int(foreseen), s.lastStep().Prompt)

	b.click(`[data-marker="recall"] > summary`).sees(".remembered", moveFact).accessible("remembered")
	lab.Contains(t, b.js(`$(".remembered a").href`), "/c/"+source+"?at=1")
	b.click(".remembered button").sees(".marker", "What was remembered here has been removed")

	b.write("Go on.").await(`$("#gauge").ariaBusy == "false" && $("#gauge").dataset.exact == "true"`)
	foreseen = b.number(`$("#gauge").ariaValueNow`)
	b.enter()
	lab.Equal(t, "the gauge afterwards", int(foreseen), s.lastStep().Prompt)
	lab.Lacks(t, s.lastStep().Text(), movePlace)

	project := s.visit("/projects/general").sees(".line", "A message in")
	project.leaving(func() *tab { return project.click(`[value="include"]`) })
	lab.Contains(t, s.promptFor("General", moveQuestion), movePlace)
}

func TestAProjectIsMadeFilledAndUsedOnThePage(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).noting()
	b := s.visit("/projects").set(`[name="name"]`, "Our house")
	b.leaving(func() *tab { return b.click(".search button") })
	b.set(`[name="rules"]`, "I am allergic to peanuts.").set(`[name="instructions"]`, "We are restoring a farmhouse.")
	b.leaving(func() *tab { return b.click("#project button") }).sees(".done", "Saved")
	b.choose(`[name="file"]`, write(t, "boiler.txt", "The boiler's reset code is 7741."))
	b.leaving(func() *tab { return b.click("#add-files button") }).sees(".line", "boiler.txt")
	page := b.js("location.pathname")

	b.leaving(func() *tab { return b.click(".bar .button") }).ready().reload().ready()
	b.sees(".welcome", "Our house").accessible("project-chat").write("What is the boiler's reset code?").enter()
	lab.Contains(t, s.lastStep().Text(), "peanuts", "farmhouse", "7741")

	b.write("/rule Answer in Welsh.").click("#send").sees("#open-rules", "1").idle() // after which no button moves
	b.click("#open-rules").sees("#rules-in-force", "Welsh")
	b.accessible("project-rules").click(`#rules-in-force [name="text"].quiet`).sees("#rules-of-project", "Welsh")
	s.visit(page).sees(".item", "reset code").accessible("project")
	s.visit("/projects").sees(".item", "1 conversation · 2 rules").accessible("projects")
}

func TestProjectsWorkWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).noting()
	say := func(form url.Values) (id string) {
		form.Set("type", "send")
		response, _ := s.submit("/c/", form)
		id = strings.TrimPrefix(response.Request.URL.Path, "/c/")
		lab.Eventually(t, "the reply", func() bool { return !chat.Unfinished(s.entries(id)) })
		return id
	}
	source := say(url.Values{"text": {moveFact}})
	response, _ := s.submit("/projects", url.Values{"name": {"House"}})
	project := response.Request.URL.Path
	s.submit(project, url.Values{"name": {"Home"}, "rules": {"One.\r\n\r\nTwo."}})
	_, list := s.submit("/history", url.Values{"type": {"move"}, "project": {"Home"}, "id": {source}})
	lab.Contains(t, list, "Moved 1 conversation", "in Home")

	asker := say(url.Values{"text": {moveQuestion}, "project": {"Home"}})
	lab.Contains(t, s.lastStep().Text(), movePlace, "- One.\n- Two.")
	_, page := s.submit("/c/"+asker, url.Values{"type": {"exclude"}, "source": {source}, "source_seq": {"0"}})
	lab.Contains(t, page, "has been removed")

	_, page = s.submit(project, url.Values{"rules_shown": {"One."}, "rules": {"Three."}})
	lab.Contains(t, page, "Three.\nTwo.</textarea>") // which was added after that form was shown

	_, page = s.submit(project, url.Values{"name": {"General"}, "instructions": {"Keep what I typed."}})
	lab.Contains(t, page, "There is a project “General” already", "Keep what I typed.")
	_, page = s.submit(project, url.Values{"type": {"remove_project"}})
	lab.Lacks(t, page, "Home")
}
