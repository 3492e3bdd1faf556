// Package transfer imports and exports conversations, in our own format and in those of other programs.
package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"precis/internal/chat"
)

// The limits of an import.
const (
	MaxConversation = 256 << 20  // bytes of JSON in one conversation
	MaxValues       = 10_000_000 // in that JSON
	MaxDepth        = 200        // of nesting
	MaxTreeDepth    = 10_000     // the same for LibreChat, which nests two levels for each message
	MaxSkipped      = 100_000    // items of one file
	MaxMembers      = 200_000    // files in an archive or a folder
	MaxUnpacked     = 8 << 30    // bytes that an archive's JSON files unpack to
)

// Conversation is a conversation with its log, as it is imported or exported.
type Conversation struct {
	chat.Conversation
	Log     []chat.Entry
	Origin  string // the same for the same conversation, however its file was saved
	LeftOut LeftOut
	Family  []*Conversation // a run's sub-agents and side requests, if they share its export
	// InProject is its project, as far as an export has it, or nil if it is in none.
	InProject *chat.Project
}

// Found is called with each conversation of a file, or with the reason why one was skipped. An error ends the reading.
type Found func(c *Conversation, skipped error) error

var errNoConversation = errors.New("it is no conversation in a known format")

// reader turns the JSON values of one file into conversations. A value is either a whole conversation or, in JSON
// Lines, one line of it.
type reader struct {
	found      Found
	known      bool           // some value was in a known format
	skipped    []error        // skipped items, reported only once the format is known
	firstError error          // what was wrong with the first value, if it was no JSON
	lines      []gjson.Result // of the conversation that is being gathered
	size       int
	count      int
}

// Read reads JSON or JSON Lines, in UTF-8 or, with a byte-order mark, UTF-16.
func Read(content io.Reader, found Found) error {
	r := &reader{found: found}
	// Unlike plain.Reader this lets invalid bytes through, so that they cost one item and not the rest of the file.
	content = transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	err := (&splitter{take: r.take, endList: r.flush}).split(content)
	if err == nil {
		err = r.flush()
	}
	if r.known || err != nil {
		return err
	} else if r.firstError != nil {
		return &damagedError{r.firstError}
	}
	return ErrForeign
}

// damagedError is an ErrForeign for a file that starts as JSON, and may have been an export.
type damagedError struct{ cause error }

func (e *damagedError) Error() string {
	return fmt.Sprintf("its first item cannot be read, since %v; mend the file, or export it again", e.cause)
}

func (e *damagedError) Unwrap() error { return ErrForeign }

func (r *reader) take(text string, err error) error {
	r.count++
	if err == nil {
		err = check(text)
	}
	if err != nil {
		if r.count == 1 && !errors.Is(err, errStray) {
			r.firstError = err
		}
		return r.skip(err)
	}
	value := gjson.Parse(text)
	// Test for a typed line first: it may hold messages, as a logged request does, and pass for a conversation.
	if value.Get("type").Exists() && isLine(value) {
		return r.addLine(value)
	} else if read := formatOf(value); read != nil {
		return r.emit(read(value))
	} else if isLine(value) || belongs(r.lines, value) {
		return r.addLine(value)
	}
	return r.skip(errNoConversation)
}

func check(text string) error {
	switch {
	case chat.MoreValues(text, MaxValues):
		return fmt.Errorf("it holds more than %s JSON values", chat.Number(MaxValues))
	case !gjson.Valid(text):
		return fmt.Errorf("it is no valid JSON (%w)", json.Unmarshal([]byte(text), new(json.RawMessage)))
	case !utf8.ValidString(text):
		return errors.New("it is not valid UTF-8")
	}
	return nil
}

func (r *reader) addLine(line gjson.Result) (err error) {
	if startsAnother(r.lines, line) {
		err = r.flush()
	}
	r.lines = append(r.lines, line)
	r.size += len(line.Raw)
	if r.size > MaxConversation {
		return fmt.Errorf("a conversation may have %d MB; split the file", MaxConversation>>20)
	}
	return err
}

func (r *reader) skip(why error) error {
	const maxUnknown = 100 // unknown items after which the file is refused
	why = fmt.Errorf("item %d was skipped: %w", r.count, why)
	if r.known {
		return r.found(nil, why)
	}
	r.skipped = append(r.skipped, why)
	if len(r.skipped) <= maxUnknown {
		return nil
	}
	if r.lines == nil || formatOfLines(r.lines) == nil {
		return ErrForeign
	}
	return r.recognise()
}

func (r *reader) flush() error {
	lines := r.lines
	r.lines = nil
	r.size = 0
	if lines == nil {
		return nil
	} else if read := formatOfLines(lines); read != nil {
		return read(lines, r.emit)
	}
	return r.skip(errNoConversation)
}

// recognise records that the file is in a known format, and reports the items that were skipped before that.
func (r *reader) recognise() error {
	skipped := r.skipped
	r.known, r.skipped = true, nil
	for _, why := range skipped {
		if err := r.found(nil, why); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emit(c *Conversation, skipped error) error {
	if err := r.recognise(); err != nil {
		return err
	}
	if skipped != nil {
		name := fmt.Sprint("item ", r.count)
		if c != nil && c.Title != "" {
			name = fmt.Sprintf("%q", c.Title)
		}
		return r.found(nil, fmt.Errorf("%s was skipped: %w", name, skipped))
	}
	for _, each := range c.withFamily() {
		if err := r.found(each, nil); err != nil {
			return err
		}
	}
	return nil
}
