package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/engine/install"
	"precis/internal/engine/named"
	"precis/internal/tokenizer/token"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn"
)

// engineOptions are the flags that choose the engines, and the clients made from them.
type engineOptions struct {
	urls, findAt          []string
	key, model, tokenizer string
	window                int
	stall                 time.Duration
	separateSlots         bool
	clientKeys            bool
	prices                chat.Prices

	gpu      install.GPU
	releases string

	slotFolder string
	slotBudget int64 // bytes

	summaries, embeddings helperOptions
	named                 []*named.Settings
	clients               []*engine.Client // the replicas of the main engine, once they are found or started
}

// helperOptions name a secondary engine, for summaries or embeddings.
type helperOptions struct{ url, model string }

func addEngineFlags(f *pflag.FlagSet) *engineOptions {
	o := &engineOptions{findAt: install.UsualAddresses()}
	f.Func("engine", "the `URL` of llama-server or another engine; it may repeat (default one is found or started)",
		func(value string) error {
			o.urls = append(o.urls, strings.Split(value, ",")...)
			return nil
		})
	f.Func("find-at", "the `URLS` at which to look for a running engine, comma-separated, or none "+
		"(default this machine's ports 9931, 8080, 11434 and 1234)", o.setFindAt)
	f.StringVar(&o.key, "engine-key", "", "the engine's API `KEY`")
	f.BoolVar(&o.clientKeys, "client-keys", false, "pass each proxy client's own key or login on to the engine")
	f.DurationVar(&o.stall, "engine-timeout", 5*time.Minute, "the `TIME` for which the engine may send nothing")
	f.BoolVar(&o.separateSlots, "separate-slots", false, "the engine's slots share no buffer, as with its --parallel")
	f.StringVar(&o.model, "model", "",
		"a `NAME` on Hugging Face, or the path of a GGUF, to start an engine with; with --engine, one of its models")
	f.IntVar(&o.window, "window", 0,
		"the window, in `TOKENS`, of an engine that is started or does not report it (default what suits the memory)")
	f.StringVar(&o.tokenizer, "tokenizer", "",
		"a GGUF or tokenizer.json `FILE`, where the engine's model cannot be read from here")
	f.Func("prices", "the prices `F,C,O[,W]` of a million fresh, cached and output tokens, and of writing them to the "+
		"cache, to keep the bill low", func(value string) (err error) {
		o.prices, err = named.ParsePrices(value)
		return err
	})
	f.Lookup("engine").Value = engineFlag{Value: f.Lookup("engine").Value, options: o}
	return o
}

// engineFlag is the value of --engine. Through it, a command gets the engines that the settings file names.
type engineFlag struct {
	pflag.Value
	options *engineOptions
}

// isGiven reports whether the user has said where the main engine is.
func (o *engineOptions) isGiven() bool { return o.urls != nil || o.model == "" && o.named != nil }

func (o *engineOptions) setFindAt(list string) error {
	o.findAt = nil
	if strings.EqualFold(strings.TrimSpace(list), "none") {
		return nil
	}
	for _, input := range splitList(list) {
		address, err := named.ParseURL(input, "--find-at")
		if err != nil {
			return err
		}
		o.findAt = append(o.findAt, address)
	}
	return nil
}

// addHelperFlags adds the flags of the secondary engines.
func (o *engineOptions) addHelperFlags(f *pflag.FlagSet) {
	f.StringVar(&o.summaries.url, "summary-engine", "", "the `URL` of an engine that writes the summaries")
	f.StringVar(&o.summaries.model, "summary-model", "", "the `NAME` of the model that writes the summaries")
	f.StringVar(&o.embeddings.url, "embeddings", "",
		"the `URL` of a server with /v1/embeddings, for recall by meaning, or off (default a model that Précis runs)")
	f.StringVar(&o.embeddings.model, "embeddings-model", "", "the `NAME` of the model to ask it for")
}

// client returns a new client, without an API key.
func (o *engineOptions) client(address, model string) *engine.Client {
	return &engine.Client{
		URL: address, Name: model,
		Stall: o.stall, SeparateSlots: o.separateSlots, Window: o.window, Prices: o.prices,
		Estimate: token.Remember(token.Usual().Count),
	}
}

