package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/chat"
	"precis/internal/files/document"
	"precis/internal/lab"
)

// follow clicks something that loads another page.
func (b *tab) follow(selector string) *tab {
	b.t.Helper()
	return b.leaving(func() *tab { return b.click(selector) })
}

func (b *tab) goTo(address string) *tab {
	return b.leaving(func() *tab {
		lab.OK(b.t, b.Navigate(address))
		return b
	})
}

func (b *tab) place() string { return b.js(`location.href.slice(location.origin.length)`) }

// paper returns the text that printing the page gives, without its spaces.
func (b *tab) paper() string {
	content := lab.Must(io.ReadAll(lab.Must(b.PDF(&proto.PagePrintToPDF{}))(b.t)))(b.t)
	reading := lab.Must(document.Read(b.t.Context(), document.File{Content: content}))(b.t)
	return strings.Join(strings.Fields(reading.Text), "")
}

func TestDaysAndTimesAreThoseOfTheReader(t *testing.T) {
	s := withoutEngine(t)
	ids := s.remember(pasts(3)...) // at 22:30, 17:30 and 12:30 UTC
	b := s.visit("/history")
	const listed = `$$(".history > h2, .listed time").map(e => e.textContent.replace(/\s/g, " ")).join("; ")`
	listedIn := func(zone string) string {
		lab.OK(t, proto.EmulationSetTimezoneOverride{TimezoneID: zone}.Call(b))
		return b.reload().js(listed)
	}
	lab.Equal(t, "Tokyo", listedIn("Asia/Tokyo"), "March 10, 2024; 7:30 AM; 2:30 AM; March 9, 2024; 9:30 PM")
	lab.Equal(t, "Honolulu", listedIn("Pacific/Honolulu"), "March 9, 2024; 12:30 PM; 7:30 AM; 2:30 AM")
	// The reader stays in Honolulu.
	b.goTo(s.url+"/history?q=about").sees(".hit time", "Mar 9, 2024, 12:30")
	b.goTo(s.url+"/c/"+ids[0]).sees("#e2 time", "Mar 9, 2024, 12:30")
}

func TestAMenuReturnsToWhereOneWas(t *testing.T) {
	s := withoutEngine(t)
	ids := s.remember(pasts(90)...)
	row := "#c-" + ids[80]
	b := s.visit("/history?page=2").click(row + " .more > summary")
	scrolled := b.number(`$("#scroller").scrollTop`)
	lab.Above(t, "scrolled", scrolled, 500)
	b.set(row+" [aria-label=Title]", "Renamed").follow(row+" [value=rename]").sees(row, "Renamed")
	lab.Equal(t, "the address", b.place(), "/history?page=2")
	lab.Equal(t, "scrolled", b.number(`$("#scroller").scrollTop`), scrolled)

	b.click(row+" .more > summary").follow(row+" [value=archive]").sees("#done", "Archived 1 conversation")
	b.follow(`.tabs [href*=archived]`).sees("#title", "Archived").sees(".tabs [aria-current=true]", "Archived")
	b.accessible("archive")

	link := "/c/" + ids[80] + "?at=1#e1"
	b.goTo(s.url+link).sees("#about", "Archived").shoot("archived-chat")
	b.click("#about .more > summary").follow("[value=unarchive]")
	lab.Equal(t, "the address", b.place(), link)
	lab.Lacks(t, b.js(`$("#about").innerText`), "Archived")
}

