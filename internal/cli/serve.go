package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"precis/internal/agent"
	"precis/internal/agent/tool"
	"precis/internal/compact/window"
	"precis/internal/engine/slots"
	"precis/internal/engine/startup"
	"precis/internal/live"
	"precis/internal/server"
	"precis/internal/server/metrics"
	"precis/internal/store"
	"precis/internal/turn/settings"
)

const serveUsage = `Précis is a chat, an agent and a proxy for llama-server
in which a conversation never runs out of window.

  precis [flags]    serve the chat, the API and the proxy
  precis launch     start a coding agent that works through the proxy
  precis chat       chat in the terminal
  precis import     import conversations from other programs
  precis export     write a conversation as JSON or Markdown
  precis backup     copy the conversations, also while the server runs
  precis copy       copy a data folder into PostgreSQL
  precis doctor     check the engine and the data folder
  precis bench      replay conversations under each policy
  precis eval       test what your model gets right under each policy
  precis completion print the completion script for bash, zsh or fish
  precis --version

Each command has its own --help.`

const defaultSystem = "You are a helpful assistant. Answer in the user's language."

// serveOptions are the server's flags.
type serveOptions struct {
	engine               *engineOptions
	data                 *dataOptions
	policy               func() json.RawMessage
	access               *accessOptions
	workspace, logFormat string
	system, mcp          string
	titles               bool
	maxSteps             int
	web                  tool.Web
}

func serveFlags() (*flags, *serveOptions) {
	f := newFlags(serveUsage)
	o := &serveOptions{engine: f.engine(), data: f.data(), policy: f.policy(), access: f.access()}
	f.helpers(o.engine)
	f.launcher(o.engine)
	f.slots(o.engine)
	f.StringVar(&o.logFormat, "log-format", "text", "`FORMAT` the log's format: text or json")
	f.StringVar(&o.workspace, "workspace", "",
		"`DIR` the folder in which the model's tools work; without it there are no file tools")
	f.StringVar(&o.system, "system", defaultSystem, "`TEXT` the system prompt")
	f.StringVar(&o.mcp, "mcp", "", "`FILE` a JSON file with the usual mcpServers")
	f.BoolVar(&o.titles, "titles", true, "have the model name each conversation")
	f.IntVar(&o.maxSteps, "max-steps", agent.DefaultMaxSteps, "`N` the most model calls in one turn")
	f.StringVar(&o.web.SearXNG, "searxng", "", "`URL` a SearXNG server; without it there are no web tools")
	f.BoolVar(&o.web.AllowPrivate, "fetch-private", false, "let fetch_url reach this machine and private networks")
	return f, o
}

func serve(ctx context.Context, args []string, std streams) error {
	f, o := serveFlags()
	rest, err := f.parse(args, std.out)
	if err != nil {
		return err
	} else if len(rest) > 0 {
		return fmt.Errorf("there is no command %q; see --help", rest[0])
	}
	return o.run(ctx, std)
}

// run serves until ctx ends.
func (o *serveOptions) run(ctx context.Context, std streams) error {
	logger, err := newLogger(std.err, o.logFormat)
	if err != nil {
		return err
	}
	listener, err := o.access.open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	a := &app{serveOptions: o, std: std, logger: logger, mux: http.NewServeMux(), announced: make(chan struct{})}
	a.onClose(func() { _ = listener.Close() }) // Serve may have done so
	defer a.close()
	defer cancel()
	if err := a.wire(ctx); err != nil {
		return err
	}
	return a.serve(ctx, listener)
}

// app is the running server's parts.
type app struct {
	*serveOptions
	closers
	std    streams
	logger *slog.Logger
	mux    *http.ServeMux
	guard  http.Handler // stands in front of the mux

	startup    *startup.Tracker // nil unless the engine is ours to provide
	background sync.WaitGroup
	announced  chan struct{} // closed once the terminal has the page's address
}

// unusedLife is how long a conversation that was opened and never used is kept, for a tab that may still show it.
const unusedLife = 30 * 24 * time.Hour

