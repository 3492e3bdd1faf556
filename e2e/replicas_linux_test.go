package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestReplicasSeeAndSteerEachOthersTurns(t *testing.T) {
	t.Parallel()
	shared := []string{"--database", lab.StartPostgres(t).URL, "--workspace", t.TempDir()}
	a := scripted(t, 8192, shared...).replies(
		calling("write_file", `{"path":"a","content":"%s"}`, strings.Repeat("é", 5000)),
		lab.Reply{Text: "a a a", Wait: lab.Never},
		lab.Reply{Text: "Slow", Wait: lab.Never},
		lab.Reply{Text: "Taken over."},
	)
	b := newServer(t, append(shared, "--engine", a.URL)...).start()
	here := a.open("")
	there := b.open(here.id)
	here.post("One.")
	there.send(object{"type": "approve", "id": there.until("approval").last().ID, "allow": true})
	for range 3 {
		lab.Contains(t, there.until("delta").last().Text, "a")
	}
	there.send(object{"type": "send", "key": "two", "text": "Two."}).until("queued")
	here.send(object{"type": "send", "key": "two", "text": "Two."}).until("stored")
	lab.Equal(t, "the ending", there.send(object{"type": "stop"}).until("assistant").last().Ending, "stopped")
	there.until("delta")

	a.kill()
	lab.Equal(t, "the reply", there.until("idle").only("assistant").texts(), "Taken over.")
	lab.Equal(t, "requests", a.start().open(here.id).opened.only("message").only("user").texts(), "One.|Two.")
	there.send(object{"type": "settings", "settings": object{"keep": 1}, "defaults": true})
	lab.Eventually(t, "the defaults are shared", func() bool { return strings.Contains(a.get("/"), `max="20" value="1"`) })

	o := a.working(60).outsider("Be brief.", "Go.")
	for step := range 30 {
		o.s = []*server{a, b}[step%2]
		o.s.Script = a.Script
		o.work(1, 200)
	}
	lab.Equal(t, "proxied messages", len(a.open(o.id()).opened.only("message")), len(o.messages)-2)
}

// converse sends two messages in turn through whichever server answers, and retries a turn that an engine broke.
func converse(ctx context.Context, urls []string, id string) {
	for attempt, done := 0, 0; done < 2 && ctx.Err() == nil; attempt++ {
		conn, _, err := websocket.Dial(ctx, urls[attempt%len(urls)]+"/api/ws", nil)
		if err != nil {
			continue
		}
		conn.SetReadLimit(-1)
		err = wsjson.Write(ctx, conn, object{"type": "open", "conversation": id})
		for replies := 0; err == nil && done < 2; {
			var f frame
			err = wsjson.Read(ctx, conn, &f)
			switch {
			case f.isWholeReply():
				replies++
				done = max(done, replies)
			case f.isAtRest() && f.Unfinished:
				err = wsjson.Write(ctx, conn, object{"type": "retry"})
			case f.isAtRest():
				err = wsjson.Write(ctx, conn, object{"type": "send", "key": fmt.Sprint(done), "text": fmt.Sprint(id, " ", done)})
			}
		}
		_ = conn.CloseNow()
	}
}

func TestReplicasCarryOnWhileOneAndAnEngineAreKilled(t *testing.T) {
	engine := lab.StartTiny(t, "llama2", 2048)
	database := lab.StartPostgres(t).URL
	first := lab.NewScript(t, engine)
	second := lab.NewScript(t, lab.StartTiny(t, "llama2", 2048))
	var replicas [3]*server
	var urls []string
	for i := range replicas {
		replicas[i] = newServer(t, "--database", database, "--engine", first.URL, "--engine", second.URL).start()
		urls = append(urls, replicas[i].url)
	}
	ids := make([]string, fromEnvironment("PRECIS_CONVERSATIONS", 100))
	for i := range ids {
		c := replicas[i%3].open("")
		ids[i] = c.id
		lab.OK(t, c.conn.CloseNow())
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute+time.Duration(len(ids))*time.Second/2)
	defer cancel()
	var running sync.WaitGroup
	for i, id := range ids {
		running.Go(func() { converse(ctx, append(urls[i%3:3:3], urls[:i%3]...), id) })
	}
	answered := func(n int) {
		for len(first.Requests(nil))+len(second.Requests(nil)) < n {
			lab.OK(t, ctx.Err())
			time.Sleep(10 * time.Millisecond) // as Eventually does, but a soak run may need more than its minute
		}
	}
	answered(len(ids) / 3)
	replicas[0].kill()
	answered(len(ids))
	engine.Kill()
	running.Wait()
	lab.True(t, ctx.Err() == nil, "the conversations did not finish")
	lab.Above(t, "requests to the engine that was killed", len(first.Requests(nil)), 0)

	for _, id := range ids {
		log := replicas[1].entries(id)
		said := ""
		for _, e := range log {
			if e.Kind == chat.KindMessage && e.Message.Ending == "" {
				said += e.Message.Text + "|"
			}
		}
		checkLog(t, log, []string{"0", "1"})
		lab.Equal(t, "the conversation", said, id+" 0|Noted.|"+id+" 1|Noted.|")
	}
}

