package e2e

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/store"
	"precis/internal/wire/openai"
)

// megabytes returns the server's resident memory.
func (s *server) megabytes() float64 {
	kilobytes := lab.Must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.command.Process.Pid)).Output())(s.t)
	return lab.Must(strconv.ParseFloat(strings.TrimSpace(string(kilobytes)), 64))(s.t) / 1024
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// seed stores a conversation while the server is not running, and returns its id.
func (s *server) seed(messages ...chat.Message) string {
	database := lab.Must(store.Open(s.t.Context(), s.data))(s.t)
	id := lab.Must(database.Create(s.t.Context()))(s.t).ID
	entries := make([]chat.Entry, len(messages))
	for i, m := range messages {
		entries[i] = chat.Said(m)
	}
	lab.OK(s.t, database.Append(s.t.Context(), id, chat.Extend(nil, entries...)))
	lab.OK(s.t, database.Close())
	return id
}

// dialogue returns turns of about 500 tokens each.
func dialogue(turns int) (messages []chat.Message) {
	r := lab.Seed(turns)
	for range turns {
		messages = append(messages, chat.Message{Role: chat.User, Text: r.Prose(70)},
			chat.Message{Role: chat.Assistant, Text: r.Prose(290)})
	}
	return messages
}

// BenchmarkStart starts the server beside a running engine with the Qwen3 vocabulary.
func BenchmarkStart(b *testing.B) {
	s := newServer(b, "--engine", lab.StartTiny(b, "qwen3", 4096).URL)
	var ready, gauged time.Duration
	var memory float64
	for b.Loop() {
		started := time.Now()
		s.start()
		ready += time.Since(started)
		s.open("")
		gauged += time.Since(started)
		time.Sleep(time.Second) // the figure is of a server that has been idle this long
		memory = max(memory, s.megabytes())
		s.stop()
	}
	b.ReportMetric(milliseconds(ready)/float64(b.N), "ready-ms")
	b.ReportMetric(milliseconds(gauged)/float64(b.N), "first-gauge-ms")
	b.ReportMetric(memory, "idle-MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStream times whole turns of an engine that sends its tokens at once, so all the time counts as ours.
func BenchmarkStream(b *testing.B) {
	const tokens = 2000
	s := scripted(b, 8192).talk(tokens)
	for b.Loop() {
		s.open("").say("Go on.")
	}
	b.ReportMetric(milliseconds(b.Elapsed())/float64(b.N*tokens), "ms/token")
}

// BenchmarkFirstQuestion times a whole turn in which a question comes with a new text of 300 pages.
func BenchmarkFirstQuestion(b *testing.B) {
	const sectionsPerPage = 4 // of 130 words each
	s := scripted(b, 8192).talk(5)
	s.Judge("lookup")
	document := report(300 * sectionsPerPage)
	for edition := 0; b.Loop(); edition++ {
		text := fmt.Appendf(nil, "Edition %d\n%s", edition, document)
		s.open("").send(attaching("Where was the basement flooded?", text)).until("assistant")
		lab.Contains(b, s.lastStep().Last(), "The basement was flooded in March.")
	}
	b.ReportMetric(float64(len(document))/1e6, "text-MB")
}

// BenchmarkReadingInParts counts what the engine reads for a request that needs all of a text of 50 pages.
func BenchmarkReadingInParts(b *testing.B) {
	document := report(200)
	for _, kind := range []string{"summary", "list", "translation"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				s := scripted(b, 8192).listing(nil)
				if kind == "translation" {
					s.shouting()
				}
				s.Judge(kind)
				s.tell(document+"Will you go through all this?", object{})
				b.ReportMetric(s.computedOver(document), "times-the-text")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// watchGauge defines painted(), which resolves when the gauge has changed and the page has been laid out again.
const watchGauge = `(window.painted = () => new Promise(done => {
	const watcher = new MutationObserver(() => {
		watcher.disconnect()
		document.body.getBoundingClientRect()
		done()
	})
	watcher.observe($("#gauge"), {attributeFilter: ["aria-valuenow"]})
}), window.type = text => { $("#composer").value += text; $("#composer").dispatchEvent(new Event("input")) })`

// untilCounting resolves to the milliseconds from the start of the page's load to the worker's first gauge.
const untilCounting = `new Promise(done => {
	const look = () => $("#gauge").dataset.source == "wasm" ? done(performance.now()) : setTimeout(look, 2); look() })`

// BenchmarkBrowser measures the gauge in Chromium, over 100,000 tokens of history in the Qwen3 vocabulary.
func BenchmarkBrowser(b *testing.B) {
	server := lab.StartTiny(b, "qwen3", 262144)
	s := newServer(b, "--engine", server.URL)
	id := s.seed(dialogue(210)...)
	page := s.start().visit("/c/" + id).ready()
	b.ReportMetric(page.number(`$("#gauge").ariaValueNow`), "tokens")
	b.ReportMetric(page.reload().number(untilCounting), "ready-ms")

	page.js(watchGauge)
	var times []float64
	lab.OK(b, json.Unmarshal([]byte(page.js(`(async () => {
		const times = []
		for (let i = 0; i < 500; i++) {
			await new Promise(done => setTimeout(done, 30))
			const start = performance.now(), done = painted()
			type(String(i % 10)) // each digit is a token
			await done
			times.push(performance.now() - start)
		}
		return JSON.stringify(times.sort((a, b) => a - b))
	})()`)), &times))
	b.ReportMetric(times[len(times)/2], "key-p50-ms")
	b.ReportMetric(times[len(times)*99/100], "key-p99-ms")

	client := &engine.Client{URL: server.URL}
	started := time.Now()
	lab.Must(client.Count(b.Context(), engine.Request{Messages: dialogue(210)}))(b)
	b.ReportMetric(milliseconds(time.Since(started)), "engine-ms")

	pasted := lab.Seed(1).Code(32000)[:1<<20]
	var paste struct{ Counted, Blocked float64 }
	lab.OK(b, json.Unmarshal([]byte(page.js(`(async () => {
		const clipboardData = new DataTransfer(), done = painted()
		clipboardData.setData("text/plain", a[0])
		let start = performance.now(), last = start, blocked = 0
		const ticker = setInterval(() => {
			blocked = Math.max(blocked, performance.now() - last)
			last = performance.now()
		}, 1)
		$("#composer").dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}))
		await done
		clearInterval(ticker)
		return JSON.stringify({counted: performance.now() - start, blocked})
	})()`, pasted)), &paste))
	b.ReportMetric(paste.Counted, "paste-ms")
	b.ReportMetric(paste.Blocked, "blocked-ms")
	b.ReportMetric(page.number(`$("#gauge").dataset.memory`)/(1<<20), "worker-MB")
	b.ReportMetric(s.visit("/").number(untilCounting), "ready-new-ms")
	b.ReportMetric(float64(lab.Must(os.Stat("../static/build/precis.wasm.br"))(b).Size())/1e6, "wasm-MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkProxyStep resends a long history that grows by one step each time. The time is the server's own
// processor time, which leaves out its waits for the engine and the disk.
func BenchmarkProxyStep(b *testing.B) {
	for _, tokens := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(tokens), func(b *testing.B) {
			s := scripted(b, 4096, "--masking", "off").working(5)
			o := s.outsider("Be brief.", "Go.")
			for _, m := range dialogue(tokens / 500) {
				o.messages = append(o.messages, openai.NewMessage(m))
			}
			o.messages = append(o.messages, object{"role": "user", "content": "Go on."})
			o.work(2, 5)
			const steps = 200
			spent := s.processorTime()
			stored := s.stored()
			o.work(steps, 5)
			b.ReportMetric(milliseconds(s.processorTime()-spent)/steps, "ms/step")
			b.ReportMetric(float64(s.stored()-stored)/steps, "stored-B/step")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func (s *server) processorTime() (total time.Duration) {
	threads := lab.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.command.Process.Pid)))(s.t)
	if threads == nil {
		s.t.Skip("needs Linux")
	}
	for _, path := range threads {
		nanoseconds, _, _ := strings.Cut(string(lab.Must(os.ReadFile(path))(s.t)), " ")
		total += time.Duration(lab.Must(strconv.Atoi(nanoseconds))(s.t))
	}
	return total
}

// stored returns the bytes in the database's pages.
func (s *server) stored() (n int) {
	database := lab.Must(sql.Open("sqlite", filepath.Join(s.data, store.File)))(s.t)
	lab.OK(s.t, database.QueryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&n))
	lab.OK(s.t, database.Close())
	return n
}

// BenchmarkHistory imports 10,000 conversations of 100 messages from one export of 500 MB, and then opens the pages.
func BenchmarkHistory(b *testing.B) {
	s := newServer(b, "--engine", lab.StartTiny(b, "qwen3", 16384).URL)
	export := lab.Must(os.Create(filepath.Join(b.TempDir(), "export.json")))(b)
	r := lab.Seed(1)
	for i := range 10_000 {
		messages := make([]object, 100)
		for j := range messages {
			messages[j] = object{
				"role":    []string{"user", "assistant"}[j%2],
				"content": fmt.Sprint(r.Prose(66), " w", r.IntN(100_000)),
			}
		}
		separator := ","
		if i == 0 {
			separator = "["
		}
		lab.Must(fmt.Fprint(export, separator, encoded(object{"messages": messages})))(b)
	}
	lab.Must(export.WriteString("]"))(b)
	b.ReportMetric(float64(lab.Must(export.Stat())(b).Size())/1e6, "export-MB")
	command := program("import", "--data", s.data, export.Name())
	started := time.Now()
	lab.OK(b, errors.Join(export.Close(), command.Run()))
	b.ReportMetric(time.Since(started).Seconds(), "import-s")
	b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "import-MB")

	long := s.seed(dialogue(5000)...)
	s.start().open("")
	for name, path := range map[string]string{
		"history":       "/history",
		"last-page":     "/history?page=200",
		"search-common": "/history?q=the+garden",
		"search-rare":   "/history?q=w4242+river",
		"search-none":   "/history?q=w4242+w17",
		"search-start":  "/history?q=internat",
		"open-long":     "/c/" + long,
	} {
		started := time.Now()
		s.get(path)
		b.ReportMetric(milliseconds(time.Since(started)), name+"-ms")
	}
	page := s.visit("/c/" + long)
	b.ReportMetric(page.number(`performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd`),
		"browser-open-ms")
	b.ReportMetric(page.ready().number(`(async () => {
		const gaps = []
		for (let i = 0, last = performance.now(); i < 200; i++, last = performance.now()) {
			$("#scroller").scrollTop -= 150
			await new Promise(requestAnimationFrame)
			gaps.push(performance.now() - last)
		}
		return gaps.sort((a, b) => a - b)[189]
	})()`), "frame-p95-ms")
	lab.OK(b, proto.NetworkClearBrowserCache{}.Call(page))
	const transferred = `performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)`
	b.ReportMetric(s.visit("/").ready().number(transferred)/1000, "page-kB")
	b.ReportMetric(0, "ns/op")
}
