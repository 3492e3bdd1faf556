package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"precis/internal/compact"
	"precis/internal/launch"
	"precis/internal/llama"
	"precis/internal/vocab"
)

// usualEngine is where llama-server listens unless it is told otherwise.
const usualEngine = "http://127.0.0.1:8080"

// engineOptions say which engine to use.
type engineOptions struct {
	client    llama.Client
	model     string
	window    int
	tokenizer string

	summaries, embeddings llama.Client
}

func (f *flags) engine() *engineOptions {
	o := new(engineOptions)
	f.StringVar(&o.client.URL, "engine", "", "`URL` of llama-server; without it, one on port 8080 is used, or one is started")
	f.StringVar(&o.client.Key, "engine-key", "", "the engine's API `KEY`")
	f.DurationVar(&o.client.Stall, "engine-timeout", 5*time.Minute, "`TIME` for which the engine may send nothing")
	f.BoolVar(&o.client.SeparateSlots, "separate-slots", false, "the engine's slots share no buffer, as with its --parallel")
	f.StringVar(&o.model, "model", "", "`NAME` on Hugging Face, or path of a GGUF, to start an engine with; with --engine, a router's model")
	f.IntVar(&o.window, "window", launch.DefaultWindow, "`TOKENS` in the window of an engine that is started")
	f.StringVar(&o.tokenizer, "tokenizer", "", "GGUF or tokenizer.json `FILE`, where the engine's model cannot be read from here")
	return o
}

// helpers adds the flags of the engines that help the main one.
func (f *flags) helpers(o *engineOptions) {
	f.StringVar(&o.summaries.URL, "summary-engine", "", "`URL` of a llama-server that writes the summaries")
	f.StringVar(&o.summaries.Name, "summary-model", "", "`NAME` of a router's model that writes the summaries")
	f.StringVar(&o.embeddings.URL, "embeddings", "", "`URL` of a server with /v1/embeddings, for recall by meaning")
	f.StringVar(&o.embeddings.Name, "embeddings-model", "", "`NAME` of the model to ask it for")
}

// room returns a room before the engines. The main one must have been found or owned.
func (o *engineOptions) room(logger *slog.Logger) (room *compact.Room, err error) {
	room = &compact.Room{Engine: &o.client, Counters: &vocab.Counters{Engine: &o.client, File: o.tokenizer, Logger: logger}, Logger: logger}
	if room.Summaries, err = o.helper(&o.summaries, "--summary-engine"); err == nil {
		room.Embeddings, err = o.helper(&o.embeddings, "--embeddings")
	}
	return room, err
}

// helper returns client if any of its flags was given, and else nil. With only a model's name, it is the main engine's.
func (o *engineOptions) helper(client *llama.Client, flag string) (*llama.Client, error) {
	if client.URL == "" && client.Name == "" {
		return nil, nil
	}
	address, err := serverURL(cmp.Or(client.URL, o.client.URL), flag)
	if client.URL, client.Stall = strings.TrimSuffix(address, "/v1"), o.client.Stall; client.URL == o.client.URL {
		client.Key = o.client.Key
	}
	return client, err
}

// find points the client at the engine that was named, or else at one that answers on the usual port.
// It reports whether there is one.
func (o *engineOptions) find(ctx context.Context) (bool, error) {
	if o.client.URL != "" {
		address, err := serverURL(o.client.URL, "--engine")
		o.client.URL, o.client.Name = strings.TrimSuffix(address, "/v1"), o.model
		return true, err
	}
	if o.model != "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	o.client.URL = usualEngine
	_, err := o.client.Pulse(ctx)
	return err == nil || errors.As(err, new(*llama.Refusal)) && !llama.Rejected(err), nil // it may be loading, or want a key
}

// own points the client at an engine that is ours to run.
func (o *engineOptions) own(data string, std streams) (*launch.Engine, error) {
	engine := &launch.Engine{Dir: data, Model: o.model, Window: o.window, Terminal: std.err}
	var err error
	o.client.URL, o.client.Key, err = engine.Address()
	o.client.Trouble = engine.Status
	return engine, err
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
