package window

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// Masking says when old observations are masked.
type Masking string

// The masking policies.
const (
	Batched Masking = "batched" // under pressure, many at once, because each edit costs the engine's cache
	Eager   Masking = "eager"   // at every step, which bills least where nothing is cached
	Off     Masking = "off"
)

// DroppedHistory says what becomes of the text that a proxy client no longer sends.
type DroppedHistory string

// The choices for it.
const (
	FollowDropped DroppedHistory = "follow" // the model no longer gets it
	KeepDropped   DroppedHistory = "keep"   // old turns and results stay, since the client only lacks room
)

// Reading says how much of a document a request gets.
type Reading string

// The choices for it.
const (
	ReadAsNeeded Reading = "auto"     // the model judges what each request needs
	ReadPassages Reading = "passages" // only those that bear on it
	ReadWhole    Reading = "whole"    // all of it, in parts
)

// Policy holds every choice about making room. Shares are percentages.
type Policy struct {
	Masking  Masking         `json:"masking"`
	Keep     int             `json:"keep"`     // the newest observations, which stay whole
	Maskable map[string]bool `json:"maskable"` // by tool; one that is not listed is maskable
	Audit    bool            `json:"audit"`    // nothing is masked
	// CacheShift makes every edit a deletion, which an engine that shifts its cache need not read again.
	CacheShift bool `json:"cache_shift"`

	DroppedHistory DroppedHistory `json:"dropped_history"`
	// Memory lets a conversation in a project get that project's instructions, rules, files and other conversations.
	Memory bool `json:"memory"`

	Reading     Reading `json:"reading"`
	PaidReading int     `json:"paid_reading"` // the most tokens that a paid service is given to read in parts

	Threshold   int `json:"threshold"`    // share of the window at which room is made
	Tail        int `json:"tail"`         // share of the conversation that a compaction keeps word for word
	MinGain     int `json:"min_gain"`     // share of the prompt that a compaction must remove
	Clip        int `json:"clip"`         // share of the window for a batch of observations that does not fit
	Reserve     int `json:"reserve"`      // share of the window kept for the reply
	CompactFrom int `json:"compact_from"` // share of the window from which the Compact button shows
	Ledger      int `json:"ledger"`       // share of the window for exact facts beside a summary
	Brief       int `json:"brief"`        // share of the conversation's space for an earlier, fuller request
	Standing    int `json:"standing"`     // share of the window for the user's rules and facts
	Journal     int `json:"journal"`      // share of the free room that a journal may take; 0 turns folding off
	Pins        int `json:"pins"`         // share of the window that pins may take
	Recall      int `json:"recall"`       // share of the window for the passages of one recall; 0 also withholds the tool

	Document int `json:"document"` // share of the window for a document's passages, or the notes on it

	SummaryTokens int `json:"summary_tokens"`
	SummaryWords  int `json:"summary_words"`
	SummaryChars  int `json:"summary_chars"`
	// SummaryPrompt asks for a summary in place of the built-in words. It may hold {words} and {language}.
	SummaryPrompt string `json:"summary_prompt"`
}

// DefaultClip is the default of Policy.Clip. Under a lower one, results are clipped to it even if they fit.
const DefaultClip = 25

// Default returns the policy that holds until the user says otherwise.
func Default() Policy {
	return Policy{
		Masking:       Batched,
		Keep:          5,
		Maskable:      map[string]bool{"list_files": false, "parse_json": false, "query_db": false},
		Threshold:     75,
		Tail:          25,
		MinGain:       20,
		Clip:          DefaultClip,
		Reserve:       12,
		CompactFrom:   50,
		Ledger:        4,
		Brief:         15,
		Standing:      10,
		Journal:       40,
		Pins:          25,
		Recall:        25,
		Document:      38,
		SummaryTokens: 700,
		SummaryWords:  250,
		SummaryChars:  1500,

		DroppedHistory: FollowDropped,
		Memory:         true,
		Reading:        ReadAsNeeded,
		PaidReading:    500_000,
	}
}

// Dial is one of a policy's numbers, with its name and range.
type Dial struct {
	Name     string
	Value    *int
	Min, Max int
	Help     string
}

