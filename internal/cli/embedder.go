package cli

import (
	"context"
	"log/slog"
	"strings"

	"precis/internal/engine/install"
	"precis/internal/engine/startup"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/turn/embedder"
)

// addEmbedder gives a builder the embedder that --embeddings names, or else the managed one, which starts on first
// use. The database may be nil.
func (o *engineOptions) addEmbedder(
	builder *turn.Builder, managed *install.Embedder, database *store.Store,
) error {
	if strings.EqualFold(strings.TrimSpace(o.embeddings.url), "off") {
		return nil
	}
	client, err := o.helperClient(o.embeddings, "--embeddings")
	if err != nil {
		return err
	}
	config := embedder.Config{Client: client, Store: database, Busy: builder.Engines.Busy, Logger: builder.Logger}
	if client == nil {
		config.Client = o.client("", "")
		config.Client.Locate = managed.Locate
		config.Start = managed.Start
	}
	builder.Embedder = embedder.New(config)
	return nil
}

// managedEmbedder returns the embedder that Précis installs in dir and runs itself. It logs its downloads.
func (o *engineOptions) managedEmbedder(dir string, logger *slog.Logger) *install.Embedder {
	lines := slog.NewLogLogger(logger.With("for", "embeddings").Handler(), slog.LevelInfo).Writer()
	tracker := &startup.Tracker{Terminal: startup.Terminal{Out: lines}}
	tracker.Reset()
	return &install.Embedder{Dir: dir, Releases: o.releases, Tracker: tracker}
}

// startEmbedder sets up the server's embedder. The launcher is nil if Précis does not run the engine.
func (a *app) startEmbedder(builder *turn.Builder, launcher *install.Launcher, database *store.Store) error {
	managed := a.engine.managedEmbedder(a.data.dir, a.logger)
	if launcher != nil {
		managed.Program = launcher.Program
	}
	if err := a.engine.addEmbedder(builder, managed, database); err != nil || builder.Embedder == nil {
		return err
	}
	a.onClose(managed.Wait)
	a.onClose(builder.Embedder.Close)
	return nil
}

// wakeEmbedder starts the embedder at once if it has been used before, so that the first request after a restart
// does not have to do without it.
func wakeEmbedder(ctx context.Context, builder *turn.Builder, database *store.Store) {
	if builder.Embedder == nil {
		return
	}
	if used, _ := database.Embedders(ctx); len(used) > 0 { // on failure, it starts on first use
		builder.Embedder.Wake()
	}
}

// startCommandEmbedder is startEmbedder for a command that has no database. Call stop when done.
func (o *engineOptions) startCommandEmbedder(builder *turn.Builder) (stop func(), err error) {
	managed := o.managedEmbedder(dataDir(), builder.Logger)
	err = o.addEmbedder(builder, managed, nil)
	return func() {
		if builder.Embedder != nil {
			builder.Embedder.Close()
			managed.Wait()
		}
	}, err
}
