package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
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

// talker chats until it is told to stop. It sends each message again, under its key, until that is acknowledged.
type talker struct {
	urls         []string // of the servers, tried in turn
	id           string
	acknowledged []string
	conn         atomic.Pointer[websocket.Conn]
	replies      atomic.Int32 // whole ones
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
	key := "" // of the message that is not acknowledged yet
	for err == nil {
		var f frame
		err = wsjson.Read(ctx, conn, &f)
		isReceipt := f.is("entry") || f.is("stored")
		switch {
		case f.isAtRest():
			key = fmt.Sprint("key-", len(k.acknowledged))
			time.Sleep(10 * time.Millisecond) // sets the pace, since a failed turn ends at once
			err = wsjson.Write(ctx, conn, object{"type": "send", "key": key, "text": key + " " + r.Prose(80)})
		case isReceipt && key != "" && f.Key == key:
			k.acknowledged = append(k.acknowledged, key)
			key = ""
		case f.isWholeReply():
			k.replies.Add(1)
		}
	}
}

// gathered returns the message in a whole answer or a scripted stream, or nothing if that broke off.
func gathered(body string) gjson.Result {
	if !strings.HasSuffix(body, "data: [DONE]\n\n") {
		return gjson.Get(body, "choices.0.message")
	}
	text := ""
	message := object{"role": "assistant"}
	for event := range strings.SplitSeq(body, "data: ") {
		delta := gjson.Get(event, "choices.0.delta")
		text += delta.Get("content").Str
		if delta.Get("tool_calls").Exists() {
			message["tool_calls"] = delta.Get("tool_calls").Value()
		}
	}
	message["content"] = text
	return gjson.Parse(encoded(message))
}

// step takes one step of an outside agent, streamed or not, and reports whether it was answered.
func (o *outsider) step(ctx context.Context, url string, r lab.Random) bool {
	asked := encoded(object{"messages": o.messages, "tools": lab.Tools, "stream": r.IntN(2) == 0})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url+completions, strings.NewReader(asked))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	reply := gathered(string(body))
	if err != nil || !reply.Exists() {
		return false
	}
	next := object{"role": "user", "content": fmt.Sprint(len(o.messages), " ", r.Prose(80))}
	if reply.Get("tool_calls.0").Exists() {
		next["role"] = "tool"
		next["tool_call_id"] = "call"
	}
	o.messages = append(o.messages, reply.Value(), next)
	o.header = response.Header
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
			lab.Differs(t, "a compaction's summary", c.Summary, "")
			lab.Above(t, "its tokens before", c.Before, 0)
			lab.Above(t, "its tokens after", c.After, 0)
			lab.Equal(t, "the entry at its cut", log[c.Cut-1].Kind, chat.KindMessage)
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

// faults returns what can go wrong, by name.
func (s *server) faults(r lab.Random, trouble chan lab.Reply, talkers []*talker) map[string]func() {
	limitFiles := func(size uint64) {
		limit := &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}
		lab.OK(s.t, unix.Prlimit(s.command.Process.Pid, unix.RLIMIT_FSIZE, limit, nil))
	}
	spoil := func(reply lab.Reply) {
		select {
		case trouble <- reply:
		default:
		}
	}
	return map[string]func(){
		"server": func() { s.kill().start() },
		"engine": func() {
			family := lab.Pick(r, "smollm2", "llama2", "llama2", "llama3.2")
			s.engine.Restart(lab.Model(s.t, family), lab.Pick(r, 2048, 3072, 4096))
		},
		"freeze": func() {
			defer s.engine.Freeze()()
			time.Sleep(time.Duration(r.IntN(3000)) * time.Millisecond)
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
}

// goOn wants each conversation's count of replies to rise, with no help from a restart.
func goOn(t *testing.T, when string, replies ...*atomic.Int32) {
	t.Helper()
	var before []int32
	for _, count := range replies {
		before = append(before, count.Load())
	}
	for i, count := range replies {
		lab.Eventually(t, fmt.Sprint("conversation ", i, " goes on ", when), func() bool { return count.Load() > before[i] })
	}
}

// checkProxied wants the active branch to be the messages that the client holds, and returns their number.
func checkProxied(t *testing.T, log []chat.Entry, held []any) (stored int) {
	held = held[1:] // the system prompt is no entry
	for _, e := range chat.Path(log, len(log)) {
		if e.Kind == chat.KindMessage {
			lab.Equal(t, "a proxied message", e.Message.Text, gjson.Get(encoded(held[stored]), "content").Str)
			stored++
		}
	}
	lab.Equal(t, "proxied messages", stored, len(held))
	return stored
}

// TestFaults runs by the real clock: its pauses are the faults' lengths and moments, which it draws at random.
func TestFaults(t *testing.T) {
	t.Parallel()
	seed := fromEnvironment("PRECIS_SEED", 1)
	trouble := make(chan lab.Reply, 2)
	s := scriptedOn(t, lab.StartTiny(t, "smollm2", 3072), "--workspace", files(t, 3, 200), "--engine-timeout", "2s")
	s.Answer(fickle(seed, trouble))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var running sync.WaitGroup
	talkers := []*talker{{urls: []string{s.url}, id: s.open("").id}, {urls: []string{s.url}, id: s.open("").id}}
	o := s.outsider("Be brief.", "Go.")
	for i, k := range talkers {
		running.Go(func() { k.run(ctx, lab.Seed(seed+i)) })
	}
	var steps atomic.Int32
	running.Go(func() {
		for r := lab.Seed(seed); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if o.step(ctx, s.url, r) {
				steps.Add(1)
			}
		}
	})

	r := lab.Seed(seed)
	counts := map[string]int{}
	faults := s.faults(r, trouble, talkers)
	for i := range fromEnvironment("PRECIS_FAULTS", 30) {
		time.Sleep(time.Duration(r.IntN(600)) * time.Millisecond)
		name := lab.Pick(r, slices.Sorted(maps.Keys(faults))...)
		counts[name]++
		faults[name]()
		if i%5 == 4 { // or the next kill would hide a hang
			lab.Eventually(t, "every spoilt reply has been given", func() bool { return len(trouble) == 0 })
			goOn(t, fmt.Sprint("after fault ", i+1), &talkers[0].replies, &talkers[1].replies, &steps)
		}
	}
	lab.Eventually(t, "a conversation has been compacted", func() bool {
		return slices.ContainsFunc(s.entries(talkers[0].id), func(e chat.Entry) bool { return e.Compaction != nil })
	})
	stop()
	running.Wait()

	s.kill().start().talk(20)
	messages := 0
	compactions := 0
	for _, k := range talkers {
		c := s.open(k.id).post("Still there?")
		for turn := c.until("idle"); turn.only("user").last().Text != "Still there?"; turn = c.until("idle") {
			lab.Equal(t, "errors", turn.only("error").texts(), "")
		}
		lab.True(t, !chat.Unfinished(s.entries(k.id)), "a conversation cannot go on")
		messages += len(k.acknowledged)
		compactions += checkLog(t, s.entries(k.id), k.acknowledged)
	}
	o.ask()
	log := s.entries(o.id())
	sent := checkProxied(t, log, o.messages)
	compactions += checkLog(t, log, nil)
	lab.True(t, messages > 0, "no message was acknowledged")
	t.Logf("%v: %d acknowledged messages, %d proxied, %d compactions", counts, messages, sent, compactions)
}
