package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"precis/internal/chat"
	"precis/internal/lab"
)

func fromEnvironment(name string, usual int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, usual)
}

// talker chats until it is told to stop. It sends each message again, under its key, until that is acknowledged.
type talker struct {
	urls         []string // of the servers, tried in turn
	id           string
	acknowledged []string
	conn         atomic.Pointer[websocket.Conn]
}

func (k *talker) run(ctx context.Context, r lab.Random) {
	for attempt := 0; ctx.Err() == nil; attempt++ {
		if conn, _, err := websocket.Dial(ctx, k.urls[attempt%len(k.urls)]+"/api/ws", nil); err == nil {
			conn.SetReadLimit(-1)
			k.conn.Store(conn)
			k.talk(ctx, conn, r)
			_ = conn.CloseNow()
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (k *talker) talk(ctx context.Context, conn *websocket.Conn, r lab.Random) {
	err := wsjson.Write(ctx, conn, object{"type": "open", "conversation": k.id, "after": 1 << 30})
	for key := ""; err == nil; {
		var f frame
		switch err = wsjson.Read(ctx, conn, &f); {
		case f.is("opened") && f.State == "idle", f.is("idle"):
			key = fmt.Sprint("key-", len(k.acknowledged))
			time.Sleep(10 * time.Millisecond)
			err = wsjson.Write(ctx, conn, object{"type": "send", "key": key, "text": key + " " + r.Prose(80)})
		case key != "" && f.Key == key && (f.is("entry") || f.is("stored")):
			k.acknowledged, key = append(k.acknowledged, key), ""
		}
	}
}

// step takes one step of an outside agent, and reports whether it was answered.
func (o *outsider) step(ctx context.Context, url string, r lab.Random) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url+completions, strings.NewReader(encoded(object{"messages": o.messages, "tools": lab.Tools})))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return false
	}
	reply := gjson.GetBytes(body, "choices.0.message")
	next := object{"role": "user", "content": fmt.Sprint(len(o.messages), " ", r.Prose(80))}
	if reply.Get("tool_calls.0").Exists() {
		next["role"], next["tool_call_id"] = "tool", "call"
	}
	o.messages, o.header = append(o.messages, reply.Value(), next), response.Header
	return true
}

// checkLog wants each key once, and every compaction whole.
func checkLog(t *testing.T, log []chat.Entry, keys []string) (compactions int) {
	stored := map[string]int{}
	for i, e := range log {
		lab.OK(t, e.Check(i+1))
		if e.Kind == chat.KindMessage {
			stored[e.Key]++
		}
		if c := e.Compaction; c != nil {
			compactions++
			lab.True(t, c.Summary != "" && c.After > 0 && c.Before > 0 && log[c.Cut-1].Kind == chat.KindMessage, "a half-made compaction: %+v", c)
		}
	}
	for _, key := range keys {
		lab.Equal(t, key, stored[key], 1)
	}
	return compactions
}

