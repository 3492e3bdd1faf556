package chat

import (
	"errors"
	"slices"
	"time"
)

// Hit is a message that a search found.
type Hit struct {
	Conversation string    `json:"conversation"`
	Title        string    `json:"title"`
	Seq          int       `json:"seq"`
	At           time.Time `json:"at"`
	Speaker      string    `json:"speaker"`
	Text         string    `json:"text"`
}

// Versions returns, for each message of log that has others in its place on other branches, all of them, oldest first.
func Versions(log []Entry) map[int][]int {
	after, followers := make([]int, len(log)+1), map[int][]int{} // the last message up to each entry
	first := make([]int, len(log)+1)                             // the first message that follows each
	for i := range log {
		e := &log[i]
		before := after[e.Parent]
		if after[e.Seq] = before; e.Kind != KindMessage {
			continue
		}
		if after[e.Seq] = e.Seq; first[before] == 0 {
			first[before] = e.Seq
		} else {
			followers[first[before]] = append(followers[first[before]], e.Seq)
		}
	}
	versions := map[int][]int{}
	for seq, others := range followers {
		all := append([]int{seq}, others...)
		for _, one := range all {
			versions[one] = all
		}
	}
	return versions
}

// Leaf returns the newest entry of log that is seq or descends from it.
func Leaf(log []Entry, seq int) int {
	below := make([]bool, len(log)+1)
	below[seq] = true
	for i := seq; i < len(log); i++ {
		if below[log[i].Parent] {
			below[i+1], seq = true, i+1
		}
	}
	return seq
}

// Check returns an error unless e can be the entry numbered seq of a log. It is for entries that come from outside.
func (e *Entry) Check(seq int) error {
	isMessage := e.Kind == KindMessage || e.Kind == KindQueued
	switch {
	case e.Seq != seq || e.Parent < 0 || e.Parent >= seq || e.Target >= seq:
		return errors.New("it is out of order")
	case isMessage != (e.Message != nil), (e.Kind == KindCompaction) != (e.Compaction != nil), (e.Kind == KindSetup) != (e.Setup != nil),
		e.Kind != KindCompaction && (e.Kind == KindMask) != (e.Mask != nil), e.Kind == KindQueued && e.Key == "":
		return errors.New("it does not hold what its kind says")
	case isMessage && !slices.Contains([]Role{System, User, Assistant, Tool}, e.Message.Role):
		return errors.New("its role is unknown")
	case e.Compaction != nil && (e.Compaction.Cut >= seq || e.Compaction.Replaces >= seq):
		return errors.New("it names a later entry")
	}
	return nil
}
