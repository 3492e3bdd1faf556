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
func (o *engineOptions) addEmbedder(builder *turn.Builder, own *install.Embedder, database *store.Store) error {
	if strings.EqualFold(strings.TrimSpace(o.embeddings.url), "off") {
		return nil
	}
	client, err := o.helper(o.embeddings, "--embeddings")
	if err != nil {
		return err
	}
	config := embedder.Config{Client: client, Store: database, Busy: builder.Engines.Busy, Logger: builder.Logger}
	if client == nil {
		config.Client = o.client("", "")
		config.Client.Locate = own.Locate
		config.Start = own.Start
	}
	builder.Embedder = embedder.New(config)
	return nil
}

// ownEmbedder returns the embedder that Précis runs by itself, out of the folder dir. It tells the log what it fetches.
func (o *engineOptions) ownEmbedder(dir string, logger *slog.Logger) *install.Embedder {
	lines := slog.NewLogLogger(logger.With("for", "embeddings").Handler(), slog.LevelInfo).Writer()
	tracker := &startup.Tracker{Terminal: startup.Terminal{Out: lines}}
	tracker.Reset()
	return &install.Embedder{Dir: dir, Releases: o.releases, Tracker: tracker}
}

// embed has the server recall by meaning. The launcher is nil if the engine is someone else's.
func (a *app) embed(builder *turn.Builder, launcher *install.Launcher, database *store.Store) error {
	own := a.engine.ownEmbedder(a.data.dir, a.logger)
	if launcher != nil {
		own.Program = launcher.Program
	}
	if err := a.engine.addEmbedder(builder, own, database); err != nil || builder.Embedder == nil {
		return err
	}
	a.onClose(own.Wait)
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

// embedFor has a command's builder recall by meaning, as the server's does, and returns what ends that.
func (o *engineOptions) embedFor(builder *turn.Builder) (stop func(), err error) {
	own := o.ownEmbedder(dataDir(), builder.Logger)
	err = o.addEmbedder(builder, own, nil)
	return func() {
		if builder.Embedder != nil {
			builder.Embedder.Close()
			own.Wait()
		}
	}, err
}