// addClient adds a replica of the main engine. Only those get --engine-key.
func (o *engineOptions) addClient(address string) {
	client := o.client(address, o.model)
	client.Key = o.key
	client.ClientKeys = o.clientKeys && o.urls != nil // only to an address that the user named
	client.Folder = o.slotFolder
	client.SummaryModel = o.summaries.model
	o.clients = append(o.clients, client)
}

// find adds a client for each --engine, or else for the first named engine, or else for a running one that can be used
// without asking the user. It reports whether there is any.
func (o *engineOptions) find(ctx context.Context) (bool, error) {
	for _, input := range o.urls {
		address, err := named.ParseURL(input, "--engine")
		if err != nil {
			return false, err
		}
		o.addClient(address)
	}
	switch {
	case o.urls != nil || o.model != "":
	case o.named != nil:
		o.clients = o.named[0].Pool(o.client("", "")).Clients
		o.clients[0].SummaryModel = o.summaries.model
	default:
		running := install.Find(ctx, o.findAt, o.key)
		if i := slices.IndexFunc(running, install.Found.Preferred); i >= 0 {
			o.addClient(running[i].URL)
		}
	}
	return o.clients != nil, nil
}

// newBuilder returns a prompt builder. At least one client must have been added.
func (o *engineOptions) newBuilder(logger *slog.Logger) (*turn.Builder, error) {
	if o.tokenizer != "" {
		o.estimateWithTokenizer()
	}
	summaries, err := o.helperClient(o.summaries, "--summary-engine")
	if err != nil {
		return nil, err
	}
	engines, err := o.engines()
	if err != nil {
		return nil, err
	}
	return &turn.Builder{
		Engines:   engines,
		Counters:  &vocab.Counters{File: o.tokenizer, Logger: logger},
		Summaries: summaries,
		Logger:    logger,
	}, nil
}

// engines returns the main engine with those that the settings file names.
func (o *engineOptions) engines() (*engine.Set, error) {
	main := o.clients[0].Title
	all := engine.NewSet(&engine.Pool{Name: cmp.Or(main, engine.MainName), Clients: o.clients})
	for _, other := range o.named {
		if other.Name == main {
			continue
		}
		if err := all.Add(other.Pool(o.client("", ""))); err != nil {
			return nil, fmt.Errorf("the settings file's engine %s cannot be used: %w", other.Name, err)
		}
	}
	return all, nil
}

func (o *engineOptions) estimateWithTokenizer() {
	count := sync.OnceValue(func() func(string) int { // lazily: only an engine that cannot count needs it
		count, _ := o.counter() // vocab.Counters logs a bad file
		return count
	})
	for _, client := range o.clients {
		client.Estimate = func(text string) int { return count()(text) }
	}
}

// helperClient returns the client of a secondary engine, or nil if none of its flags was given.
// With only a model's name, the client uses the main engine's address.
func (o *engineOptions) helperClient(given helperOptions, flag string) (*engine.Client, error) {
	if given == (helperOptions{}) {
		return nil, nil
	}
	main := o.clients[0]
	client := o.client(main.URL, given.model)
	if given.url != "" {
		address, err := named.ParseURL(given.url, flag)
		if err != nil {
			return nil, err
		}
		client.URL = address
	}
	if client.URL == main.URL {
		client.Key = main.Key
		client.ClientKeys = main.ClientKeys
		client.Window, client.Prices, client.ByModel = main.Window, main.Prices, main.ByModel
	}
	if given.url == "" && main.Locate != nil {
		client.Locate = func() (engine.Address, error) {
			address, err := main.Locate()
			address.Name = given.model
			return address, err
		}
	}
	return client, nil
}

// counter returns a function that counts tokens with --tokenizer. Without one, or with an error, it estimates.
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

// unsetKeyVariables keeps the engines' keys from the programs that tools start, whatever their variables are called.
func (o *engineOptions) unsetKeyVariables() {
	for _, settings := range o.named {
		_ = os.Unsetenv(settings.KeyVariable) // for one that has none, this does nothing
	}
}
