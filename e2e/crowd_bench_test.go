package e2e

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"precis/internal/lab"
)

// onStandIn starts Précis with the Qwen3 vocabulary and no real engine, which would take the cores that are measured.
func onStandIn(b *testing.B, args ...string) *server {
	script := lab.NewStandIn(b, 16384)
	s := newServer(b, append(args, "--engine", script.URL, "--tokenizer", lab.Must(lab.Tiny("qwen3"))(b))...)
	s.Script = script
	return s.start()
}

// BenchmarkOrdersDuringImport approves a call and stops a reply, over and over, while one conversation of 100 MB is
// imported. Approve is timed until the question is withdrawn, and Stop until the stopped reply is on disk.
func BenchmarkOrdersDuringImport(b *testing.B) {
	export := longExport(100e6)
	b.Run("upload", func(b *testing.B) {
		s := onStandIn(b, "--workspace", b.TempDir())
		s.timeOrders(b, func() error { return upload(s.url, export) })
	})
	b.Run("command", func(b *testing.B) {
		path := filepath.Join(b.TempDir(), "export.json")
		lab.OK(b, os.WriteFile(path, export, 0o600))
		s := onStandIn(b, "--workspace", b.TempDir())
		s.timeOrders(b, program("import", "--data", s.data, path).Run)
	})
}

func longExport(size int) []byte {
	r := lab.Seed(1)
	var messages []object
	for size > 0 {
		text := r.Prose(400)
		messages = append(messages, object{"role": []string{"user", "assistant"}[len(messages)%2], "content": text})
		size -= len(text)
	}
	return []byte(encoded(object{"messages": messages}))
}

func upload(url string, export []byte) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "export.json") // a Buffer takes everything
	_, _ = file.Write(export)
	_ = form.Close()
	response, err := http.Post(url+"/import", form.FormDataContentType(), &body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the import was answered with %s", response.Status)
	}
	return response.Body.Close()
}

// timeOrders reports how long Approve and Stop take for as long as work runs.
func (s *server) timeOrders(b *testing.B, work func() error) {
	const pause = 50 * time.Millisecond // keeps a socket under its limit of frames
	s.Answer(func(r lab.Request) lab.Reply {
		if r.Last() == "Write." {
			return calling("write_file", `{"path": "a", "content": "a"}`)
		}
		return lab.Reply{Text: "Slow", Wait: lab.Never}
	})
	s.open("") // which waits for the vocabulary
	done := make(chan error, 1)
	started := time.Now()
	go func() { done <- work() }()
	var approvals, stops []time.Duration
	for len(done) == 0 {
		c := s.open("")
		question := c.post("Write.").until("approval").last()
		approvals = append(approvals, c.time(object{"type": "approve", "id": question.ID, "allow": true}, "approval"))
		c.until("delta")
		stops = append(stops, c.time(object{"type": "stop"}, "assistant"))
		lab.OK(b, c.conn.CloseNow())
		time.Sleep(pause)
	}
	lab.OK(b, <-done)
	b.ReportMetric(time.Since(started).Seconds(), "import-s")
	b.ReportMetric(float64(len(stops)), "rounds")
	for name, times := range map[string][]time.Duration{"approve": approvals, "stop": stops} {
		slices.Sort(times)
		b.ReportMetric(milliseconds(times[len(times)/2]), name+"-p50-ms")
		b.ReportMetric(milliseconds(times[len(times)*99/100]), name+"-p99-ms")
		b.ReportMetric(milliseconds(times[len(times)-1]), name+"-max-ms")
	}
	b.ReportMetric(0, "ns/op")
}

// time returns how long it is from sending a frame to the answer.
func (c *client) time(f object, answer string) time.Duration {
	started := time.Now()
	c.send(f).until(answer)
	return time.Since(started)
}

// BenchmarkManyAgents has the same 64 agents, each with a history of 100,000 tokens, take the same steps through two
// servers: through one all in turn, and through the other eight at a time. The two take their steps alternately, so
// that whatever else slows the machine slows both. The time is each server's own processor time.
func BenchmarkManyAgents(b *testing.B) {
	const (
		many, few = 64, 8
		rounds    = 10  // steps of each agent
		words     = 100 // in each tool result
	)
	crowded := onStandIn(b).working(20)
	quiet := onStandIn(b).working(20)
	all := crowded.agents(0, many)
	var inCrowd, inQuiet time.Duration
	turn := 0
	for first := 0; first < many; first += few {
		group := quiet.agents(first, few)
		inCrowd -= crowded.processorTime()
		inQuiet -= quiet.processorTime()
		for range rounds * few {
			all[turn%many].work(1, words)
			group[turn%few].work(1, words)
			turn++
		}
		inCrowd += crowded.processorTime()
		inQuiet += quiet.processorTime()
	}
	b.ReportMetric(milliseconds(inQuiet)/float64(turn), "8-agents-ms/step")
	b.ReportMetric(milliseconds(inCrowd)/float64(turn), "64-agents-ms/step")
	b.ReportMetric(float64(inCrowd)/float64(inQuiet), "ratio")
	b.ReportMetric(crowded.megabytes(), "64-agents-MB")
	b.ReportMetric(0, "ns/op")
}

// agents returns so many, each with a history of its own, which the server has stored and summarised.
func (s *server) agents(first, count int) []*outsider {
	const turns = 200 // of about 500 tokens
	var agents []*outsider
	for number := first; number < first+count; number++ {
		o := s.outsider(fmt.Sprintf("You are agent %d.", number), "Go.")
		r := lab.Seed(number)
		for range turns {
			o.messages = append(o.messages,
				object{"role": "assistant", "content": r.Prose(290)},
				object{"role": "user", "content": r.Prose(70)})
		}
		o.work(2, 5)
		agents = append(agents, o)
	}
	return agents
}
