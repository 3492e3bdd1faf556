package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/lab"
)

func TestEverydayChatByKeyboard(t *testing.T) {
	const formula = "\nThe roots are $$x = \\frac{-b \\pm \\sqrt{b^2 - 4ac}}{2a}$$ when $a \\ne 0$."
	s := scripted(t, 8192).replies(lab.Reply{Text: richReply + formula})
	b := s.visit("/").ready().accessible("welcome")
	b.choose("#files", write(t, "notes.txt", "Tide tables.")).sees(".chip", "notes.txt")
	b.paste(strings.Repeat("pasted ", 700))
	b.sees(".chip", "Pasted text").sees("#reading", "≈").await(`$("#gauge").ariaValueNow > 700`)
	b.write("Which files mention the harbour?").enter().await(`$("math msqrt")`)
	b.sees(".observation", "notes.txt").accessible("everyday")
	lab.Contains(t, s.lastStep().Last(), "Tide tables.", "pasted pasted")

	s.echo()
	second := s.visit(b.js(`location.pathname`))
	lab.Must(b.Activate())(t)
	b.write("").press(input.ArrowUp).sees("#editing", "Editing")
	b.set("#composer", "Edited.").press(input.Enter).sees(".versions", "2 / 2")
	b.sees("#thread", "Edited.").idle()
	second.await(`$("#thread").textContent.includes("Edited.") && !$("#thread table")`)
	b.await(`$(".reply [value=regenerate]")`)
	b.use("[value=regenerate]").sees(".reply .versions", "2 / 2").idle()
	b.use(`.request [aria-label="Previous branch"]`).await(`$("#thread table")`).idle()

	s.replies(lab.Reply{Text: "Slow", Wait: lab.Never}, lab.Reply{Text: "ly."})
	b.write("Go.").press(input.Enter).sees("#partial", "Slow")
	b.press(input.Escape).sees("#thread", "You stopped").idle()
	b.use("[value=continue]").sees("#thread", "Slowly.").idle()

	b.use("#open-settings").answered().use("#settings summary").set("[data-setup=system]", "Be terse.")
	b.set("[data-setup=top_k]", 3).set("#preset-name", "<Terse>").use("#preset-name")
	b.await(`$("#presets").value == "<Terse>"`).answered().accessible("settings").js(`$("#presets").focus()`)
	b.press(input.ArrowUp).await(`$("[data-setup=system]").value == ""`)
	b.answered().press(input.ArrowDown).await(`$("[data-setup=system]").value == "Be terse."`).use("#open-settings")
	b.write("/rename Harbours").press(input.Enter).sees("#title", "Harbours")
	b.write("/help").press(input.Enter).sees("#help", "Ctrl+K").accessible("help").press(input.Escape)
	b.write("Last.").enter()
	lab.Equal(t, "the system prompt", s.lastStep().Messages[0].Text(), "Be terse.")
	lab.Equal(t, "top_k", s.lastStep().Body["top_k"], any(3.0))
	b.use("#about summary").accessible("menu")
	b.use("#switch-view").sees("#view", "Be terse.").accessible("view")
}

func TestEverydayHistoryByKeyboard(t *testing.T) {
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.say("The ferry leaves from quay 17 at 08:45.")
	marker := c.compact(1)
	b := s.visit("/import")
	b.choose("[name=file]", write(t, "a.json", `[{"role":"user","content":"Imported ferry times"}]`),
		write(t, "b.txt", "No."))
	b.leaving(func() *tab { return b.use("#import button") })
	b.sees(".history", "Imported 1 conversation").sees(".history li", "b.txt: its format is unknown")
	b.accessible("import")

	b.leaving(func() *tab { return b.press(input.ControlLeft, input.KeyK) }).use(".more > summary")
	b.set("[aria-label^=Tags]", "Travel, sea")
	b.leaving(func() *tab { return b.use("[value=tag]") }).use(".listed:last-of-type .more > summary")
	b.leaving(func() *tab { return b.use(".listed:last-of-type [value=star]") })
	b.sees(".history h2", "Starred").sees("#recent li:first-child", "quay 17")
	b.use(".more > summary").accessible("history")
	b.leaving(func() *tab { return b.use(".tags a") }).sees(".tags [aria-current=true]", "sea")
	lab.Equal(t, "with that tag", b.js(`$$(".listed > a > span").map(e => e.textContent)`), "Imported ferry times")
	b.leaving(func() *tab { return b.set("[name=q]", "ferry quay").use("[name=q]") })
	b.sees(".hit mark", "quay").accessible("search")
	b.leaving(func() *tab { return b.use(".hit") }).sees(":target", "quay 17")
	b.use(`[data-marker="compaction"] > summary`).use("[data-loss] summary").sees(".loss", "08:45")
	b.accessible("thread")

	lab.OK(t, proto.EmulationSetEmulatedMedia{Media: "print"}.Call(b))
	lab.Equal(t, "in print", b.js(`["#sidebar", "#compose", "#e1"].map(s => $(s).checkVisibility())`), "false,false,true")
	s.visit(fmt.Sprint("/c/", c.id, "/loss/", marker.Seq)).accessible("loss-page")

	b = s.visit("/")
	b.leaving(func() *tab { return b.use("[value=temporary]") }).ready()
	b.write("Between us.").enter().sees("#title", "Temporary chat").accessible("temporary")

	b = s.visit("/history").use(".more > summary").use(".more .fold summary")
	b.leaving(func() *tab { return b.use("[value=delete]") })
	lab.Equal(t, "conversations", b.js(`$$(".listed").length`), "1")
}
