package recall

import (
	"math"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/outline"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

// About how many bytes of memory each part of an index takes, with the slack of growing slices and maps.
const (
	bytesPerPassage = 160
	bytesPerPosting = 10
	bytesPerTerm    = 160
	bytesPerVector  = 56 // besides its numbers
)

// Index is the [Source] for a conversation's own log: a search index of one branch. A recall has four stages, and
// tuning.go has the numbers of each.
//
//  1. Split. Each message is cut into passages of a few sentences, which are indexed by their stemmed words and their
//     date. Their vectors come later, through [Index.Learn].
//
//  2. Rank. A passage's score is its BM25 plus its similarity in meaning, both as z-scores, plus a share of the scores
//     around it. Someone whom the request names counts for more; the model's own words and questions count for less.
//
//  3. Decide. A ranking always has a winner, so whether the request needs anything is judged apart, by how well the
//     relevant passages [match] it and by its [form]. No word is a cue. The first rule that applies decides:
//     - No passage out of view is relevant, or one in view answers better: nothing.
//     - It is a remark that goes on with the current topic: nothing.
//     - It is any other remark, or goes on with the current topic, or no passage fits it well: a few relevant passages.
//     - Otherwise it asks about the past: as many hits as the budget holds.
//
//     Where that gives nothing, the request still gets one passage for a rare name or figure that the view lacks.
//     A search by the recall tool skips this stage, since the model has asked.
//
//  4. Quote. Hits are taken best first while they fit the budget, the first few together with what may correct them.
//     They are returned in the order in which they were said, under their dates.
//
// A request about a document has its own third and fourth stages; see [Index.fromDocuments].
//
// The zero value is an empty index. It is not safe for concurrent use.
type Index struct {
	// Embed, if set, returns the vector of each text, or nil if it cannot. Passages are then also ranked by meaning.
	Embed func(texts []string) []Vector

	entries  []indexedEntry // one for each indexed entry
	passages []passage
	postings map[string][]posting // the inverted index: the passages that have each term, in order
	length   int                  // of all passages together, in terms
	bytes    int
	stems    words.Stems
	meaning  meaning
	buffers  buffers
	outside  outside
}

// outside is what the index of a shortlist knows of all the project, since its own passages are no fair sample of that.
type outside struct {
	passages int
	having   map[string]int // about how many have each term of the query
	neutral  []Vector       // they stand in for the average passage
}

// indexedEntry identifies an entry in the index, and says how many passages came before it.
type indexedEntry struct {
	seq      int
	message  *chat.Message
	passages int
}

func (m indexedEntry) isOf(e *chat.Entry) bool {
	if m.seq != e.Seq || (m.message == nil) != (e.Message == nil) {
		return false
	}
	return m.message == e.Message || m.message.Text == e.Message.Text // a log that is not stored reuses its numbers
}

type posting struct {
	id        int32
	frequency uint8
}

type passage struct {
	seq, start, end int
	message         *chat.Message
	at              time.Time
	dateline        *dateline        // the date that it stands under, or nil
	outline         *outline.Outline // of its message, if that is long
	speaker         string           // the first term of its speaker's name, if that is known
	length          int              // in terms
	isQuestion      bool
	isReply         bool // a copy, since reaching every message would take a fifth of a search
	key             Key
	vector          Vector

	from   *remembered // set if it is from another conversation
	ownSeq int         // otherwise, its seq before a project's index numbered it anew
	opens  bool        // it has nothing to do with the passage before it
}

func (p *passage) text() string { return p.message.Text[p.start:p.end] }

// nextSection returns where the first page or section of a passage's message starts that is after an offset.
func (p *passage) nextSection(offset int) int {
	if p.outline == nil {
		return math.MaxInt
	}
	return p.outline.NextSection(offset)
}

func (p *passage) startsSection() bool { return p.nextSection(p.start-1) == p.start }

// labels returns the page, headings, column names and speaker that a passage stands under.
func (p *passage) labels() (labels []string) {
	if p.outline == nil {
		return nil
	}
	offset := p.start
	if line, _, found := strings.Cut(p.text(), "\n"); found && p.startsSection() { // it stands under its own heading too
		offset += len(line) + len("\n")
	}
	for _, label := range p.outline.Over(offset) {
		if label.Start == 0 && p.message.Tool == chat.Attachment { // the file's name, which every quotation gives
			continue
		}
		labels = append(labels, strings.TrimSpace(label.In(p.message.Text)))
	}
	return labels
}

func (p *passage) shownIn(v *window.View) bool {
	return p.from == nil && v.Shows(p.seq, p.start, p.end)
}

// Bytes returns about how much memory the index holds, with the texts that it keeps from being freed.
func (x *Index) Bytes() int { return x.bytes + x.meaning.bytes }

// Update makes the index that of path. It reindexes only the entries after the prefix that path shares with the last
// one.
func (x *Index) Update(path []chat.Entry) {
	if x.postings == nil {
		x.postings = map[string][]posting{}
		x.stems = words.Stems{}
	}
	shared := 0 // the common prefix; a revision may change any message, so all are compared
	for shared < min(len(x.entries), len(path)) && x.entries[shared].isOf(&path[shared]) {
		shared++
	}
	x.rewind(shared)
	for i := shared; i < len(path); i++ {
		e := &path[i]
		x.entries = append(x.entries, indexedEntry{seq: e.Seq, message: e.Message, passages: len(x.passages)})
		if e.Kind == chat.KindMessage && e.Message.Tool != ToolName {
			x.addMessage(e)
		}
	}
}

func (x *Index) addMessage(e *chat.Entry) {
	speakers := x.speakersIn(e.Message)
	p := passage{seq: e.Seq, message: e.Message, at: e.At, dateline: x.datelineBefore(e, speakers)}
	if len(e.Message.Text) >= tuning.MinDocument && !e.IsReply() {
		p.outline = outline.Of(e.Message.Text)
	}
	addUpTo := func(to int) {
		for from := p.end; from < to; from = p.end {
			section := e.Message.Text[from:min(to, p.nextSection(from))]
			for start, end := range spans(section, passageBytes) {
				p.start, p.end = from+start, from+end
				p.speaker = speakers.at(p.end)
				x.add(p)
			}
		}
	}
	for _, next := range datelinesIn(e) { // a passage never spans a dateline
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

// termsOf returns the terms under which a passage is indexed: its own words, and those of its date and its labels.
func (x *Index) termsOf(p *passage) (all []string, own int) {
	when := dateWords(p.at)
	if p.dateline != nil {
		when = p.dateline.date
	}
	all = x.stems.Terms(p.text())
	return append(all, x.stems.Terms(strings.Join(append(p.labels(), when), "\n"))...), len(all)
}

func (x *Index) add(p passage) {
	id := int32(len(x.passages))
	p.key = KeyOf(p.text())
	p.isReply = p.message.Role == chat.Assistant
	p.isQuestion = endsIn(p.text(), questionMarks)
	var terms []string
	terms, p.length = x.termsOf(&p)
	for _, term := range terms {
		x.post(term, id)
	}
	x.passages = append(x.passages, p)
	x.length += p.length
	x.bytes += bytesPerPassage + len(p.text())
	x.meaning.waiting = append(x.meaning.waiting, id)
}

// post adds a term of the newest passage to the inverted index.
func (x *Index) post(term string, id int32) {
	list := x.postings[term]
	if last := len(list) - 1; last >= 0 && list[last].id == id {
		list[last].frequency = min(list[last].frequency, math.MaxUint8-1) + 1
		return
	}
	if list == nil {
		term = strings.Clone(term) // or it would hold on to the whole folded passage
		x.bytes += bytesPerTerm
	}
	x.postings[term] = append(list, posting{id: id, frequency: 1})
	x.bytes += bytesPerPosting
}

// rewind removes all but the first n entries.
func (x *Index) rewind(n int) {
	if n == len(x.entries) {
		return
	}
	kept := x.entries[n].passages
	for id := len(x.passages) - 1; id >= kept; id-- {
		p := &x.passages[id]
		terms, _ := x.termsOf(p)
		for _, term := range terms {
			x.unpost(term, int32(id))
		}
		x.length -= p.length
		x.bytes -= bytesPerPassage + len(p.text())
	}
	x.passages = x.passages[:kept]
	x.entries = x.entries[:n]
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
