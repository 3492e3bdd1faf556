package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/lab"
)

var closeBrowser = func() {}

// chromium is the one browser that all tests share.
var chromium = sync.OnceValues(func() (*rod.Browser, error) {
	path, err := lab.Chromium()
	if err != nil {
		return nil, err
	}
	l := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	address, err := l.Launch()
	if err != nil {
		return nil, err
	}
	closeBrowser = func() {
		l.Kill()
		l.Cleanup()
	}
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	if err := browser.Connect(); err != nil {
		return nil, err
	}
	// A blank tab keeps the window open between tests. A new window costs a second of CPU time.
	_, err = browser.Page(proto.TargetCreateTarget{})
	return browser, err
})

// tab is a page in Chromium. The test fails if a script throws or the content policy is broken.
type tab struct {
	*rod.Page
	t      testing.TB
	faults output
}

func (s *server) visit(path string) *tab {
	lab.Browsing(s.t)
	page := lab.Must(lab.Must(chromium())(s.t).Page(proto.TargetCreateTarget{}))(s.t)
	b := &tab{Page: page, t: s.t}
	b.size(1180, 760, "light")
	go page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			_, _ = fmt.Fprintln(&b.faults, e.ExceptionDetails.Text, orZero(e.ExceptionDetails.Exception).Description)
		},
		func(e *proto.LogEntryAdded) {
			inWorker := e.Entry.Source == proto.LogLogEntrySourceWorker && e.Entry.Level == proto.LogLogEntryLevelError
			if inWorker || e.Entry.Source == proto.LogLogEntrySourceSecurity {
				_, _ = fmt.Fprintln(&b.faults, e.Entry.Text)
			}
		})()
	s.t.Cleanup(func() {
		_ = page.Close()
		lab.Equal(s.t, "faults in the page", b.faults.String(), "")
	})
	lab.OK(s.t, page.Navigate(s.url+path))
	lab.OK(s.t, page.WaitLoad())
	return b
}

func (b *tab) size(width, height int, scheme string) {
	viewport := &proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}
	lab.OK(b.t, b.SetViewport(viewport))
	features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	lab.OK(b.t, proto.EmulationSetEmulatedMedia{Features: features}.Call(b))
}

// js returns the value of an expression, in which $ and $$ find elements and a holds the arguments.
func (b *tab) js(expression string, args ...any) string {
	b.t.Helper()
	function := `async (...a) => {
		const $ = selector => document.querySelector(selector)
		const $$ = selector => [...document.querySelectorAll(selector)]
		return String(await (` + expression + `))
	}`
	return lab.Must(b.Timeout(2*time.Minute).Eval(function, args...))(b.t).Value.Str()
}

func (b *tab) number(expression string) float64 {
	b.t.Helper()
	return lab.Must(strconv.ParseFloat(b.js(expression), 64))(b.t)
}

func (b *tab) await(condition string, args ...any) *tab {
	b.t.Helper()
	lab.Eventually(b.t, condition, func() bool { return b.js("Boolean("+condition+")", args...) == "true" })
	return b
}

