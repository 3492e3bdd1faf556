package turn

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
	"precis/internal/compact/catalogue"
	"precis/internal/compact/window"
)

const (
	// roomyPercent is the share of the window that the system prompt and the tools take, below which the server tools
	// are worth their tokens.
	roomyPercent = 50
	// maxCountedTools is the largest list of tools, in windows, that the engine is asked to count. It takes seconds over
	// a list of thousands, which crowds the window by any count.
	maxCountedTools = 2
	// cachedCatalogues bounds their memory, at some ten times chat.MaxSetup each. One that drops out is read again.
	cachedCatalogues = 8
)

// declareTools sets which tools a view declares to the engine, and defers the others.
func (b *Builder) declareTools(ctx context.Context, job Job, rules *window.Rules) error {
	load, err := b.deferTools(ctx, job, rules)
	if err != nil {
		return err
	}
	offered := job.ServerTools.enabled(rules.Policy)
	if d := rules.Deferral; d != nil {
		offered = offered.Except(func(name string) bool { return slices.Contains(d.Own, name) })
	}
	setup := &rules.Setup
	// Until something is out of view the server tools are of no use. A paid run must not pay for them, and a small model
	// that has no other tool calls one in place of answering. Elsewhere, adding them later would cost more of the cache.
	waits := rules.Model.Template.Structured && !rules.Remembers() || setup.Tools == nil
	switch {
	case len(offered) == 0 || load.Fixed() >= rules.OfWindow(roomyPercent):
	case waits:
		setup.LaterTools = offered.appendTo(setup.Tools)
	default:
		setup.Tools = offered.appendTo(setup.Tools)
	}
	d := rules.Deferral
	if d == nil {
		return nil
	}
	if rules.Native == chat.Responses { // its tools lie in namespaces and in items, from which none can be taken
		rules.Native = ""
	}
	if len(offered) > 0 {
		d.Declared = slices.Concat(d.Declared, offered.names())
		load, err = b.setupLoad(ctx, job, *rules)
	}
	d.Room = rules.Limit(load.Fixed()) - load.Fixed()
	return err
}

// deferTools takes out of the rules' setup the tools that the client has marked, and all of them if they still crowd
// the window. It returns the engine's count of what is left.
func (b *Builder) deferTools(ctx context.Context, job Job, rules *window.Rules) (window.Load, error) {
	tools := job.Setup.Tools
	marked := catalogue.HasMarks(tools)
	serviceDefers := marked && rules.Native != "" && rules.Native != chat.Completions
	if tools == nil || !rules.Model.Template.Tools || serviceDefers || !OneReply(job.Options) {
		return b.setupLoad(ctx, job, *rules)
	}
	if marked {
		b.catalogue(job, rules.Policy).DeferMarked(rules)
	}
	counted := *rules
	isHuge := chat.RoughTokens(string(rules.Setup.Tools)) > maxCountedTools*rules.Model.Window
	if isHuge {
		counted.Setup.Tools = nil
	}
	load, err := b.setupLoad(ctx, job, counted)
	left := rules.Model.Window - load.System
	if err != nil || !isHuge && !catalogue.Crowds(load.Tools, left) {
		return load, err
	}
	b.catalogue(job, rules.Policy).DeferAll(rules, job.Log.Path(), left)
	return b.setupLoad(ctx, job, *rules)
}

// offer is the ladder's Offer.
func (b *Builder) offer(ctx context.Context, job Job, view *window.View) *chat.Offer {
	c := b.catalogue(job, view.Policy)
	return c.Offer(view, b.meaning(ctx, c))
}

// OfferTools stores the offer that the job's next reply would get, if any, so that a count of its view includes that.
func (b *Builder) OfferTools(ctx context.Context, job Job) error {
	view, err := b.View(ctx, job)
	if err != nil || view.Deferral == nil {
		return err
	}
	if offer := b.offer(ctx, job, view); offer != nil {
		return job.Log.Append(ctx, chat.Entry{Kind: chat.KindOffer, Offer: offer})
	}
	return nil
}

// keepTools gives a compaction that is about to be made in a view its opening offer.
func (b *Builder) keepTools(job Job, view *window.View, entry *chat.Entry) {
	if entry.Compaction != nil && view.Deferral != nil {
		entry.Offer = b.catalogue(job, view.Policy).Kept(view.With(*entry))
	}
}

// meaning never waits for the tools' vectors. Words serve until they have been made.
func (b *Builder) meaning(ctx context.Context, c *catalogue.Catalogue) catalogue.Meaning {
	if b.Embedder == nil {
		return nil
	}
	return func(query string) []float64 { return b.Embedder.Cosines(ctx, query, c.Texts()) }
}

func (b *Builder) catalogue(job Job, policy window.Policy) *catalogue.Catalogue {
	return b.catalogues.of(job.Setup.Tools, job.ServerTools.enabled(policy).appendTo(nil))
}

// catalogues is an LRU cache of them, by their JSON. Its zero value is empty, and it is safe for concurrent use.
type catalogues struct {
	once sync.Once
	read *lru.Cache[uint64, *catalogue.Catalogue]
}

func (all *catalogues) of(tools, own json.RawMessage) *catalogue.Catalogue {
	all.once.Do(func() { all.read, _ = lru.New[uint64, *catalogue.Catalogue](cachedCatalogues) }) // the size is positive
	key := maphash.Bytes(seed, tools) ^ maphash.Bytes(seed, own)
	c, known := all.read.Get(key)
	if !known {
		c = catalogue.Read(tools, own)
		all.read.Add(key, c)
	}
	return c
}
