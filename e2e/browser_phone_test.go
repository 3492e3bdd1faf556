package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
)

// The heights of a phone's page, without and with its keyboard.
const (
	phoneHeight    = 667
	keyboardHeight = 360
)

func (b *tab) phone(height int) *tab {
	b.size(375, height, "light")
	return b
}

// onScreen wants an element to be whole on the screen, uncovered, and at least so large.
func (b *tab) onScreen(selector string, width, height int) *tab {
	b.t.Helper()
	const fault = `((e, box = e.getBoundingClientRect()) => {
		const inside = box.left >= 0 && box.top >= 0 && box.right <= innerWidth + 1 && box.bottom <= innerHeight + 1
		const onTop = e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2))
		return inside && onTop && box.width >= a[1] && box.height >= a[2] ? "" : JSON.stringify({onTop, box})
	})($(a[0]))`
	lab.Equal(b.t, selector, b.js(fault, selector, width, height), "")
	return b
}

// fitsAThumb wants every control to be 44 px each way. A box counts with its label, and a link in a sentence is exempt.
func (b *tab) fitsAThumb(name string) *tab {
	b.t.Helper()
	const small = `$$("a, button, summary, select, input, textarea")
		.filter(e => e.checkVisibility({visibilityProperty: true}) && getComputedStyle(e).display != "inline")
		.map(e => [e, (e.type == "checkbox" ? e.closest("label") : e).getBoundingClientRect()])
		.filter(([e, box]) => !e.matches(".skip") && Math.min(box.width, box.height) < 43.9)
		.map(([e, box]) => box.width + "×" + box.height + " " + e.outerHTML.slice(0, 80))`
	lab.Equal(b.t, "too small in "+name, b.js(small), "")
	return b.snap("phone-" + name)
}

// snap saves the page as it is, if $PRECIS_SHOTS names a folder.
func (b *tab) snap(name string) *tab {
	if dir := os.Getenv("PRECIS_SHOTS"); dir != "" {
		lab.OK(b.t, os.WriteFile(filepath.Join(dir, name+".png"), lab.Must(b.Screenshot(false, nil))(b.t), 0o600))
	}
	return b
}

func TestOnAPhoneTheThreadGaugeAndPreviewStayInSight(t *testing.T) {
	s := scripted(t, 8192, "--workspace", files(t, 8, 300), "--compact-from", "30").replies(reading(8)...)
	b := s.visit("/").phone(phoneHeight).ready().write("Read them.").enter().fitsAThumb("chat")
	b.write(lab.Seed(1).Prose(300)).click("#open-settings").set("[name=masking]", "eager")
	b.sees("#preview", "leave out")
	for _, height := range []int{phoneHeight, keyboardHeight} {
		b.phone(height).fitsAThumb(fmt.Sprint("settings-", height))
		b.onScreen("#scroller", 375, 60).onScreen("#settings", 375, 60).onScreen("#preview", 300, 20)
		b.await(`(e => e.scrollHeight - e.scrollTop - e.clientHeight < 8)($("#scroller"))`) // the thread's end
		b.onScreen("#gauge svg", 120, 10).onScreen("#composer", 300, 44).onScreen("#send", 44, 44)
	}
	b.click("#open-settings").fitsAThumb("keyboard").onScreen("#scroller", 375, 60).onScreen("#send", 44, 44)
	b.click("#legend summary").onScreen("#legend dl", 200, 100).click("#legend summary")
	b.onScreen("#about .more > summary", 44, 44).click("#about .more > summary").onScreen("#about .card", 300, 200)
}

func TestMenusStayOnTheScreen(t *testing.T) {
	s := withoutEngine(t)
	ids := s.remember(pasts(30)...)
	b := s.visit("/history")
	for _, screen := range [][2]int{{1180, 760}, {1180, 480}, {700, keyboardHeight}, {375, phoneHeight}} {
		for _, id := range []string{ids[0], ids[15], ids[29]} {
			b.size(screen[0], screen[1], "light")
			menu := "#c-" + id + " .more"
			b.click(menu+" > summary").onScreen(menu+" .card", 250, 250)
			b.js(`$(a[0]).open = false`, menu)
		}
	}
	b.click("#all").fitsAThumb("history").click("#selection .more:last-of-type > summary")
	b.onScreen("#selection .more[open] .card", 300, 100).fitsAThumb("export")
	b.goTo(s.url + "/import").click(".bar .menu").fitsAThumb("sidebar")
}

func TestThePageBeforeTheWASMIsSmall(t *testing.T) {
	b := withoutEngine(t).visit("/").ready()
	const bytes = `["navigation", "resource"].flatMap(kind => performance.getEntriesByType(kind))
		.filter(each => !/\/build\/|\/vocabularies\//.test(each.name))
		.reduce((sum, each) => sum + each.transferSize, 0)`
	size := b.number(bytes)
	t.Logf("%.0f bytes", size)
	lab.Above(t, "bytes", size, 10_000)
	lab.Below(t, "bytes", size, 150_000)
}
