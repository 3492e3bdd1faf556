package chat

import "time"

// Hit is a message that a search found. With a Seq of 0 it is a conversation that was found by its title or tags.
type Hit struct {
	Conversation string    `json:"conversation"`
	Title        string    `json:"title"`
	Seq          int       `json:"seq"`
	At           time.Time `json:"at"`
	Speaker      string    `json:"speaker"`
	Text         string    `json:"text"`
}

// Versions returns, for each message of log that has others in its place on other branches, all of them, oldest first.
// Attachments count as part of their request.
func Versions(log []Entry) map[int][]int {
	lastMessage := make([]int, len(log)+1) // up to each entry, on its branch
	firstAfter := make([]int, len(log)+1)  // the first message that followed each message
	siblings := map[int][]int{}            // the later ones that followed the same message, by that first
	for i := range log {
		e := &log[i]
		before := lastMessage[e.Parent]
		if e.Kind != KindMessage || e.Message.Tool == Attachment {
			lastMessage[e.Seq] = before
			continue
		}
		lastMessage[e.Seq] = e.Seq
		if first := firstAfter[before]; first != 0 {
			siblings[first] = append(siblings[first], e.Seq)
		} else {
			firstAfter[before] = e.Seq
		}
	}
	versions := map[int][]int{}
	for first, others := range siblings {
		all := append([]int{first}, others...)
		for _, seq := range all {
			versions[seq] = all
		}
	}
	return versions
}

// Leaf returns the newest entry of log that is seq or descends from it.
func Leaf(log []Entry, seq int) int {
	descends := make([]bool, len(log)+1)
	descends[seq] = true
	leaf := seq
	for i := seq; i < len(log); i++ {
		if descends[log[i].Parent] {
			leaf = i + 1
			descends[leaf] = true
		}
	}
	return leaf
}