// fickle is a model that can be made to break off or fall silent.
func fickle(seed int, trouble chan lab.Reply) func(lab.Request) lab.Reply {
	r := lab.Seed(seed)
	return func(request lab.Request) lab.Reply {
		select {
		case reply := <-trouble:
			return reply
		default:
		}
		if !request.IsSummary() && request.Body["tools"] != nil && r.IntN(2) == 0 {
			return calling("read_file", `{"path":"%d.txt"}`, r.IntN(3))
		}
		return lab.Reply{Text: r.Prose(60)}
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	seed, trouble := fromEnvironment("PRECIS_SEED", 1), make(chan lab.Reply, 2)
	s := scriptedOn(t, lab.StartTiny(t, "smollm2", 3072), "--workspace", files(t, 3, 200), "--engine-timeout", "2s")
	s.Answer(fickle(seed, trouble))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var running sync.WaitGroup
	talkers, o := []*talker{{urls: []string{s.url}, id: s.open("").id}, {urls: []string{s.url}, id: s.open("").id}}, s.outsider("Be brief.", "Go.")
	for i, k := range talkers {
		running.Go(func() { k.run(ctx, lab.Seed(seed+i)) })
	}
	running.Go(func() {
		for r := lab.Seed(seed); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			o.step(ctx, s.url, r)
		}
	})

	r, counts := lab.Seed(seed), map[string]int{}
	limitFiles := func(size uint64) {
		lab.OK(t, unix.Prlimit(s.command.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	spoil := func(reply lab.Reply) {
		select {
		case trouble <- reply:
		default:
		}
	}
	faults := map[string]func(){
		"server": func() { s.kill().start() },
		"engine": func() {
			s.engine.Restart(lab.Must(lab.Tiny(lab.Pick(r, "smollm2", "llama2", "llama2", "llama3.2")))(t), lab.Pick(r, 2048, 3072, 4096))
		},
		"cut":   func() { spoil(lab.Reply{Text: "Half", Break: true}) },
		"stall": func() { spoil(lab.Reply{Text: "Slow", Wait: lab.Never}) },
		"socket": func() {
			if conn := lab.Pick(r, talkers...).conn.Load(); conn != nil {
				_ = conn.CloseNow()
			}
		},
		"disk": func() {
			limitFiles(uint64(r.IntN(1 << 20)))
			time.Sleep(time.Duration(r.IntN(400)) * time.Millisecond)
			limitFiles(unix.RLIM_INFINITY)
		},
	}
	for range fromEnvironment("PRECIS_FAULTS", 30) {
		time.Sleep(time.Duration(r.IntN(600)) * time.Millisecond)
		name := lab.Pick(r, "server", "engine", "cut", "stall", "socket", "disk")
		counts[name]++
		faults[name]()
	}
	lab.Eventually(t, "a conversation has been compacted", func() bool {
		return slices.ContainsFunc(s.entries(talkers[0].id), func(e chat.Entry) bool { return e.Compaction != nil })
	})
	stop()
	running.Wait()

	s.kill().start().talk(20)
	messages, compactions := 0, 0
	for _, k := range talkers {
		c := s.open(k.id).post("Still there?")
		for turn := c.until("idle"); turn.only("user").last().Text != "Still there?"; turn = c.until("idle") {
			lab.Equal(t, "errors", turn.only("error").texts(), "")
		}
		lab.True(t, !chat.Unfinished(s.entries(k.id)), "a conversation cannot go on")
		messages, compactions = messages+len(k.acknowledged), compactions+checkLog(t, s.entries(k.id), k.acknowledged)
	}
	o.ask()
	log, sent := s.entries(o.id()), 0
	for _, e := range chat.Path(log, len(log)) {
		if e.Kind == chat.KindMessage {
			sent++
			lab.Equal(t, "a proxied message", e.Message.Text, gjson.Get(encoded(o.messages[sent]), "content").Str)
		}
	}
	lab.Equal(t, "proxied messages", sent, len(o.messages)-1)
	compactions += checkLog(t, log, nil)
	lab.True(t, messages > 0, "no message was acknowledged")
	t.Logf("%v: %d acknowledged messages, %d proxied, %d compactions", counts, messages, sent, compactions)
}

func TestLoad(t *testing.T) {
	const roundsOpen = 4                                           // an open conversation's log is in memory, so only new ones tell a leak from growth
	s := scriptedOn(t, lab.StartTiny(t, "smollm2", 2048)).talk(40) // four slots that share one buffer
	s.open("").say("Warm up.")
	goroutines := s.metric("go_goroutines")
	var memory []float64
	for left := fromEnvironment("PRECIS_ROUNDS", 1); left > 0; left -= roundsOpen {
		memory = append(memory, s.crowd(min(left, roundsOpen), left)...)
		lab.Eventually(t, "every goroutine has ended", func() bool { return s.metric("go_goroutines") <= goroutines })
	}
	t.Logf("MB after each round: %v", memory)
	lab.Equal(t, "refused", len(s.Requests(func(r lab.Request) bool { return r.Refused })), 0)
	lab.True(t, slices.Max(memory) < 300 || raceDetector, "MB: %v", memory)
	if half := len(memory) / 2; half > roundsOpen {
		lab.True(t, slices.Max(memory[half:]) < 1.1*slices.Max(memory[:half]), "memory grows: %v", memory)
	}
}

// crowd opens 200 conversations with five sockets each and has all take their turns at once.
// It returns the server's megabytes after each round.
func (s *server) crowd(rounds, seed int) (memory []float64) {
	const conversations, sockets = 200, 5
	var all [conversations][sockets]*client
	for i := range all {
		all[i][0] = s.open("")
		for j := 1; j < sockets; j++ {
			all[i][j] = s.open(all[i][0].id)
		}
	}
	var queued atomic.Int32
	for round := range rounds {
		var running sync.WaitGroup
		for i := range all {
			r := lab.Seed((seed+round)*conversations + i)
			all[i][0].post(r.Prose(lab.Pick(r, 20, 20, 20, 20, 100, 700)))
			for _, c := range all[i][:sockets-1] { // the last one reads nothing
				running.Go(func() {
					turn := c.until("idle")
					lab.True(s.t, len(turn.only("assistant")) == 1 && len(turn.only("error")) == 0, "errors: %s", turn.only("error").texts())
					if slices.ContainsFunc(turn, func(f frame) bool { return f.Place > 1 }) {
						queued.Add(1)
					}
				})
			}
		}
		running.Wait()
		memory = append(memory, math.Round(s.megabytes()))
	}
	lab.True(s.t, queued.Load() > 0, "nobody saw their place")
	for range rounds {
		all[0][sockets-1].until("assistant")
	}
	for i := range all {
		for _, c := range all[i] {
			_ = c.conn.CloseNow()
		}
	}
	return memory
}

var raceDetector = func() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

func TestASlowReaderStallsNobodyAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Reasoning: "a", Text: strings.Repeat(strings.Repeat("a", 200)+" ", 60000)}, lab.Reply{Text: "Short."})
	quick := s.open("")
	slow := s.open(quick.id)
	quick.say("Flood.")
	quick.say("Then this.")
	var seqs []int
	for len(seqs) == 0 || seqs[len(seqs)-1] < len(s.entries(quick.id)) {
		seqs = append(seqs, slow.until("entry").last().Seq)
		lab.Equal(t, "the next entry", seqs[len(seqs)-1], len(seqs))
	}
}
