package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/chat"
	"precis/internal/lab"
)

// moves are what the walk may do. Each reports whether it was possible.
var moves = []struct {
	name   string
	weight int
	do     func(*walk) bool
}{
	{"type", 6, (*walk).typeWords},
	{"attach", 3, (*walk).attach},
	{"detach", 2, (*walk).detach},
	{"send", 12, func(w *walk) bool { return w.send(func() {}) }},
	{"send and reload", 2, func(w *walk) bool { return w.send(func() { w.reload() }) }},
	{"send and drop", 2, func(w *walk) bool { return w.send(func() { w.drop() }) }},
	{"edit", 4, (*walk).beginEdit},
	{"cancel the edit", 2, (*walk).cancelEdit},
	{"regenerate", 3, func(w *walk) bool { return w.clickOne("[value=regenerate]") }},
	{"continue or retry", 4, func(w *walk) bool { return w.clickOne("[value=continue], [value=retry]") }},
	{"switch", 3, func(w *walk) bool { return w.clickOne(".versions button") }},
	{"pin", 3, func(w *walk) bool { return w.revise(".revise [value=pin]") }},
	{"undo or restore", 3, func(w *walk) bool { return w.revise(".revise :is([value=undo], [value=restore])") }},
	{"edit the summary", 2, (*walk).editSummary},
	{"stop", 10, func(w *walk) bool { return w.here.has("#stop") && w.clickOne("#stop") }},
	{"let the reply end", 20, (*walk).letEnd},
	{"compact", 3, func(w *walk) bool { return w.here.has("#compact") && w.clickOne("#compact") }},
	{"move a setting", 4, (*walk).moveSetting},
	{"apply", 8, (*walk).apply},
	{"toggle the settings", 2, func(w *walk) bool { return w.clickOne("#open-settings") }},
	{"toggle the view", 1, func(w *walk) bool { return w.clickOne("#switch-view") }},
	{"dismiss", 2, func(w *walk) bool { return w.clickOne(".refusal button") }},
	{"reload", 2, (*walk).reload},
	{"follow a link", 3, (*walk).followLink},
	{"withdraw", 12, (*walk).withdraw},
	{"try a new chat", 1, (*walk).tryNewChat},
	{"lose the engine", 1, (*walk).loseEngine},
	{"crash", 1, (*walk).crash},
	{"other tab", 4, (*walk).changeTab},
	{"drop", 2, (*walk).drop},
}

func (w *walk) step() {
	total := 0
	for _, move := range moves {
		total += move.weight
	}
	for {
		roll := w.r.IntN(total)
		at := 0
		for ; roll >= moves[at].weight; at++ {
			roll -= moves[at].weight
		}
		move := moves[at]
		w.trail = append(w.trail, move.name+";")
		if move.do(w) {
			w.tally[move.name]++
			return
		}
		w.trail = w.trail[:len(w.trail)-1]
	}
}

// beginChat has one tab start a conversation, and the other join it.
func (w *walk) beginChat() {
	if w.client != nil {
		w.client.send(object{"type": "delete"}).until("deleted")
		for _, b := range []*walker{w.here, w.other} {
			b.leavesDeleted()
		}
	}
	for _, b := range []*walker{w.here, w.other} {
		*b = walker{tab: b.tab, moved: map[string]string{}}
	}
	w.sent = nil
	lab.Must(w.here.Activate())(w.t)
	w.client = w.s.open(w.here.goTo(w.network.url + "/").ready().conversation())
	w.send(func() {})
	w.other.goTo(w.network.url + "/c/" + w.client.id).ready()
	w.check()
}

// leavesDeleted waits for the page to go, or to stay only so that its draft can be copied.
func (b *walker) leavesDeleted() {
	if strings.TrimSpace(b.draft().text) == "" {
		b.arrives("/history")
		return
	}
	b.sees("#trouble", "has been deleted").await(`$("#composer").value == a[0]`, b.draft().text)
}

// clickOne clicks one of the buttons that a selector finds, if there is any.
func (w *walk) clickOne(selector string) bool {
	const click = `(all => (all[a[1] % all.length]?.click(), all.length > 0))(
		$$(a[0]).filter(e => !e.disabled && !e.closest("[hidden]")))`
	return w.here.js(click, selector, w.r.IntN(1000)) == "true"
}

func (w *walk) typeWords() bool {
	w.words++
	text := fmt.Sprintf("%s w%d. ", w.r.Prose(1+w.r.IntN(120)), w.words)
	if w.r.IntN(40) == 0 {
		text = strings.Repeat(text, 60) // perhaps more than the window takes
	}
	w.here.js(`$("#composer").setSelectionRange(1e9, 1e9)`)
	w.here.write(text).await(`$("#composer").value.endsWith(a[0])`, text)
	w.here.draft().text += text
	return true
}

func (w *walk) attach() bool {
	draft := w.here.draft()
	if w.r.IntN(3) == 0 {
		w.here.paste(w.r.Prose(1000 + w.r.IntN(1500)))
		draft.files = append(draft.files, "Pasted text")
		return true
	}
	w.words++
	name := fmt.Sprint(w.words, ".txt")
	w.here.choose("#files", write(w.t, name, w.r.Prose(100))).sees(".chip", name)
	draft.files = append(draft.files, name)
	return true
}