func TestAFolderIsCopiedIntoPostgreSQL(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	database := lab.StartPostgres(t).URL
	c := s.open("")
	c.say("A château.")
	c.compact(1)
	for _, want := range []string{"Copied 1 conversation.\n", "Copied 0 conversations.\n"} {
		lab.Equal(t, "the report", outputOf(t, "copy", "--data", s.data, "--database", database), want)
	}
	twin := newServer(t, "--engine", s.URL, "--database", database).start()
	lab.Equal(t, "the export", twin.get("/c/"+c.id+"/export"), s.get("/c/"+c.id+"/export"))
	lab.Contains(t, twin.get("/history?q=chat"), "<mark>château")

	stranger := strings.Replace(database, "precis@", "nobody:hush@", 1)
	refusal := failureOf(t, "--listen", "127.0.0.1:0", "--engine", s.URL, "--database", stranger)
	lab.Contains(t, refusal, "check --database")
	lab.Lacks(t, refusal, "hush")
}

func TestADatabaseThatGoesAwayMidTurnIsWaitedFor(t *testing.T) {
	t.Parallel()
	database := lab.StartPostgres(t)
	s := scripted(t, 4096, "--database", database.URL).replies(lab.Reply{Text: "Slow", Wait: lab.Never},
		lab.Reply{Text: "First."}, lab.Reply{Text: "Second."})
	c := s.open("")
	c.send(object{"type": "send", "key": "one", "text": "One."}).until("delta")
	c.send(object{"type": "send", "key": "two", "text": "Two."}).until("queued")
	answers := func(status int) func() bool { return func() bool { return s.status("GET", "/healthz", "") == status } }

	database.Crash()
	lab.Eventually(t, "the loss is noticed", func() bool {
		return strings.Contains(s.log.String(), "the database was lost")
	})
	lab.Eventually(t, "it is reported", answers(http.StatusServiceUnavailable))
	_, body := s.request("POST", "/v1/chat/completions", `{"messages":[{"role":"user","content":"Hello."}]}`)
	lab.Contains(t, gjson.Get(body, "error.message").Str, "waiting for its database")

	database.Start()
	lab.Eventually(t, "the server is back", answers(http.StatusOK))
	lab.Eventually(t, "both are answered unasked", func() bool {
		return strings.Contains(encoded(s.entries(c.id)), "Second.")
	})
	c = s.open(c.id)
	// Its start may have got through.
	whole := slices.DeleteFunc(c.opened.only("message"), func(f frame) bool { return f.Ending == "broken" })
	lab.Equal(t, "the messages", whole.texts(), "One.|First.|Two.|Second.")
	c.send(object{"type": "send", "key": "two", "text": "Two."}).until("stored")
	lab.Equal(t, "the next reply", c.post("Three.").until("assistant").last().Text, "Second.")
}

func TestReplicasRememberAndForgetTogether(t *testing.T) {
	t.Parallel()
	shared := []string{"--database", lab.StartPostgres(t).URL}
	a := scripted(t, 4096, shared...).noting()
	b := newServer(t, append(shared, "--engine", a.URL)...).start()
	b.Script = a.Script
	source := a.sayIn("Home", moveFact)
	a.replies(lab.Reply{Text: lab.Seed(1).Prose(300)})
	asker := b.sayIn("Home", moveQuestion)
	lab.Contains(t, b.view(asker), movePlace)

	a.noting()
	source.say("My locker code is 4417.")
	lab.Contains(t, b.promptFor("Home", "What is my locker code?"), "4417")

	source.do(object{"type": "exclude", "seq": 1})
	asker.until("unquoted")
	lab.Lacks(t, b.view(asker)+encoded(b.entries(asker.id)), movePlace)

	source.do(object{"type": "share_rule", "text": "Answer in Welsh."}).send(object{"type": "delete"}).until("deleted")
	prompt := b.promptFor("Home", "What is my locker code?")
	lab.Contains(t, prompt, "Welsh")
	lab.Lacks(t, prompt, "4417")
	b.dial().do(object{"type": "remove_project", "project": "Home"})
	lab.Lacks(t, a.get("/projects"), "Home")
}
