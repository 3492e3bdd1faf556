package proxy

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/server/proxy/align"
	"precis/internal/store"
	"precis/internal/wire"
	"precis/internal/wire/responses"
)

// reference is the chat.Response that a request's reply is to get.
type reference struct {
	key    string // empty if the client asked for the response not to be stored
	system string // from the input's opening messages, which, unlike instructions, hold for what follows
}

// addTo puts r on the entry of a reply that follows a lineage. The system prompt is stored only when it changes.
func (r reference) addTo(reply *chat.Entry, lineage []chat.Entry) {
	if r.key == "" {
		return
	}
	reply.Response = &chat.Response{Key: r.key}
	if r.system != lastSystem(lineage) {
		reply.Response.System = &r.system
	}
}

// lastSystem returns the system prompt of the last response in a lineage.
func lastSystem(lineage []chat.Entry) string {
	for i := len(lineage) - 1; i >= 0; i-- {
		if response := lineage[i].Response; response != nil && response.System != nil {
			return *response.System
		}
	}
	return ""
}

// resolver looks up what a request to /v1/responses names by an id: responses, items and compactions. It expands them
// as if the client had sent them again, so that such a history is aligned like any other.
type resolver struct {
	ctx     context.Context
	hub     *live.Hub
	failure error // of the store, as opposed to an id that names nothing

	// Caches for one request.
	logs    map[string][]chat.Entry
	replies map[responses.ID]int
}

// resolvedHistory is a request's history with its references expanded.
type resolvedHistory struct {
	system string
	groups []responses.Group
	ends   store.Place // where the part of it that was only named is stored
}

// log returns a proxied conversation's log, or nil if there is none by that id.
func (r *resolver) log(id string) []chat.Entry {
	if log, known := r.logs[id]; known {
		return log
	}
	c, err := r.hub.Open(r.ctx, id)
	if err != nil {
		if !isNotFound(err) {
			r.failure = err
		}
		return nil
	}
	defer c.Release()
	log := c.Log()
	if !chat.Proxied(log) {
		return nil
	}
	if r.logs == nil {
		r.logs = map[string][]chat.Entry{}
		r.replies = map[responses.ID]int{}
	}
	r.logs[id] = log
	for i := range log {
		if e := &log[i]; e.Response != nil {
			r.replies[responses.ID{Conversation: id, Key: e.Response.Key}] = e.Seq
		}
	}
	return log
}

// reply returns the log that holds a response, and the number of its reply there, or 0.
func (r *resolver) reply(id responses.ID) ([]chat.Entry, int) {
	log := r.log(id.Conversation)
	return log, r.replies[id]
}

// item is a responses.Resolve.
func (r *resolver) item(id string) (string, error) {
	missing := fmt.Errorf("no item has the id %s; send the item itself", wire.Quote(id))
	named, ours := responses.ParseReference(id)
	if !ours {
		return "", missing
	}
	log, seq := r.reply(named.ID)
	if seq == 0 {
		return "", missing
	}
	var reply chat.Message
	for m := range align.ClientMessages(chat.Lineage(log, seq)) {
		reply = *m.Message
	}
	item, found := named.Item(reply)
	if !found {
		return "", missing
	}
	return sjson.Set(item, "id", id) // by which it is known as ours, and not as a service's
}

// history returns the history that input goes on from, with input after it.
func (r *resolver) history(previous string, input responses.Input) (resolvedHistory, error) {
	switch {
	case input.Compaction != "":
		return r.afterCompaction(input)
	case previous == "":
		return resolvedHistory{groups: input.Groups}, nil
	}
	var log []chat.Entry
	var seq int
	id, ours := responses.ParseID(previous)
	if ours {
		log, seq = r.reply(id)
	}
	if seq == 0 {
		return resolvedHistory{}, r.missing("previous_response_id", "previous_response_not_found",
			"Previous response with id %s not found. It may have been deleted, or made with store: false. "+
				"Send the whole history as input.", previous)
	}
	whole, _ := historyUpTo(log, seq)
	whole.groups = append(whole.groups, input.Groups...)
	whole.ends = store.Place{Conversation: id.Conversation, Seq: seq}
	return whole, nil
}

func (r *resolver) missing(param, code, format, id string) error {
	if r.failure != nil {
		return r.failure
	}
	return responses.Refuse(param, code, format, wire.Quote(id))
}

// afterCompaction puts the history that a compaction item stands for in its place. Of the messages before the item,
// the opening system messages stay first, those that the history has are dropped, and any others follow it.
func (r *resolver) afterCompaction(input responses.Input) (resolvedHistory, error) {
	var log []chat.Entry
	compaction, ours := responses.ParseCompaction(input.Compaction)
	if ours {
		log = r.log(compaction.Conversation)
	}
	if !ours || compaction.Seq > len(log) {
		return resolvedHistory{}, r.missing("input", "invalid_encrypted_content", "The compaction item %s stands for no "+
			"conversation here. It was deleted, or made by another server. Send the history itself.", input.Compaction)
	}
	whole, said := historyUpTo(log, compaction.Seq)
	whole.system = compaction.System
	before := input.Groups[:input.Compacted]
	opening := 0
	for opening < len(before) && before[opening].Role == chat.System {
		opening++
	}
	if opening > 0 {
		whole = resolvedHistory{groups: slices.Concat(before[:opening], whole.groups)}
	}
	known := map[align.Digest]bool{}
	for _, m := range said {
		known[align.DigestOf(m)] = true
	}
	for _, group := range before[opening:] {
		messages, _ := responses.ReadGroup(gjson.Parse(group.JSON))
		if messages == nil || !known[align.DigestOf(messages...)] {
			whole.groups = append(whole.groups, group)
		}
	}
	whole.groups = append(whole.groups, input.Groups[input.Compacted:]...)
	whole.ends = store.Place{Conversation: compaction.Conversation, Seq: compaction.Seq}
	return whole, nil
}

// historyUpTo returns the history that ends at an entry, and its messages as the client saw them. What the client had
// taken back by then is not in it.
func historyUpTo(log []chat.Entry, leaf int) (whole resolvedHistory, said []chat.Message) {
	whole.system = lastSystem(chat.Lineage(log, leaf))
	for m := range align.ClientMessages(chat.Path(log, leaf)) {
		said = append(said, *m.Message)
		whole.groups = append(whole.groups, responses.Stored(*m.Message))
	}
	return whole, said
}
