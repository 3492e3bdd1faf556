package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// passageBytes is the size of a passage: two or three sentences, so that several fit in one recall.
const passageBytes = 280

// What a passage's match weighs.
const (
	usualTerms    = 20.0 // in a passage
	lengthPenalty = 0.25 // how far a longer passage counts for less, since it matches more by chance
	ownWords      = 1.3  // the user's count for more than the model's or a tool's
)

// About how many bytes of memory each part of an index takes, with the slack of growing slices and maps.
const (
	bytesPerPassage = 64
	bytesPerPosting = 6
	bytesPerTerm    = 80
)

// Index knows the passages of one branch by their terms. Its zero value is empty. It is not safe for concurrent use.
type Index struct {
	// Meaning, if set, ranks passages by what they mean as well.
	Meaning *Meaning

	entries     int // how many are indexed
	lastSeq     int // and the number of the last
	passages    []passage
	postings    map[string][]int32 // the passages that have each term, in order
	corrections []int32            // the passages in which the user corrects something
	scores      []float32          // kept from one search to the next, to spare the collector
	bytes       int
}

type passage struct {
	seq, start, end int
	message         *chat.Message
	weight          float32
}

func (p *passage) text() string { return p.message.Text[p.start:p.end] }

func (p *passage) shownIn(v *window.View) bool { return v.Shows(p.seq, p.start, p.end) }

func (p *passage) quote() chat.Passage {
	return chat.Passage{Seq: p.seq, Speaker: p.message.Speaker(), Text: strings.TrimSpace(p.text())}
}

// Bytes returns about how much memory the index holds, with the texts that it keeps from being freed.
func (x *Index) Bytes() int { return x.bytes + x.Meaning.size() }

// Update brings the index to path, which usually extends the last one. What has been undone is left out.
func (x *Index) Update(path []chat.Entry) {
	if !x.leadsTo(path) {
		*x = Index{Meaning: x.Meaning, postings: map[string][]int32{}}
	}
	added := path[x.entries:]
	undone := chat.Undone(added)
	for i := range added {
		e := &added[i]
		if e.Kind != chat.KindMessage || e.Message.Tool == ToolName || undone[e.Seq] {
			continue
		}
		for start, end := range spans(e.Message.Text, passageBytes) {
			x.add(passage{seq: e.Seq, start: start, end: end, message: e.Message})
		}
	}
	x.entries = len(path)
	x.lastSeq = chat.LastSeq(path)
}

// leadsTo reports whether path only adds to what is indexed: it is the same branch, and takes no message back.
func (x *Index) leadsTo(path []chat.Entry) bool {
	if x.postings == nil || x.entries > len(path) || chat.LastSeq(path[:x.entries]) != x.lastSeq {
		return false
	}
	indexed := path[:x.entries]
	for seq := range chat.Undone(path[x.entries:]) {
		target := chat.Find(indexed, seq)
		if target != nil && slices.Contains([]chat.Kind{chat.KindMessage, chat.KindUndo}, target.Kind) {
			return false
		}
	}
	return true
}

func (x *Index) add(p passage) {
	id := int32(len(x.passages))
	length := 0
	for term := range terms(p.text()) {
		length++
		x.post(term, id)
	}
	p.weight = 1 / (1 - lengthPenalty + lengthPenalty*float32(length)/usualTerms)
	if p.message.IsRequest() {
		p.weight *= ownWords
		if hasCue(p.text(), correcting) {
			x.corrections = append(x.corrections, id)
		}
	}
	x.passages = append(x.passages, p)
	x.bytes += bytesPerPassage + len(p.text())
}

// post notes that the newest passage has a term.
func (x *Index) post(term string, id int32) {
	list, known := x.postings[term]
	if known && list[len(list)-1] == id {
		return
	}
	if !known {
		term = strings.Clone(term) // or it would hold on to the whole folded passage
		x.bytes += bytesPerTerm
	}
	x.postings[term] = append(list, id)
	x.bytes += bytesPerPosting
}
