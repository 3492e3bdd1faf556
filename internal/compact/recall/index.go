package recall

import (
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

// passageBytes is the size of a passage: two or three sentences, so that many fit in one recall.
const passageBytes = 280

// About how many bytes of memory each part of an index takes, with the slack of growing slices and maps.
const (
	bytesPerPassage = 160
	bytesPerPosting = 10
	bytesPerTerm    = 160
)

// Index knows the passages of one branch by their terms. Its zero value is empty. It is not safe for concurrent use.
type Index struct {
	// Embed, if set, returns the vector of each text, or nil if it cannot. Passages are then also ranked by meaning.
	Embed func(texts []string) []Vector

	marks    []mark // one for each entry that is indexed
	passages []passage
	postings map[string][]posting // the passages that have each term, in order
	length   int                  // of all passages together, in terms
	bytes    int
	stems    words.Stems
	meaning  meaning
	scores   [buffers][]float32 // kept from one search to the next, to spare the collector
}

// mark is where the index stood before an entry.
type mark struct {
	seq      int
	message  *chat.Message
	passages int
}

func (m mark) isOf(e *chat.Entry) bool {
	if m.seq != e.Seq || (m.message == nil) != (e.Message == nil) {
		return false
	}
	return m.message == e.Message || m.message.Text == e.Message.Text // a log that is not stored reuses its numbers
}

type posting struct {
	id    int32
	times uint8
}

type passage struct {
	seq, start, end int
	message         *chat.Message
	at              time.Time
	dateline        *dateline // the one that it stands under, or nil
	speaker         string    // the term of the name of whoever said it, if it is known
	length          int       // in terms
	asks            bool      // it ends as a question does
	key             Key
	vector          Vector
}

func (p *passage) text() string { return p.message.Text[p.start:p.end] }

func (p *passage) shownIn(v *window.View) bool { return v.Shows(p.seq, p.start, p.end) }

// Bytes returns about how much memory the index holds, with the texts that it keeps from being freed.
func (x *Index) Bytes() int { return x.bytes + x.meaning.size() }

// Update brings the index to path. It costs only what path does not share with the last one.
func (x *Index) Update(path []chat.Entry) {
	if x.postings == nil {
		x.postings = map[string][]posting{}
		x.stems = words.Stems{}
	}
	shared := 0 // from the start, since a revision changes a message and leaves those after it
	for shared < min(len(x.marks), len(path)) && x.marks[shared].isOf(&path[shared]) {
		shared++
	}
	x.rewind(shared)
	for i := shared; i < len(path); i++ {
		e := &path[i]
		x.marks = append(x.marks, mark{seq: e.Seq, message: e.Message, passages: len(x.passages)})
		if e.Kind == chat.KindMessage && e.Message.Tool != ToolName {
			x.addMessage(e)
		}
	}
}

func (x *Index) addMessage(e *chat.Entry) {
	speakers := x.speakersIn(e.Message)
	p := passage{seq: e.Seq, message: e.Message, at: e.At, dateline: x.datelineBefore(e)}
	addUpTo := func(to int) {
		from := p.end
		for start, end := range spans(e.Message.Text[from:to], passageBytes) {
			p.start, p.end = from+start, from+end
			p.speaker = speakers.at(p.end)
			x.add(p)
		}
	}
	for _, next := range datelinesIn(e) { // no passage has text from either side of one
		switch {
		case next.date != "":
			addUpTo(next.from)
			p.dateline = &next
		case p.dateline != nil:
			addUpTo(next.from)
			p.dateline = nil
		}
	}
	addUpTo(len(e.Message.Text))
}

// termsOf returns all that a passage is found by: its words, and when it was said.
func (x *Index) termsOf(p *passage) []string {
	when := dateWords(p.at)
	if p.dateline != nil {
		when = p.dateline.date
	}
	return append(x.stems.Terms(p.text()), x.stems.Terms(when)...)
}

func (x *Index) add(p passage) {
	id := int32(len(x.passages))
	p.key = KeyOf(p.text())
	p.asks = isQuestion(p.text())
	p.length = len(x.stems.Terms(p.text()))
	for _, term := range x.termsOf(&p) {
		x.post(term, id)
	}
	x.passages = append(x.passages, p)
	x.length += p.length
	x.bytes += bytesPerPassage + len(p.text())
	x.meaning.waiting = append(x.meaning.waiting, id)
}

// post notes that the newest passage has a term.
func (x *Index) post(term string, id int32) {
	list := x.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].id == id {
		list[last].times++ // a passage is too short for this to overflow
		return
	}
	if list == nil {
		term = strings.Clone(term) // or it would hold on to the whole folded passage
		x.bytes += bytesPerTerm
	}
	x.postings[term] = append(list, posting{id: id, times: 1})
	x.bytes += bytesPerPosting
}

// rewind takes out all but the first so many entries.
func (x *Index) rewind(entries int) {
	if entries == len(x.marks) {
		return
	}
	kept := x.marks[entries].passages
	for id := len(x.passages) - 1; id >= kept; id-- {
		p := &x.passages[id]
		for _, term := range x.termsOf(p) {
			x.unpost(term, int32(id))
		}
		x.length -= p.length
		x.bytes -= bytesPerPassage + len(p.text())
	}
	x.passages = x.passages[:kept]
	x.marks = x.marks[:entries]
	end, _ := slices.BinarySearch(x.meaning.waiting, int32(kept))
	x.meaning.waiting = x.meaning.waiting[:end]
}

func (x *Index) unpost(term string, id int32) {
	list := x.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].id == id {
		x.postings[term] = list[:last]
		x.bytes -= bytesPerPosting
	}
}

// has reports whether a passage has a term.
func (x *Index) has(term string, id int32) bool {
	_, found := slices.BinarySearchFunc(x.postings[term], id, func(p posting, id int32) int { return int(p.id - id) })
	return found
}
