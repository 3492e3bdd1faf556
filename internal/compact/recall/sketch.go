package recall

import (
	"cmp"
	"hash/crc32"
	"slices"

	"precis/internal/chat"
)

// Sketch is what a [Project] knows of a conversation without reading its log: enough to tell which of its sections are
// worth reading for a query. It has none of the text, and is about a third of its size.
type Sketch struct {
	Service   string // the hosted one to which all of the conversation was said, or ""
	Sections  []Section
	Datelines []string
}

// Section is up to sectionPassages passages that follow one another.
type Section struct {
	Places []Place
	Terms  []uint32 // the hashes of their terms, each once
	Signs  []Signs  // of those of their vectors that have been made
}

// Place says where the log has a passage.
type Place struct {
	Seq, Start, End int32 // the entry may be a revision
	Turn            int32 // as for a chat.Source
	Dateline        int32 // its place among the sketch's, from 1; or 0
	Timed           bool  // the entry's time is when it was said
}

// Signs has a bit for each of the first components of a vector. The more of them two vectors share, the more alike
// they are.
type Signs [signWords]uint64

const wordBits = 64

func signsOf(v Vector) (signs Signs) {
	for i, component := range v[:min(len(v), signWords*wordBits)] {
		if component > 0 {
			signs[i/wordBits] |= 1 << (i % wordBits)
		}
	}
	return signs
}

func hashOf(term string) uint32 { return crc32.ChecksumIEEE([]byte(term)) }

// Bytes returns about how much memory the sketch holds.
func (s *Sketch) Bytes() (bytes int) {
	const perSection, perPlace, perTerm, perSigns = 72, 24, 4, signWords * wordBits / 8
	for _, section := range s.Sections {
		bytes += perSection + perPlace*len(section.Places) + perTerm*len(section.Terms) + perSigns*len(section.Signs)
	}
	return bytes
}

// Sketcher makes the sketch of a conversation.
type Sketcher struct {
	index Index
	path  []chat.Entry // its messages that other conversations may quote
	all   []chat.Entry
}

// NewSketcher returns the sketcher of a whole log. Only its active branch counts.
func NewSketcher(log []chat.Entry) *Sketcher {
	s := &Sketcher{all: chat.Path(log, len(log))}
	s.index.Update(nil)
	undone := chat.Undone(s.all)
	echoes := false
	for _, e := range s.all {
		switch {
		case e.Remembers():
			echoes = true
		case e.IsReply() && echoes:
			// It repeats another conversation, and would pass for a newer statement, even once that one is deleted.
			// Or it answers a question about the user without one, and so is a guess, or "I cannot know that".
			echoes = false
		case e.Kind == chat.KindMessage && !undone[e.Seq] && e.Message.Role != chat.System:
			s.path = append(s.path, e)
			echoes = e.IsRequest() && s.asksAboutUser(e.Message.Text)
		}
	}
	s.index.Update(s.path)
	// Tools' results are found by their words. They are most of an agent's run, and would take hours to embed.
	s.index.meaning.waiting = slices.DeleteFunc(s.index.meaning.waiting, s.isResult)
	return s
}

func (s *Sketcher) asksAboutUser(text string) bool {
	return isPersonal(text) && s.index.formOf(text) == question && len(s.index.speakersIn(&chat.Message{Text: text})) == 0
}

func (s *Sketcher) isResult(id int32) bool { return s.index.passages[id].message.IsResult() }

// Learn adds vectors, which must all be of one model.
func (s *Sketcher) Learn(vectors map[Key]Vector) { s.index.meaning.add(vectors) }

// Unembedded is as for an [Index].
func (s *Sketcher) Unembedded(most int) (texts []string, all int) { return s.index.Unembedded(most) }

// Sketch returns the sketch, with the vectors that have been learned.
func (s *Sketcher) Sketch() *Sketch {
	x := &s.index
	x.link()
	sketch := &Sketch{Service: serviceOf(s.all), Sections: make([]Section, sectionOf(len(x.passages)+sectionPassages-1))}
	isTranscript := x.isTranscript()
	var last *dateline
	var turn int32
	for id := range x.passages {
		p := &x.passages[id]
		place := Place{Start: int32(p.start), End: int32(p.end), Timed: x.dateOf(int32(id)) != ""}
		e := chat.Find(s.path, p.seq)
		place.Seq = int32(cmp.Or(e.RevisedBy, e.Seq))
		if e.IsRequest() {
			turn = int32(e.Original())
		} else if e.Message.Tool != chat.Attachment { // which comes before its request
			place.Turn = turn
		}
		if d := p.trustedDateline(isTranscript); d != nil {
			if d != last {
				sketch.Datelines = append(sketch.Datelines, d.date)
			}
			last = d
			place.Dateline = int32(len(sketch.Datelines))
		}
		section := &sketch.Sections[sectionOf(id)]
		section.Places = append(section.Places, place)
		if p.vector != nil {
			section.Signs = append(section.Signs, signsOf(p.vector))
		}
	}
	for term, postings := range x.postings {
		hash := hashOf(term)
		for i, p := range postings {
			if at := sectionOf(int(p.id)); i == 0 || at != sectionOf(int(postings[i-1].id)) {
				sketch.Sections[at].Terms = append(sketch.Sections[at].Terms, hash)
			}
		}
	}
	return sketch
}

func sectionOf(passage int) int { return passage / sectionPassages }

// serviceOf returns the hosted service that has had every message of a path, or "".
func serviceOf(path []chat.Entry) (service string) {
	for e := range chat.NewestMessages(path) {
		m := e.Message
		switch {
		case service == "" && m.IsRequest(): // nobody knows where it went
			return ""
		case m.Role != chat.Assistant, !m.Generated && chat.Proxied(path): // a client's own history went with its request
		case m.Service == "", service != "" && m.Service != service:
			return ""
		default:
			service = m.Service
		}
	}
	return service
}
