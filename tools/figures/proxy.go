package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// proxy is a running Précis.
type proxy struct {
	url, log string
	warned   int // warnings of its log that have been passed on
}

// startProxy runs Précis before an engine, with its conversations in the folder data.
func (s *setup) startProxy(ctx context.Context, scope *cleanups, engine, data string, flags ...string) (*proxy, error) {
	url, _, err := freeAddress()
	if err != nil {
		return nil, err
	}
	flags = append(flags, "--engine", engine, "--listen", strings.TrimPrefix(url, "http://"), "--data", data)
	command, err := s.precisCommand(ctx, flags...)
	if err != nil {
		return nil, err
	}
	if err := s.shareEngine(command); err != nil {
		return nil, err
	}
	p := &proxy{url: url, log: filepath.Join(s.out, "precis.log")}
	return p, serve(ctx, scope, command, p.log, url+"/healthz")
}

var nothingPending = regexp.MustCompile(`(?m)^precis_embeddings_pending 0$`)

// settle waits until every passage has its vector, as it would in a conversation that grew over months.
func (p *proxy) settle(ctx context.Context) error {
	for {
		time.Sleep(pollPeriod)
		metrics, err := exchange(ctx, http.MethodGet, p.url+"/metrics", nil, nil)
		if err != nil || nothingPending.Match(metrics) {
			return err
		}
	}
}

var warning = regexp.MustCompile(`level=(?:WARN|ERROR) msg=("[^"]*"|\S+)`)

// warnings returns those that Précis has logged since the last call, such as that its embedder is down.
func (p *proxy) warnings() (fresh []string) {
	log, _ := os.ReadFile(p.log) // a log that is gone has none
	all := warning.FindAllSubmatch(log, -1)
	for _, found := range all[min(p.warned, len(all)):] {
		fresh = append(fresh, string(found[1]))
	}
	p.warned = len(all)
	return fresh
}

// warn names what Précis warned of, since the figure may be the worse for it.
func (r *report) warn(warnings []string) {
	times := map[string]int{}
	for _, text := range warnings {
		times[text]++
	}
	for _, text := range warnings {
		if n := times[text]; n > 0 {
			r.printf("**Précis gave %s:** %s.\n", chat.Plural(n, "warning"), text)
			delete(times, text)
		}
	}
}

type object = map[string]any

// chatRequest returns the body of a request to OpenAI's Chat Completions.
func chatRequest(messages []chat.Message, maxTokens int) object {
	return object{"messages": openai.NewMessages(messages), "max_tokens": maxTokens}
}

func complete(ctx context.Context, url string, request object) (gjson.Result, error) {
	return send(ctx, http.MethodPost, url+"/v1/chat/completions", nil, request)
}

// send is exchange for an answer in JSON.
func send(ctx context.Context, method, url string, header http.Header, body object) (gjson.Result, error) {
	answer, err := exchange(ctx, method, url, header, body)
	return gjson.ParseBytes(answer), err
}

// exchange returns the answer to a request. Any status but 200 is an error.
func exchange(ctx context.Context, method, url string, header http.Header, body object) ([]byte, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &encoded)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		const shownBytes = 300
		err = fmt.Errorf("%s answered %s: %s", url, response.Status, chat.Line(string(answer), shownBytes))
	}
	return answer, err
}
