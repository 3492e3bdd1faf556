package window

// What a mask does to a message. Package planner chooses the messages.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/findings"
)

const (
	// shortObservation is the length in bytes up to which an observation gets no header where the cache shifts, and so
	// is not masked there: the header would cost a good part of what the mask could free.
	shortObservation = 160
	// longArgument is the length in bytes from which masking a reply takes an argument out of its calls.
	// Paths and commands are shorter, and the contents of files longer.
	longArgument = 400
	// bytesOfFindingsPerToken allows for short lines with figures in them, and for results that have no findings.
	bytesOfFindingsPerToken = 4
)

// MasksWhenOld reports whether the policy has item masked once it is no longer among the newest.
func (v *View) MasksWhenOld(item *Item) bool {
	m := item.Original
	switch {
	case v.Shifts(): // only cutting an observation down to its header is a deletion
		return v.hasHeader(item) && v.Policy.Masks(m.Tool)
	case m.IsObservation():
		return v.Policy.Masks(m.Tool)
	}
	return !isNoteOf(m, chat.KindMask) // a ledger stays until the next compaction
}

// TryMask returns the mask of the item at index i, still without its findings, and the tokens that it would free.
func (v *View) TryMask(i int) (masked chat.Masked, freed Estimate) {
	item := v.Items[i] // a copy
	m := item.Original
	hasBulk := m.IsObservation() || m.Role == chat.Note ||
		m.Reasoning != "" || len(m.Media) > 0 || slices.ContainsFunc(m.Calls, hasLongArguments)
	if !hasBulk {
		return masked, 0
	}
	item.Masked = &chat.Masked{Seq: item.Seq, Tokens: item.Tokens.Unscaled()}
	if m.IsObservation() {
		item.Masked.Tokens = v.Count(m.Text) + len(m.Media)*v.Model.PerMedia // the size before any clip
	}
	freed = item.Tokens - v.size(&item, i)
	item.Masked.Left = v.Count(v.Shown(&item).Text)
	if v.keepsFindings(&item) { // finding them is left until the mask is made, since a plan weighs many
		freed -= Estimate(findings.Room(m.Text) / bytesOfFindingsPerToken)
	}
	return *item.Masked, freed
}

// WithFindings returns planned masks of v in which each result keeps its findings.
func (v *View) WithFindings(planned []chat.Masked) []chat.Masked {
	task := v.Task()
	all := slices.Clone(planned)
	for i := range all {
		found := v.Item(all[i].Seq)
		if found == nil || !v.keepsFindings(found) {
			continue
		}
		item := *found
		item.Masked = &all[i]
		item.Masked.Findings = strings.Join(task.In(item.Original.Text), "\n")
		item.Masked.Left = v.Count(v.Shown(&item).Text)
	}
	return all
}

// keepsFindings is false where a mask must only delete.
func (v *View) keepsFindings(item *Item) bool { return item.Original.IsResult() && !v.hasHeader(item) }

// applyMask leaves of m, which is item's message, what a mask leaves.
func (v *View) applyMask(m *chat.Message, item *Item) {
	dropMedia(m)
	switch {
	case v.hasHeader(item):
		m.Text = header(item)
	case m.IsObservation():
		m.Text = placeholder(item)
	case m.Role == chat.Note:
		m.Text = ""
	default:
		if !v.Model.Paid { // a service may refuse a reply that comes back without it
			m.Reasoning = ""
		}
		m.Calls = withoutLongArguments(m.Calls)
	}
}

func (v *View) hasHeader(item *Item) bool {
	return v.Policy.CacheShift && item.Original.IsObservation() && len(item.Original.Text) > shortObservation
}

func placeholder(item *Item) string {
	return "[OBSERVATION #" + strconv.Itoa(item.Seq) + " MASKED: " + item.tool() + ", " +
		strconv.Itoa(item.Masked.Tokens) + " tokens]" + strings.TrimSuffix("\n"+item.Masked.Findings, "\n")
}

func (item *Item) tool() string { return cmp.Or(item.Original.Tool, "tool") }

// header opens an observation when the cache is shifted, and is all that a mask leaves of it.
// It gives no count of tokens, which could change with the estimate.
func header(item *Item) string {
	return "[observation #" + strconv.Itoa(item.Seq) + " " + item.tool() + ", " +
		strconv.Itoa(len(item.Original.Text)) + " bytes]"
}

func hasLongArguments(call chat.Call) bool { return len(call.Arguments) > longArgument }

// withoutLongArguments leaves long arguments out altogether: a marker in their place would be copied into new calls.
func withoutLongArguments(calls []chat.Call) []chat.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if hasLongArguments(call) {
			calls[i].Arguments = shortMembers(call.Arguments)
		}
	}
	return calls
}

// shortMembers returns the JSON object with only the members that fit in longArgument bytes together.
func shortMembers(object string) string {
	decoder := json.NewDecoder(strings.NewReader(object))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return "{}"
	}
	var kept [][]byte
	room := longArgument
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return "{}"
		}
		name, _ := json.Marshal(key) // a string always encodes
		member := slices.Concat(name, []byte(":"), value)
		if len(member) < room {
			kept = append(kept, member)
			room -= len(member) + len(",")
		}
	}
	return "{" + string(bytes.Join(kept, []byte(","))) + "}"
}