// wire makes the server's parts, and adds their routes.
func (a *app) wire(ctx context.Context) error {
	database, join, err := a.database(ctx)
	if err != nil {
		return err
	}
	a.guard, err = a.access.guard(ctx, database, a.mux)
	if err != nil {
		return err
	}
	tools, err := a.tools(ctx)
	if err != nil {
		return err
	}
	defaults, err := settings.LoadDefaults(ctx, database, builtInPolicy(tools), a.policy())
	if err != nil {
		return err
	}
	figures := metrics.New()
	room, err := a.room(ctx, database, figures)
	if err != nil {
		return err
	}
	room.Slots, err = slots.Start(ctx, database, room.Engines, a.engine.slotBudget, a.logger)
	if err != nil {
		return err
	}
	a.onClose(room.Slots.Close)
	a.warn("remove unused conversations", database.Sweep(ctx, time.Now().Add(-unusedLife)))
	a.warn("update the search index", a.reindex(ctx, database))
	running, err := server.Start(ctx, server.Config{Join: join, Startup: a.startup, Config: agent.Config{
		Store:    database,
		Defaults: defaults,
		Builder:  room,
		Engines:  room.Engines,
		Counters: room.Counters,
		Logger:   a.logger,
		Tools:    tools,
		System:   a.system,
		MaxSteps: a.maxSteps,
		Titles:   a.titles,

		SystemIsGiven: a.system != defaultSystem,
	}})
	if err != nil {
		return err
	}
	a.onClose(running.Close)
	figures.Gauge("queue_length", "Requests that wait for the engine.", room.Engines.Waiting)
	figures.Gauge("embeddings_pending", "Passages that wait for the embedder.", room.Embedder.Pending)
	figures.Gauge("sockets", "Open WebSockets.", running.Sockets)
	a.mux.Handle("GET /metrics", figures.Handler())
	a.mux.Handle("/", running)
	return nil
}

// builtInPolicy is the default policy with what each tool says of its own results.
func builtInPolicy(tools tool.Set) window.Policy {
	policy := window.Default()
	for _, t := range tools {
		if t.Unmaskable {
			policy.Maskable[t.Name] = false
		}
	}
	return policy
}

// database opens the store. Here alone it is decided whether the server has that to itself, or is one of replicas.
func (a *app) database(ctx context.Context) (*store.Store, live.Join, error) {
	if a.data.url != "" {
		database, err := a.openStore(ctx)
		return database, live.Among(database), err
	}
	release, err := store.Claim(a.data.dir)
	if err != nil {
		return nil, nil, err
	}
	a.onClose(func() { a.warn("release the data folder", release()) })
	database, err := a.openStore(ctx)
	return database, live.Alone, err
}

func (a *app) openStore(ctx context.Context) (*store.Store, error) {
	database, err := a.data.open(ctx)
	if err != nil {
		return nil, err
	}
	a.onClose(func() { a.warn("close the database", database.Close()) })
	return database, nil
}

// tools returns those of the workspace, the web and the MCP servers, as far as the flags give them.
func (a *app) tools(ctx context.Context) (tool.Set, error) {
	if a.web.SearXNG != "" {
		address, err := serverURL(a.web.SearXNG, "--searxng")
		if err != nil {
			return nil, err
		}
		a.web.SearXNG = address
	}
	var tools tool.Set
	if a.workspace != "" {
		workspace, err := tool.OpenWorkspace(a.workspace)
		if err != nil {
			return nil, err
		}
		a.onClose(func() { a.warn("close the workspace", workspace.Close()) })
		tools = workspace.Tools()
	}
	return a.withMCP(ctx, append(tools, a.web.Tools()...))
}

// withMCP adds the tools of the MCP servers. One that cannot be reached is named, and the others still serve.
func (a *app) withMCP(ctx context.Context, tools tool.Set) (tool.Set, error) {
	if a.mcp == "" {
		return tools, nil
	}
	servers, err := tool.ReadMCP(a.mcp, a.workspace)
	for _, server := range servers {
		var failure error
		tools, failure = server.Connect(ctx, tools, a.logger)
		a.warn("add some tools", failure)
		a.onClose(server.Close)
	}
	return tools, err
}

func (a *app) serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: a.guard, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.logger.Handler(), slog.LevelError),
	}
	if strings.EqualFold(a.logFormat, "json") {
		a.logger.Info("listening", "address", listener.Addr().String())
	} else {
		_, _ = fmt.Fprintf(a.std.err, "Précis is at http://%s\n", listener.Addr())
	}
	close(a.announced)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

func (a *app) warn(doing string, err error) {
	if err != nil {
		a.logger.Warn("could not "+doing, "error", err)
	}
}
