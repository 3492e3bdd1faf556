package chat

import "slices"

// Need is how much of a document a request needs.
type Need string

// The needs.
const (
	NeedNothing  Need = "nothing"  // the request seems to be about something else
	NeedPassages Need = "passages" // those that bear on it
	NeedNotes    Need = "notes"    // all: notes are taken on each part, and the reply is written from those
	NeedSearch   Need = "search"   // the same, in small parts, since each thing of a kind is to be found
	NeedRewrite  Need = "rewrite"  // all: each part is written anew, as in a translation, and the parts are the reply
)

// Reading says how the latest request is answered from documents: texts that are too large for the window.
type Reading struct {
	Need      Need  `json:"need"`
	Documents []int `json:"documents,omitempty"` // the numbers of their messages
	Audit     bool  `json:"audit,omitempty"`     // the conversation itself is read, in place of documents
	// Question is where the request stands in a message that also holds a document. If it is empty, the system prompt
	// has the request.
	Question *Span `json:"question,omitempty"`
}

// InParts reports whether r, which may be nil, reads all of its text.
func (r *Reading) InParts() bool {
	return r != nil && (r.Need == NeedNotes || r.Need == NeedSearch || r.Need == NeedRewrite)
}

// Part is what the model wrote for one part of a reading.
type Part struct {
	// Round is 0 for the text itself. Each later round reads the notes of the one before, which were too long.
	Round   int    `json:"round,omitempty"`
	Span           // of the round's text
	Where   string `json:"where"` // the same in words, such as "lines 1-80"
	Text    string `json:"text"`
	Nothing bool   `json:"nothing,omitempty"` // the model says that the part has nothing for the request
	Failure string `json:"failure,omitempty"` // why Text is missing or incomplete
}

// Failed reports whether the part was not read, or not in full.
func (p Part) Failed() bool { return p.Failure != "" }

// Progress is how far the latest request's reading has come.
type Progress struct {
	Reading *Reading // nil if it has none
	Seq     int      // of the reading's entry
	Parts   []Part
	Noted   bool // its notes are stored
	Pause   int  // the number of the entry that says that the user has stopped it, or 0
}

// AwaitsParts reports whether the request has a reading in parts that has not come to its notes.
func (p Progress) AwaitsParts() bool { return p.Reading.InParts() && !p.Noted }

// ProgressOf returns the state of the newest reading since the latest request of path.
func ProgressOf(path []Entry) (p Progress) {
	var undone []int
	for i := len(path) - 1; i >= 0 && !path[i].IsRequest(); i-- {
		switch e := &path[i]; e.Kind {
		case KindUndo:
			undone = append(undone, e.Target)
		case KindPause:
			if p.Pause == 0 && p.Parts == nil && !slices.Contains(undone, e.Seq) {
				p.Pause = e.Seq
			}
		case KindNotes:
			p.Noted = true
		case KindPart:
			p.Parts = append(p.Parts, *e.Part)
		case KindReading:
			p.Reading, p.Seq = e.Reading, e.Seq
			slices.Reverse(p.Parts)
			return p
		}
	}
	return Progress{}
}

// TurnStart returns the number of the latest request of path, or of the first message that came with it.
func TurnStart(path []Entry) (seq int) {
	for i := len(path) - 1; i >= 0; i-- {
		switch e := &path[i]; {
		case e.IsRequest(), seq > 0 && e.Kind == KindMessage && e.Message.Tool == Attachment:
			seq = e.Seq
		case seq > 0:
			return seq
		}
	}
	return seq
}