// Dials lists p's numbers. Flags, validation and the settings form are all made from it.
func (p *Policy) Dials() []Dial {
	return []Dial{
		{"keep", &p.Keep, 0, 1000, "number of recent tool results that stay whole while they fit"},
		{"threshold", &p.Threshold, 10, 95, "percent of the window at which compacting starts"},
		{"tail", &p.Tail, 0, 75, "percent of the conversation kept word for word after a summary"},
		{"min_gain", &p.MinGain, 1, 90, "percent of the prompt that a summary must free"},
		{"clip", &p.Clip, 1, 75, "percent of the window for the lines kept of tool results that do not fit"},
		{"reserve", &p.Reserve, 1, 50, "percent of the window kept for the reply"},
		{"compact_from", &p.CompactFrom, 0, 100, "percent of the window from which the Compact button shows"},
		{"ledger", &p.Ledger, 0, 25, "percent of the window for file names and values kept exactly"},
		{"brief", &p.Brief, 0, 40, "percent of the conversation's space for an agent's original task"},
		{"standing", &p.Standing, 0, 25, "percent of the window for your rules, and the facts that you gave"},
		{"journal", &p.Journal, 0, 60, "percent of the free room for a line on each old step; 0 asks the model instead"},
		{"pins", &p.Pins, 0, 50, "percent of the window that pinned text may take"},
		{"recall", &p.Recall, 0, 40, "percent of the window for earlier passages quoted back to the model"},
		{"document", &p.Document, 10, 70, "percent of the window for the passages of a large document, or notes on it"},
		{"paid_reading", &p.PaidReading, 0, 100_000_000, "most tokens that a paid service reads in parts for one request"},
		{"summary_tokens", &p.SummaryTokens, tuning.MinSummary, 16000, "most tokens in a summary"},
		{"summary_words", &p.SummaryWords, 10, 8000, "most words asked for in a summary"},
		{"summary_chars", &p.SummaryChars, 80, 64000, "most characters in a summary"},
	}
}

// maxSummaryPrompt is in bytes. The words must fit beside a full conversation.
const maxSummaryPrompt = 4000

// Check returns an error that names the first setting out of its range.
func (p *Policy) Check() error {
	if p.Masking != Batched && p.Masking != Eager && p.Masking != Off {
		return chat.Errorf(chat.CodeBadRequest, "masking is %q; use batched, eager or off", p.Masking)
	}
	if p.DroppedHistory != FollowDropped && p.DroppedHistory != KeepDropped {
		return chat.Errorf(chat.CodeBadRequest, "dropped_history is %q; use follow or keep", p.DroppedHistory)
	}
	if p.Reading != ReadAsNeeded && p.Reading != ReadPassages && p.Reading != ReadWhole {
		return chat.Errorf(chat.CodeBadRequest, "reading is %q; use auto, passages or whole", p.Reading)
	}
	if len(p.SummaryPrompt) > maxSummaryPrompt {
		return chat.Errorf(chat.CodeBadRequest, "summary_prompt has %d bytes; use at most %d",
			len(p.SummaryPrompt), maxSummaryPrompt)
	}
	for _, d := range p.Dials() {
		if *d.Value < d.Min || *d.Value > d.Max {
			return chat.Errorf(chat.CodeBadRequest, "%s is %d; use a number from %d to %d",
				d.Name, *d.Value, d.Min, d.Max)
		}
	}
	return nil
}

// With returns p with the settings in changes, a JSON object. It leaves p untouched.
func (p Policy) With(changes json.RawMessage) (Policy, error) {
	if len(changes) == 0 {
		return p, nil
	}
	p.Maskable = maps.Clone(p.Maskable)
	decoder := json.NewDecoder(bytes.NewReader(changes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		cause := strings.TrimPrefix(err.Error(), "json: ")
		return p, chat.Errorf(chat.CodeBadRequest, "the settings cannot be read: %s", cause)
	}
	p.Masking = Masking(strings.ToLower(string(p.Masking)))
	p.DroppedHistory = DroppedHistory(strings.ToLower(string(p.DroppedHistory)))
	p.Reading = Reading(strings.ToLower(string(p.Reading)))
	return p, p.Check()
}

// For returns the policy that holds at the end of path: p, the conversation's own settings, and its turn's audit mode.
func (p Policy) For(path []chat.Entry) Policy {
	auditedTurn := false
	for i := range path {
		e := &path[i]
		switch {
		case e.Kind == chat.KindSettings:
			if changed, err := p.With(e.Settings); err == nil {
				p = changed
			}
		case e.IsRequest():
			auditedTurn = e.Audit
		case e.IsReply() && e.Message.EndsTurn(), e.Kind == chat.KindNotes: // the notes hold what masks would hide
			auditedTurn = false
		}
	}
	p.Audit = p.Audit || auditedTurn
	return p
}

// AllowsMasks reports whether anything may be masked or folded.
func (p *Policy) AllowsMasks() bool { return p.Masking != Off && !p.Audit }

// Masks reports whether the results of a tool may be masked.
func (p *Policy) Masks(tool string) bool {
	maskable, listed := p.Maskable[tool]
	return maskable || !listed
}