func (b *tab) sees(selector, text string) *tab {
	b.t.Helper()
	return b.await(fmt.Sprintf(`$$(%q).some(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, text))
}

func (b *tab) click(selector string) *tab {
	b.t.Helper()
	lab.OK(b.t, lab.Must(b.Timeout(time.Minute).Element(selector))(b.t).Click(proto.InputMouseButtonLeft, 1))
	return b
}

func (b *tab) press(keys ...input.Key) *tab {
	lab.OK(b.t, b.KeyActions().Press(keys...).Do())
	return b
}

func (b *tab) write(text string) *tab {
	b.js(`$("#composer").focus()`)
	lab.OK(b.t, b.InsertText(text))
	return b
}

// set moves a field as a person would.
func (b *tab) set(selector string, value any) *tab {
	b.js(`(field => {
		field[field.type == "checkbox" ? "checked" : "value"] = a[1]
		field.dispatchEvent(new Event("input", {bubbles: true}))
		if (field.matches("select")) field.dispatchEvent(new Event("change", {bubbles: true}))
	})($(a[0]))`, selector, value)
	return b
}

// enter sends the draft and waits for the end of its turn.
func (b *tab) enter() *tab {
	b.t.Helper()
	replies := b.number(`$$("#thread .reply .actions").length`)
	return b.press(input.Enter).await(`$$("#thread .reply .actions").length > a[0]`, replies).idle()
}

func (b *tab) ready() *tab { return b.await(`$("#gauge").dataset.source == "wasm"`) }

// settled waits until the worker has answered all that it was asked.
func (b *tab) settled() *tab { return b.await(`$("#gauge").ariaBusy == "false"`) }

func (b *tab) reload() *tab {
	wait := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	lab.OK(b.t, b.Reload())
	wait()
	return b
}

// shoot saves the page at both widths and in both schemes, if $PRECIS_SHOTS names a folder.
func (b *tab) shoot(name string) *tab {
	dir := os.Getenv("PRECIS_SHOTS")
	if dir == "" {
		return b
	}
	for _, width := range []int{375, 1180} {
		for _, scheme := range []string{"dark", "light"} {
			b.size(width, 760, scheme)
			b.await(`!document.getAnimations().some(each => each instanceof CSSTransition)`)
			path := filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
			lab.OK(b.t, os.WriteFile(path, lab.Must(b.Screenshot(false, nil))(b.t), 0o600))
		}
	}
	return b
}

// accessible wants axe to find nothing serious, and nothing to stick out, in both schemes and at both widths.
func (b *tab) accessible(name string) *tab {
	b.t.Helper()
	if b.js(`"axe" in window`) == "false" {
		lab.Must(proto.RuntimeEvaluate{Expression: lab.Axe(b.t)}.Call(b))(b.t)
	}
	for _, look := range []struct {
		width  int
		scheme string
	}{{375, "dark"}, {1180, "light"}} {
		b.size(look.width, 760, look.scheme)
		const violations = `axe.run({preload: false, resultTypes: ["violations"]}).then(result => result.violations
			.filter(v => /serious|critical/.test(v.impact))
			.map(v => v.id + " " + v.nodes[0].html))`
		const overflows = `[document.documentElement, $(".scroller")].some(e => e?.scrollWidth > e?.clientWidth)`
		lab.Equal(b.t, fmt.Sprint(name, look), b.js(violations), "")
		lab.Equal(b.t, fmt.Sprint(name, look, " overflows"), b.js(overflows), "false")
	}
	return b.shoot(name)
}

func (b *tab) choose(selector string, paths ...string) *tab {
	lab.OK(b.t, lab.Must(b.Element(selector))(b.t).SetFiles(paths))
	return b
}

// use presses Enter on an element, as someone without a mouse does.
func (b *tab) use(selector string) *tab {
	b.t.Helper()
	return b.await(`$(a[0]) && ($(a[0]).focus(), document.activeElement == $(a[0]))`, selector).press(input.Enter)
}

func (b *tab) idle() *tab { return b.await(`$("#chat").dataset.state == "idle"`) }

// leaving runs something that loads another page, and waits for that page.
func (b *tab) leaving(act func() *tab) *tab {
	wait := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	act()
	wait()
	return b
}

// arrives waits until the page has by itself gone to an address that contains this.
func (b *tab) arrives(address string) *tab {
	b.t.Helper()
	lab.Eventually(b.t, "at "+address, func() bool { return strings.Contains(lab.Must(b.Info())(b.t).URL, address) })
	lab.OK(b.t, b.WaitLoad())
	return b
}

// answered waits until the server has answered all that the page has asked, and the page has drawn that.
func (b *tab) answered() *tab {
	return b.await(`$("#chat").dataset.asking != "true" && $("#chat").dataset.drawing != "true"`)
}

func (b *tab) conversation() string { return b.js(`$("#chat").dataset.conversation`) }

func (b *tab) paste(text string) *tab {
	b.js(`(clipboardData => {
		clipboardData.setData("text/plain", a[0])
		$("#composer").dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}))
	})(new DataTransfer())`, text)
	return b
}

// back presses the browser's Back button. A page that comes from its cache is not loaded again.
func (b *tab) back() *tab {
	lab.OK(b.t, b.NavigateBack())
	return b
}
