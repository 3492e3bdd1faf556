package cli

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"precis/internal/engine"
	"precis/internal/engine/install"
	"precis/internal/engine/named"
	"precis/internal/engine/startup"
	"precis/internal/server/metrics"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/wire"
)

// addLauncherFlags adds the flags of an engine that Précis starts.
func (o *engineOptions) addLauncherFlags(f *pflag.FlagSet) {
	f.Func("gpu", "the `KIND` of GPU for an engine that is started: auto, cuda, vulkan, metal or off (default auto)",
		func(value string) (err error) {
			o.gpu, err = install.ParseGPU(value)
			return err
		})
	f.Func("releases", "the `URL` of a mirror of llama.cpp's releases, laid out as GitHub's API",
		func(value string) (err error) {
			o.releases, err = named.ParseServerURL(value, "--releases")
			return err
		})
}

// startEngine finds a running engine or starts one in the background, and returns the prompt builder for it.
// Once the engine answers, its model's details and vocabulary are prefetched, so that the first page need not wait.
func (a *app) startEngine(ctx context.Context, database *store.Store, meters *metrics.Metrics) (*turn.Builder, error) {
	found, err := a.engine.find(ctx)
	if err != nil {
		return nil, err
	}
	var launcher *install.Launcher
	if !found {
		launcher = a.newLauncher()
	}
	builder, err := a.engine.newBuilder(a.logger)
	if err != nil {
		return nil, err
	}
	if err := a.startEmbedder(builder, launcher, database); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // at shutdown, the engine must outlive the turns
	a.onClose(a.background.Wait)
	a.onClose(cancel)
	context.AfterFunc(ctx, builder.Close)
	builder.Observe = meters.Edited
	for _, client := range builder.Engines.Clients() {
		client.Observe = meters.Called
	}
	if err := a.addOtherEngines(ctx, builder.Engines, database, meters); err != nil {
		return nil, err
	}
	loadModels := func() {
		for _, client := range a.engine.clients {
			a.background.Go(func() { a.loadModel(ctx, builder, client) })
		}
		wakeEmbedder(ctx, builder, database)
	}
	if found {
		loadModels()
		return builder, nil
	}
	launcher.Started = loadModels
	a.background.Go(func() {
		select {
		case <-a.announced: // the page's address must be printed first
			launcher.Run(ctx)
		case <-ctx.Done():
		}
	})
	return builder, nil
}

// claimsSetting is where the store keeps the names of the models that local engines have had.
const claimsSetting = "engine_models"

// addOtherEngines adds those of the page, and has all list their models in the background.
func (a *app) addOtherEngines(
	ctx context.Context, engines *engine.Set, database *store.Store, meters *metrics.Metrics,
) error {
	saved, err := database.Setting(ctx, claimsSetting)
	if err != nil {
		return err
	}
	var claims map[string][]string
	_ = json.Unmarshal([]byte(saved), &claims) // there are none at first
	engines.KeepClaims(claims, func(claims map[string][]string) {
		a.warn("save the names of the models", database.Set(ctx, claimsSetting, string(wire.Encode(claims))))
	})
	if a.data.url == "" { // servers that share a database share no folder
		a.added = &named.Added{Dir: a.data.dir, Engines: engines, NewClient: func() *engine.Client {
			client := a.engine.client("", "")
			client.Observe = meters.Called
			return client
		}}
		err = a.added.Load()
	}
	if len(engines.Pools()) > 1 {
		a.background.Go(func() { engines.Relist(ctx) })
	}
	return err
}

func (a *app) loadModel(ctx context.Context, builder *turn.Builder, client *engine.Client) {
	model, err := client.Model(ctx, "")
	if err == nil {
		builder.Counters.For(ctx, client, model)
	} else if ctx.Err() == nil {
		a.logger.Warn(err.Error())
	}
}

// newLauncher returns the launcher of the engine, and adds a client that gets its address from it.
func (a *app) newLauncher() *install.Launcher {
	o := a.engine
	a.startup = a.newTracker()
	launcher := &install.Launcher{
		Dir: a.data.dir, Model: o.model, Window: o.window, GPU: o.gpu, Releases: o.releases,
		FindAt: o.findAt, Key: o.key, Tracker: a.startup,
	}
	client := o.client("", "")
	client.Locate = launcher.Locate
	o.clients = []*engine.Client{client}
	return launcher
}

func (a *app) newTracker() *startup.Tracker {
	terminal := startup.Terminal{Out: a.std.err}
	if strings.EqualFold(a.logFormat, "json") {
		terminal.Out = slog.NewLogLogger(a.logger.Handler(), slog.LevelInfo).Writer()
	} else {
		terminal.Screen = isTerminal(a.std.err)
		terminal.Keyboard = terminal.Screen && isTerminal(a.std.in)
	}
	tracker := &startup.Tracker{Terminal: terminal}
	tracker.Reset()
	if terminal.Keyboard {
		go tracker.Listen(a.std.in) // the read cannot be cancelled, so this ends with the program
	}
	return tracker
}
