package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"precis/internal/chat"
	"precis/internal/lab"
	api "precis/internal/live/frame"
	"precis/internal/server/proxy"
	"precis/internal/server/web"
)

// capped starts a server that the system ends if it takes 700 MB, or twenty seconds of a processor.
func capped(t *testing.T) *server {
	s := scriptedOn(t, lab.StartTiny(t, lab.Pruned, 2048))
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: 700 << 20, unix.RLIMIT_CPU: 20} {
		if !raceDetector {
			lab.OK(t, unix.Prlimit(s.command.Process.Pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil))
		}
	}
	return s
}

// list returns a JSON list of n copies of item.
func list(n int, item string) json.RawMessage {
	return json.RawMessage("[" + strings.Repeat(item+",", n-1) + item + "]")
}

func TestFloodsOfFramesAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	s := capped(t)
	flooding := s.open("")
	c := s.open("")
	go func() {
		for range 20 * web.FrameRate {
			flooding.send(object{"type": "stop"})
		}
	}()
	lab.Contains(t, flooding.until("error").last().Text, "frames a second")
	for want, f := range map[string]object{
		"may have 20 attachments": attaching("See.", make([][]byte, 21)...),
		"at most 10,000 values":   {"type": "send", "text": "See.", "attachments": list(8<<20, "{}")},
		"may have 32 tags":        {"type": "tag", "text": strings.Repeat("a,", 12<<20)},
		"may have 4 MB":           {"type": "setup", "setup": object{"system": strings.Repeat("a", chat.MaxSetup+1)}},
	} {
		lab.Contains(t, c.refused(f), want)
	}
	s.replies(lab.Reply{Text: strings.Repeat("> ", 20000) + strings.Repeat("[*a$", 20000)})
	s.open("").say("Write something hard to render.")
	s.echo()
	signs := strings.Repeat(`[{",\`, api.MaxValues) // in a text, they are no values
	for _, paste := range []string{signs, strings.Repeat("word ", 4<<20)} {
		lab.Equal(t, "replies to a huge paste", len(s.open("").say(paste).only("assistant")), 1)
	}
}

func TestFloodsThroughTheProxyAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	s := capped(t)
	const user = `{"role":"user","content":"a"}`
	fields := object{}
	for i := range proxy.MaxFields + 1 {
		fields[fmt.Sprint("field", i)] = 1
	}
	for want, body := range map[string]string{
		"2,000,000 JSON values": fmt.Sprintf(`{"messages":%s}`, list(24<<20, "1")),
		"100,000 messages":      fmt.Sprintf(`{"messages":%s}`, list(proxy.MaxMessages+1, user)),
		"2,000 tools":           fmt.Sprintf(`{"messages":[%s],"tools":%s}`, user, list(proxy.MaxTools+1, `{"name":"f"}`)),
		"1,000 fields":          encoded(fields),
		"may have 4 MB": fmt.Sprintf(`{"system":%q,"messages":[{"role":"system","content":%[1]q},%s]}`,
			strings.Repeat("a", chat.MaxSetup+1), user),
	} {
		for _, route := range []string{completions, "/v1/messages"} {
			response, answer := s.request("POST", route, body)
			lab.Equal(t, want, response.StatusCode, http.StatusBadRequest)
			lab.Contains(t, gjson.Get(answer, "error.message").Str, want)
		}
	}

	var last net.Conn
	for range proxy.MaxRequests {
		conn := lab.Must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(t)
		t.Cleanup(func() { _ = conn.Close() })
		const headers = "Host: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
		lab.Must(io.WriteString(conn, "POST "+completions+" HTTP/1.1\r\n"+headers))(t)
		lab.Must(conn.Read(make([]byte, 1)))(t) // it is under way
		last = conn
	}
	response, answer := s.request("POST", "/v1/messages", `{"messages":[`+user+`]}`)
	lab.Equal(t, "one too many", response.StatusCode, http.StatusTooManyRequests)
	lab.Equal(t, "its type", gjson.Get(answer, "error.type").Str, "rate_limit_error")
	lab.Equal(t, "Retry-After", response.Header.Get("Retry-After"), "5")
	lab.OK(t, last.Close())
	lab.Eventually(t, "there is room again", func() bool {
		return s.status("POST", completions, `{"messages":[`+user+`]}`) == http.StatusOK
	})
}
