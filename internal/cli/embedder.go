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

// addEmbedder gives a builder the embedder that the flags name, or else own, which is started when it is first needed.
// The database may be nil.
func (o *engineOptions) addEmbedder(builder *turn.Builder, managed *install.Embedder, database *store.Store) error {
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

// managedEmbedder returns the embedder that Précis runs by itself, out of the folder dir. It tells the log what it fetches.
func (o *engineOptions) managedEmbedder(dir string, logger *slog.Logger) *install.Embedder {
	lines := slog.NewLogLogger(logger.With("for", "embeddings").Handler(), slog.LevelInfo).Writer()
	tracker := &startup.Tracker{Terminal: startup.Terminal{Out: lines}}
	tracker.Reset()
	return &install.Embedder{Dir: dir, Releases: o.releases, Tracker: tracker}
}

// startEmbedder has the server recall by meaning. The launcher is nil if the engine is someone else's.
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

// wakeEmbedder starts an embedder that has been needed before, so that the first question after a restart has it.
func wakeEmbedder(ctx context.Context, builder *turn.Builder, database *store.Store) {
	if builder.Embedder == nil {
		return
	}
	if used, _ := database.Embedders(ctx); len(used) > 0 { // a failure only puts the start off
		builder.Embedder.Wake()
	}
}

// startCommandEmbedder has a command's builder recall by meaning, as the server's does, and returns what ends that.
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
