package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/launch"
	"precis/internal/prompt"
	"precis/internal/token"
	"precis/internal/vocab"
)

// usualEngine is where llama-server listens unless it is told otherwise.
const usualEngine = "http://127.0.0.1:8080"

// engineOptions say which engines to use.
type engineOptions struct {
	urls                  []string
	key, model, tokenizer string
	window                int
	stall                 time.Duration
	separateSlots         bool
	prices                chat.Prices

	summaries, embeddings struct{ url, model string }
	clients               []*engine.Client
}

func (f *flags) engine() *engineOptions {
	o := new(engineOptions)
	f.Func("engine", "`URL` llama-server or another engine; it may repeat; without it, one on port 8080 is used, or one is started", func(value string) error {
		o.urls = append(o.urls, strings.Split(value, ",")...)
		return nil
	})
	f.StringVar(&o.key, "engine-key", "", "`KEY` the engine's API key")
	f.DurationVar(&o.stall, "engine-timeout", 5*time.Minute, "`TIME` how long the engine may send nothing")
	f.BoolVar(&o.separateSlots, "separate-slots", false, "the engine's slots share no buffer, as with its --parallel")
	f.StringVar(&o.model, "model", "", "`NAME` a name on Hugging Face, or the path of a GGUF, to start an engine with; with --engine, one of its models")
	f.IntVar(&o.window, "window", 0, fmt.Sprintf("`TOKENS` the window of an engine that is started (default %d), or of one that does not tell", launch.DefaultWindow))
	f.StringVar(&o.tokenizer, "tokenizer", "", "`FILE` a GGUF or tokenizer.json, where the engine's model cannot be read from here")
	f.Func("prices", "`F,C,O` the prices of a million fresh, cached and output tokens, to keep the bill low", func(value string) error {
		p := &o.prices
		if _, err := fmt.Sscan(strings.NewReplacer(",", " ", "$", "").Replace(value), &p.Fresh, &p.Cached, &p.Output); err != nil || !(p.Fresh > 0 && p.Fresh >= p.Cached && p.Cached >= 0 && p.Output >= 0) {
			return errors.New("give three numbers, the fresh price above 0 and not under the cached one, such as 3,0.3,15")
		}
		return nil
	})
	return o
}

// helpers adds the flags of the engines that help the main one.
func (f *flags) helpers(o *engineOptions) {
	f.StringVar(&o.summaries.url, "summary-engine", "", "`URL` an engine that writes the summaries")
	f.StringVar(&o.summaries.model, "summary-model", "", "`NAME` the model that writes the summaries")
	f.StringVar(&o.embeddings.url, "embeddings", "", "`URL` a server with /v1/embeddings, for recall by meaning")
	f.StringVar(&o.embeddings.model, "embeddings-model", "", "`NAME` the model to ask it for")
}

// client returns a client for an address as it was typed. Only the main engines get the key.
func (o *engineOptions) client(typed, model, flag string) (*engine.Client, error) {
	address, err := serverURL(typed, flag)
	c := &engine.Client{URL: strings.TrimSuffix(address, "/v1"), Name: model, Stall: o.stall, SeparateSlots: o.separateSlots, Window: o.window, Prices: o.prices}
	if c.Estimate = token.Remember(token.Usual().Count); flag == "--engine" {
		c.Key = o.key
	}
	return c, err
}

// find makes clients for the engines that were named, or else for one that answers on the usual port.
// It reports whether there is any.
func (o *engineOptions) find(ctx context.Context) (bool, error) {
	for _, typed := range o.urls {
		c, err := o.client(typed, o.model, "--engine")
		if err != nil {
			return false, err
		}
		o.clients = append(o.clients, c)
	}
	if o.urls != nil || o.model != "" {
		return o.urls != nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	usual, _ := o.client(usualEngine, "", "--engine") // the address is valid
	_, err := usual.Pulse(ctx)
	if err == nil || errors.As(err, new(*engine.Refusal)) && !engine.Rejected(err) { // it may be loading, or want a key
		o.clients = append(o.clients, usual)
	}
	return o.clients != nil, nil
}

// own makes a client for an engine that is ours to run.
func (o *engineOptions) own(data string, std streams) (*launch.Engine, error) {
	own := &launch.Engine{Dir: data, Model: o.model, Window: o.window, Terminal: std.err}
	address, key, err := own.Address()
	if err != nil {
		return nil, err
	}
	c, err := o.client(address, "", "--engine")
	c.Key, o.clients = key, []*engine.Client{c}
	c.Locate = func() (engine.Address, error) {
		if status := own.Status(); status != "" {
			return engine.Address{}, errors.New(status)
		}
		return engine.Address{URL: c.URL, Key: key}, nil
	}
	return own, err
}

// room returns a room before the engines, which must have been found or owned.
func (o *engineOptions) room(logger *slog.Logger) (room *prompt.Builder, err error) {
	room = &prompt.Builder{Engines: &engine.Pool{Clients: o.clients}, Counters: &vocab.Counters{File: o.tokenizer, Logger: logger}, Logger: logger}
	if o.tokenizer != "" {
		count := sync.OnceValue(func() func(string) int { // only an engine that cannot count ever needs it
			count, _ := o.counter() // Counters names a bad file
			return count
		})
		for _, c := range o.clients {
			c.Estimate = func(text string) int { return count()(text) }
		}
	}
	if room.Summaries, err = o.helper(o.summaries.url, o.summaries.model, "--summary-engine"); err == nil {
		room.Embeddings, err = o.helper(o.embeddings.url, o.embeddings.model, "--embeddings")
	}
	return room, err
}

// helper returns a client if any of its flags was given, and else nil. With only a model's name, it is the main engine's.
func (o *engineOptions) helper(address, model, flag string) (*engine.Client, error) {
	if address == "" && model == "" {
		return nil, nil
	}
	c, err := o.client(cmp.Or(address, o.clients[0].URL), model, flag)
	if c.URL == o.clients[0].URL {
		c.Key = o.clients[0].Key
	}
	return c, err
}

// counter counts with --tokenizer. Without one, or with an error, it estimates.
func (o *engineOptions) counter() (func(string) int, error) {
	estimate := token.Remember(token.Usual().Count)
	if o.tokenizer == "" {
		return estimate, nil
	}
	packed, err := vocab.PackFile(o.tokenizer)
	if err != nil {
		return estimate, fmt.Errorf("--tokenizer cannot be used: %w", err)
	}
	vocabulary, err := token.Load(packed)
	if err != nil {
		return estimate, err
	}
	return token.Remember(vocabulary.Count), nil
}

// serverURL takes an address as people type it: with or without a scheme or a last slash.
func serverURL(typed, flag string) (string, error) {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", fmt.Errorf("%s is not a web address; give one such as %s", flag, usualEngine)
	}
	return strings.TrimRight(address.String(), "/"), nil
}
