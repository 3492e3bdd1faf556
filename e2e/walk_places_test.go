package e2e

import (
	"fmt"
	"net/url"
	"strings"

	"precis/internal/chat"
	"precis/internal/lab"
)

// The moves of the walk that leave the page, or take something away from under it.

func (w *walk) reload() bool {
	w.here.reload().ready()
	return true
}

// followLink opens any message of any branch, as a hit of a search for its last word does.
func (w *walk) followLink() bool {
	e := lab.Pick(w.r, w.s.entries(w.client.id)...)
	if e.Kind != chat.KindMessage || e.Message.Text == "" || e.Seq == w.here.at() {
		return false
	}
	words := strings.Fields(e.Message.Text)
	word := strings.Trim(words[len(words)-1], ".,")
	link := fmt.Sprintf("/c/%s?at=%d&q=%s#e%[2]d", w.client.id, e.Seq, url.QueryEscape(word))
	w.here.goTo(w.network.url+link).ready().landsOn(e.Seq, word)
	return true
}

// tryNewChat begins a message in a new chat, which must outlast a reload and a visit elsewhere, and comes back.
func (w *walk) tryNewChat() bool {
	b := w.here
	from := b.js(`location.href`)
	text := w.r.Prose(10)
	b.goTo(w.network.url+"/").ready().holds("").write(text).paste(w.r.Prose(1000)).holds(text, "Pasted text")
	b.reload().ready().holds(text, "Pasted text").goTo(w.network.url + "/history")
	b.goTo(w.network.url+"/").ready().holds(text, "Pasted text").set("#composer", "").click(".chip .remove").holds("")
	b.goTo(from).ready()
	return true
}

func (w *walk) changeTab() bool {
	w.here, w.other = w.other, w.here
	lab.Must(w.here.Activate())(w.t)
	return true
}

// loseEngine has the engine go away, and come back once a message waits for it.
func (w *walk) loseEngine() bool {
	w.s.Away(true)
	w.here.sees("#trouble", "does not answer")
	return w.send(func() {
		w.here.await(`!$("#pending").textContent.includes("Sending…")`)
		w.s.Away(false)
	})
}

func (w *walk) crash() bool {
	id := w.client.id
	w.outlast(func() { w.s.kill().start() })
	w.client = w.s.open(id)
	return true
}

func (w *walk) drop() bool {
	w.outlast(w.network.cut)
	return true
}

// outlast waits for both tabs to notice the loss of their connection, and to have it back.
func (w *walk) outlast(lose func()) {
	const noteTheLoss = `(window.lost = false,
		new MutationObserver(() => (lost = true)).observe($("#trouble"), {childList: true}))`
	w.here.js(noteTheLoss)
	w.other.js(noteTheLoss)
	lose()
	for _, b := range []*walker{w.here, w.other} {
		b.await(`lost && $("#trouble").textContent == ""`)
	}
}