func (w *walk) detach() bool {
	draft := w.here.draft()
	if len(draft.files) == 0 {
		return false
	}
	at := w.r.IntN(len(draft.files))
	w.here.js(`$$(".chip:not(#editing) .remove")[a[0]].click()`, at)
	draft.files = slices.Delete(draft.files, at, at+1)
	if at < len(draft.kept) {
		draft.drop = append(draft.drop, draft.kept[at])
		draft.kept = slices.Delete(draft.kept, at, at+1)
	}
	return true
}

// send sends the draft, and does something else before the answer. It must end up stored, or back with a reason.
func (w *walk) send(meanwhile func()) bool {
	b := w.here
	w.typeWords()
	b.press(input.Enter)
	meanwhile()
	b.await(`!$("#pending > *")`)
	draft := b.draft()
	if len(copies(w.s.entries(w.client.id), draft.text)) == 0 {
		w.tally["(refused)"]++
		lab.Equal(w.t, "the refused message", b.js(`$("#composer").value`), draft.text)
		if len(draft.text) > 10_000 {
			draft.text = ""
			b.set("#composer", "")
		}
		return true
	}
	w.sent = append(w.sent, *draft)
	if b.edit == nil {
		b.message = typed{}
	}
	b.edit = nil
	return true
}

func (w *walk) beginEdit() bool {
	b := w.here
	if b.edit != nil || !w.clickOne("[data-edit]") {
		return false
	}
	seq := int(b.number(`$("#editing").dataset.seq`))
	log := w.s.entries(w.client.id)
	b.edit = &typed{text: log[seq-1].Message.Text, files: fileNames(log, log[seq-1]), seq: seq, place: cmp.Or(b.at(), seq)}
	for _, file := range chat.Attachments(chat.Path(log, seq), seq) {
		b.edit.kept = append(b.edit.kept, file.Seq)
	}
	return true
}

func (w *walk) cancelEdit() bool {
	w.here.edit = nil
	return w.clickOne("#editing .remove")
}

// revise asks for a change to the view, and confirms it if it can be made now.
func (w *walk) revise(selector string) bool {
	if !w.clickOne(selector) {
		return false
	}
	if !w.here.answered().has("#confirm") || !w.clickOne("#confirm-yes") {
		w.clickOne("#confirm-no")
	}
	return true
}

func (w *walk) editSummary() bool {
	if w.here.js(`Boolean($(".revise textarea"))`) == "false" {
		return false
	}
	w.here.set(".revise textarea", w.r.Prose(1+w.r.IntN(60)))
	return w.revise(".revise [value=summary]")
}

func (w *walk) letEnd() bool {
	select {
	case w.release <- struct{}{}:
		return true
	default:
		return false
	}
}

func (w *walk) moveSetting() bool {
	b := w.here
	if !b.has("#settings") {
		w.clickOne("#open-settings")
	}
	values := map[string]any{
		"[name=keep]":              strconv.Itoa(w.r.IntN(4)),
		"[name=threshold]":         strconv.Itoa(50 + w.r.IntN(40)),
		"[name=masking]":           lab.Pick(w.r, "eager", "batched", "off"),
		"[name=audit]":             w.r.IntN(3) == 0,
		"[data-setup=system]":      lab.Pick(w.r, "", w.r.Prose(10)),
		"[data-setup=temperature]": lab.Pick(w.r, "", "0.5", "1"),
	}
	selector := lab.Pick(w.r, slices.Sorted(maps.Keys(values))...)
	inForce := b.answered().js(`(f => f.type == "checkbox" ? f.defaultChecked :
		f.defaultValue ?? f.querySelector("[selected]").value)($(a[0]))`, selector)
	b.set(selector, values[selector])
	b.moved[selector] = fmt.Sprint(values[selector])
	if b.moved[selector] == inForce {
		delete(b.moved, selector)
	}
	return true
}

func (w *walk) apply() bool {
	b := w.here
	discards := w.r.IntN(4) == 0 && len(b.moved) > 0 && w.clickOne("#discard")
	if !discards && (len(b.moved) == 0 || !w.clickOne("#settings .primary, #apply")) {
		return false
	}
	if discards || !b.answered().has("#settings-refused") {
		clear(b.moved)
	}
	return true
}

// withdraw takes a queued message back into the box, unless its turn comes first.
func (w *walk) withdraw() bool {
	b := w.here
	waiting := chat.Waiting(w.s.entries(w.client.id))
	if len(waiting) == 0 || b.edit != nil {
		return false
	}
	request := lab.Pick(w.r, waiting...).Request()
	if !w.clickOne(fmt.Sprintf("#queue #e%d [value=undo]", request.Seq)) {
		return false
	}
	b.await(`$("#composer").value.startsWith(a[0]) || $("#refused").textContent`, request.Message.Text).answered()
	if len(copies(w.s.entries(w.client.id), request.Message.Text)) > 0 {
		return true
	}
	at := slices.IndexFunc(w.sent, func(each typed) bool { return each.text == request.Message.Text })
	back := w.sent[at]
	w.sent = slices.Delete(w.sent, at, at+1)
	if b.message.text != "" {
		back.text += "\n\n" + b.message.text
	}
	b.message = typed{text: back.text, files: slices.Concat(back.files, b.message.files)}
	return true
}
