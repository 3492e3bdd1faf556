package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"precis/internal/agent"
	"precis/internal/agent/tool"
	"precis/internal/compact/window"
	"precis/internal/engine/named"
	"precis/internal/engine/slots"
	"precis/internal/engine/startup"
	"precis/internal/live"
	"precis/internal/memory"
	"precis/internal/server"
	"precis/internal/server/bodies"
	"precis/internal/server/metrics"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

const serveHelp = `Précis is a chat, an agent and a proxy for llama-server
in which a conversation never runs out of window. Without a command, it serves the chat, the API and the proxy.

Each flag of each command may also be set in the environment, as --data by PRECIS_DATA, or in the settings file.`

const defaultSystem = "You are a helpful assistant. Answer in the user's language."

// serveOptions are the server's flags.
type serveOptions struct {
	engine               *engineOptions
	data                 *dataOptions
	policy               policyFlags
	access               *accessOptions
	workspace, logFormat string
	system, mcp          string
	titles               bool
	maxSteps             int
	maxBodies            uint32 // MB
	web                  tool.Web
}

func addServeFlags(f *pflag.FlagSet) *serveOptions {
	o := &serveOptions{
		engine: addEngineFlags(f),
		data:   addDataFlags(f),
		policy: addPolicyFlags(f),
		access: addAccessFlags(f),
	}
	o.engine.addHelperFlags(f)
	o.engine.addLauncherFlags(f)
	o.engine.addSlotFlags(f)
	f.StringVar(&o.logFormat, "log-format", "text", "the log's `FORMAT`: text or json")
	f.StringVar(&o.workspace, "workspace", "",
		"the folder `DIR` in which the model's tools work; without it there are no file tools")
	f.StringVar(&o.system, "system", defaultSystem, "the `TEXT` of the system prompt")
	f.StringVar(&o.mcp, "mcp", "", "a JSON `FILE` with the usual mcpServers")
	f.BoolVar(&o.titles, "titles", true, "have the model name each conversation")
	f.IntVar(&o.maxSteps, "max-steps", agent.DefaultMaxSteps, "make at most `N` model calls in one turn")
	f.Uint32Var(&o.maxBodies, "max-bodies", bodies.DefaultLimit>>20,
		"the most `MB` that all requests under way may have together")
	f.StringVar(&o.web.SearXNG, "searxng", "", "the `URL` of a SearXNG server; without it there are no web tools")
	f.BoolVar(&o.web.AllowPrivate, "fetch-private", false, "let fetch_url reach this machine and private networks")
	return o
}

func serveCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "precis", Long: serveHelp, Args: cobra.ArbitraryArgs}
	o := addServeFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("there is no command %q; see --help", args[0])
		}
		return o.run(cmd.Context(), std)
	}
	return cmd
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
	a.onClose(func() { _ = listener.Close() }) // Serve may have closed it
	defer a.close()
	defer cancel()
	if err := a.wire(ctx); err != nil {
		return err
	}
	return a.serve(ctx, listener)
}

// app holds the parts of the running server.
type app struct {
	*serveOptions
	closers
	std    streams
	logger *slog.Logger
	mux    *http.ServeMux
	guard  http.Handler // wraps mux in access control

	startup    *startup.Tracker // nil unless Précis starts the engine
	added      *named.Added     // nil with a shared database
	background sync.WaitGroup
	announced  chan struct{} // closed once the page's address has been printed
}

// unusedRetention is how long an empty conversation is kept, since an open tab may still show it.
const unusedRetention = 30 * 24 * time.Hour

// wire creates the server's parts, and adds their routes.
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
	defaults, err := settings.LoadDefaults(ctx, database, builtInPolicy(tools), a.policy.changes())
	if err != nil {
		return err
	}
	meters := metrics.New()
	builder, err := a.startEngine(ctx, database, meters)
	if err != nil {
		return err
	}
	builder.Memory = &memory.Memory{Store: database, Logger: a.logger}
	builder.Slots, err = slots.Start(ctx, database, builder.Engines, a.engine.slotBudget, a.logger)
	if err != nil {
		return err
	}
	a.onClose(builder.Slots.Close)
	a.warn("remove unused conversations", database.Sweep(ctx, time.Now().Add(-unusedRetention)))
	a.warn("update the search index", a.reindex(ctx, database))
	config := server.Config{Join: join, Startup: a.startup, Added: a.added, MaxBodies: int64(a.maxBodies) << 20}
	config.Config = agent.Config{
		Store:    database,
		Defaults: defaults,
		Builder:  builder,
		Engines:  builder.Engines,
		Counters: builder.Counters,
		Logger:   a.logger,
		Tools:    tools,
		System:   a.system,
		MaxSteps: a.maxSteps,
		Titles:   a.titles,

		SystemIsGiven: a.system != defaultSystem,
	}
	running, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	a.onClose(running.Close)
	meters.Gauge("queue_length", "Requests that wait for the engine.", builder.Engines.Waiting)
	meters.Gauge("embeddings_pending", "Passages that wait for the embedder.", builder.Embedder.Pending)
	meters.Gauge("sockets", "Open WebSockets.", running.Sockets)
	a.mux.Handle("GET /metrics", meters.Handler())
	a.mux.Handle("/", running)
	return nil
}

// builtInPolicy returns the default policy, with the results of unmaskable tools marked as such.
func builtInPolicy(tools tool.Set) window.Policy {
	policy := window.Default()
	for _, t := range tools {
		if t.Unmaskable {
			policy.Maskable[t.Name] = false
		}
	}
	return policy
}

// database opens the store. PostgreSQL may be shared by replicas; a data folder is locked for this server alone.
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

// tools returns the workspace, web and MCP tools that the flags enable.
func (a *app) tools(ctx context.Context) (tool.Set, error) {
	if a.web.SearXNG != "" {
		address, err := named.ParseServerURL(a.web.SearXNG, "--searxng")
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

// withMCP adds the tools of the MCP servers. A server that cannot be reached is logged and skipped.
func (a *app) withMCP(ctx context.Context, tools tool.Set) (tool.Set, error) {
	var servers []*tool.MCPServer
	var err error
	if a.mcp != "" {
		servers, err = tool.ReadMCP(a.mcp, a.workspace)
	}
	a.engine.unsetKeyVariables() // only now, since the MCP file may name one
	for _, server := range servers {
		var failure error
		server.Reserved = turn.AllServerTools().Has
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