func TestARefusedTitleOrTagsStayInTheirField(t *testing.T) {
	s := withoutEngine(t)
	ids := s.remember(pasts(1)...)
	b := s.visit("/history")
	for _, page := range []string{"/history", "/c/" + ids[0]} {
		for _, c := range []struct{ field, text, button, why string }{
			{"[aria-label=Title]", "  ", "[value=rename]", "The title is empty"},
			{"[aria-label^=Tags]", manyTags(33), "[value=tag]", "may have 32 tags"},
		} {
			b.goTo(s.url+page).click(".more > summary").set(c.field, c.text).follow(c.button)
			if page != "/history" {
				lab.Equal(t, "the composer", b.ready().js(`$("#composer").value`), "")
			}
			b.sees(".more #refused-field", c.why)
			lab.Equal(t, "the field", b.js(`$(a[0]).value`, c.field), c.text)
			lab.Equal(t, "the address", b.place(), page)
		}
	}
	b.accessible("refusal")
	b.set("[aria-label^=Tags]", manyTags(31)+", "+strings.Repeat("w", 40)).follow("[value=tag]")
	b.goTo(s.url+"/history").sees(".listed", "t30").accessible("many-tags")
	b.goTo(s.url+"/c/nobody").sees("main", "There is no conversation").accessible("missing")
}

func TestAPersonSelectsManyConversations(t *testing.T) {
	s := withoutEngine(t)
	ids := s.remember(pasts(6)...)
	box := func(i int) string { return "#c-" + ids[i] + " .pick input" }
	b := s.visit("/history")
	lab.Equal(t, "the bar, with none selected", b.js(`$("#selection").checkVisibility()`), "false")
	b.click(box(1))
	lab.OK(t, b.Keyboard.Press(input.ShiftLeft))
	b.click(box(3))
	lab.OK(t, b.Keyboard.Release(input.ShiftLeft))
	b.accessible("selection").click("#selection summary").set("#selection [name=text]", "sea").shoot("selection-tags")
	b.leaving(func() *tab { return b.use("#selection [name=text]") }).sees("#done", "Tagged 3 conversations")
	b.click("#all").click(box(0)).follow("#selection [value=delete]").sees("h2", "Delete 5 conversations?")
	b.accessible("deletion").follow(".deletion .button")

	lab.OK(t, proto.EmulationSetScriptExecutionDisabled{Value: true}.Call(b))
	b.goTo(s.url + "/history?tag=sea")
	b.js(`$("#all").click()`)
	lab.Equal(t, "the bar, without scripts", b.js(`$("#selection").checkVisibility()`), "true")
	for _, button := range []string{"#selection [value=delete]", ".deletion [value=delete]"} {
		b.leaving(func() *tab { b.js(`$(a[0]).click()`, button); return b })
	}
	lab.Equal(t, "left", titlesOn(s.get("/history")), "Chat 0, Chat 4, Chat 5")
}

func TestAPrintoutHasEveryWord(t *testing.T) {
	s := withoutEngine(t)
	arguments := encoded(object{"path": "a.txt", "content": strings.Repeat("line\n", 30) + "EndOfCall"})
	messages := []chat.Message{
		{Role: chat.User, Text: "Opening"},
		{Role: chat.Assistant, Reasoning: "Pondering", Calls: []chat.Call{{ID: "c", Name: "save", Arguments: arguments}}},
		{Role: chat.Tool, CallID: "c", Tool: "save", Text: strings.Repeat("word ", 3000) + "EndOfResult"},
		{Role: chat.Assistant, Text: richReply},
	}
	for i := range 210 {
		messages = append(messages,
			chat.Message{Role: chat.User, Text: fmt.Sprint("Q", i, ".")}, chat.Message{Role: chat.Assistant, Text: "A."})
	}
	id := s.remember(past{title: "Long", at: someEvening, messages: messages})[0]
	b := s.visit("/c/" + id)
	lab.Lacks(t, b.js(`$("#thread").textContent`), "Opening")
	paper := b.paper()
	lab.Contains(t, paper, "Opening", "Pondering", "EndOfCall", "EndOfResult", "Q0.")
	lab.Equal(t, "copies of the last request", strings.Count(paper, "Q209."), 1)
	lab.Lacks(t, paper, "Regenerate", "Newchat", "Copy")
	b.await(`!$("#printout")`)

	b.click("#about .more > summary").follow("[data-printout]").sees("#printout", "EndOfResult").shoot("printout")
	paper = b.goTo(s.url + "/history").paper()
	lab.Contains(t, paper, "Long", "424messages")
	lab.Lacks(t, paper, "Search", "Import", "Select")
}
