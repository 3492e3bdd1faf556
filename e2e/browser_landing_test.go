package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// landsOn waits until an entry is the target, and a mark in it that has this word can be seen.
func (b *tab) landsOn(seq int, word string) *tab {
	b.t.Helper()
	const seen = `$$("#e" + a[0] + ":target mark").some((mark, _, __, [box] = mark.getClientRects()) =>
		mark.textContent.toLowerCase().includes(a[1].toLowerCase()) &&
		box && document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2) == mark)`
	return b.await(seen, seq, word)
}

// imported stores a conversation of one branch.
func (s *server) imported(messages ...chat.Message) string {
	var log []chat.Entry
	for _, m := range messages {
		e := chat.Said(m)
		e.At = time.Now()
		log = chat.Append(log, e)
	}
	database := lab.Must(store.Open(s.t.Context(), s.data))(s.t)
	id, _, err := database.Import(s.t.Context(), chat.Conversation{Title: "Long", Named: true}, "", log)
	lab.OK(s.t, errors.Join(err, database.Close()))
	return id
}

func TestAHitLandsOnItsWordInAChatOfAnyLength(t *testing.T) {
	const length = 900
	r := lab.Seed(0)
	var messages []chat.Message
	for seq := 1; seq <= length; seq++ {
		text := fmt.Sprintf("%s needle%dx %s", r.Prose(r.IntN(400)), seq, r.Prose(r.IntN(60)))
		m := chat.Message{Role: chat.User, Text: text}
		if seq%2 == 0 {
			m = chat.Message{Role: chat.Assistant, Text: "$$\\sum_{i=1}^n \\frac{a_i}{b}$$\n\n**" + text + "**"}
		}
		messages = append(messages, m)
	}
	messages[300] = chat.Attached("book.txt", strings.Repeat(r.Prose(20)+"\n", 3000)+"needle301x\n"+r.Prose(4000))
	wideCode := "```\n" + strings.Repeat("wide ", 90) + "needle402x\n```"
	messages[401].Text = strings.Repeat(r.Prose(30)+"\n\n", 120) + wideCode
	s := withoutEngine(t)
	id := s.imported(messages...)
	b := s.visit("/history")
	for i, seq := range []int{1, 77, 250, 301, 402, 843, length} {
		b.size([]int{1180, 375}[i%2], 760, "light")
		word := fmt.Sprintf("needle%dx", seq)
		b.goTo(s.url+"/history?q="+word).follow(".hit").await(`!$("tex-formula > .source")`).landsOn(seq, word)
	}
	b.reload().landsOn(length, "needle900x").shoot("found")

	b.goTo(fmt.Sprintf("%s/c/%s?at=500", s.url, id)).await(`!$("tex-formula > .source")`)
	b.await(`(top => top > 0 && top < innerHeight / 2)($("#e500:target")?.getBoundingClientRect().top)`)
}

func TestAFoundWordIsMarkedWhereverItIsAndStaysText(t *testing.T) {
	t.Parallel()
	s := withoutEngine(t)
	id := s.imported(chat.Message{Role: chat.User, Text: `Copy <script>alert("&amp;")</script> this`})
	page := s.get("/c/" + id + "?at=1&q=script+amp+copy")
	lab.Contains(t, page, "<mark>Copy</mark> &lt;<mark>script</mark>&gt;alert(&#34;&amp;<mark>amp</mark>;")
	lab.Contains(t, page, ">Copy</button>")

	id = s.imported(chat.Message{Role: chat.Assistant, Text: `See $\text{wombat}$ and [this](https://example.com/okapi).`})
	lab.Contains(t, s.get("/c/"+id+"?at=1&q=wombat+okapi"), "<mark><tex-formula", `<mark><a href="https://example.com/`)
}

func TestAHitInASystemPromptARuleOrANoteLandsOnIt(t *testing.T) {
	s := scripted(t, 4096).talk(200)
	c := s.open("")
	found := map[string]int{
		"pirate":   c.send(object{"type": "setup", "setup": object{"system": "Be a pirate."}}).until("setup").last().Seq,
		"limerick": c.revise("rule", 0, "End with a limerick.").only("rule").last().Seq,
		"quokka":   c.revise("pin", 0, "The quokka is called Bo.").only("pin").last().Seq,
	}
	c.revise("undo", found["quokka"], "")
	c.turns(4)
	b := s.visit("/history")
	for word, seq := range found {
		b.goTo(s.url+"/history?q="+word).follow(".hit").landsOn(seq, word)
	}
}
