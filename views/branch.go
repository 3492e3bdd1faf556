package views

import (
	"encoding/json"

	"precis/internal/chat"
)

func (t *Thread) attachments(e *chat.Entry) []chat.Entry {
	if !e.IsRequest() || chat.Find(t.Path, e.Seq) == nil {
		return nil
	}
	return chat.Attachments(t.Path, e.Seq)
}

// filesOf returns, as JSON, the files that an edit of a request starts with.
func (t *Thread) filesOf(request *chat.Entry) string {
	type file struct {
		Seq  int    `json:"seq"`
		Name string `json:"name"`
	}
	files := []file{}
	for _, e := range t.attachments(request) {
		files = append(files, file{e.Seq, origin(e.Message)})
	}
	text, _ := json.Marshal(files) // plain data
	return string(text)
}

// continuations returns the messages that follow the thread's last one on other branches, oldest first.
func (t *Thread) continuations() (seqs []int) {
	ends := map[int]bool{} // the entries at which that message is the last
	for i := len(t.Path) - 1; i >= 0 && len(ends) == 0; i-- {
		if t.Path[i].Kind == chat.KindMessage {
			ends[t.Path[i].Seq] = true
		}
	}
	for i := range t.Log {
		switch e := &t.Log[i]; {
		case !ends[e.Parent]:
		case e.Kind == chat.KindMessage && e.Message.Tool != chat.Attachment:
			seqs = append(seqs, e.Seq)
		default:
			ends[e.Seq] = true
		}
	}
	return seqs
}
