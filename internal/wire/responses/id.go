package responses

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// The prefixes of ids.
const (
	responsePrefix   = "resp"
	messagePrefix    = "msg"
	reasoningPrefix  = "rs"
	callPrefix       = "fc"
	compactionPrefix = "cmp"
	otherPrefix      = "itm" // for any other item that a service gives
)

// ID names a response. It says where the reply is stored, so that it needs no index and holds across restarts.
type ID struct {
	Conversation string
	Key          string // of the reply's entry
}

func (id ID) String() string { return responsePrefix + "_" + id.Conversation + "_" + id.Key }

// item returns the id of the response's nth item among those with a prefix.
func (id ID) item(prefix string, n int) string {
	return prefix + "_" + id.Conversation + "_" + id.Key + "_" + strconv.Itoa(n)
}

// ParseID reads the id of a response, and reports whether it can be one of ours.
func ParseID(text string) (ID, bool) {
	fields := split(text)
	if len(fields) != 3 || fields[0] != responsePrefix {
		return ID{}, false
	}
	return ID{Conversation: fields[1], Key: fields[2]}, fields[1] != "" && fields[2] != ""
}

// Reference names one item of a response's output.
type Reference struct {
	ID
	prefix string
	n      int
}

// ParseReference reads the id of an item, and reports whether it can be one of ours.
func ParseReference(text string) (Reference, bool) {
	fields := split(text)
	if len(fields) != 4 {
		return Reference{}, false
	}
	n, err := strconv.Atoi(fields[3])
	id := ID{Conversation: fields[1], Key: fields[2]}
	return Reference{ID: id, prefix: fields[0], n: n}, err == nil && n >= 0 && id.Conversation != "" && id.Key != ""
}

// Compaction is what a compaction item holds: not a summary, but the entry at which the whole history ends.
type Compaction struct {
	Conversation string
	Seq          int
	System       string // from the messages that opened the input, which the log does not have as messages
}

func (c Compaction) id() string {
	return compactionPrefix + "_" + c.Conversation + "_" + strconv.Itoa(c.Seq)
}

func (c Compaction) String() string {
	return c.id() + "_" + base64.StdEncoding.EncodeToString([]byte(c.System))
}

// ParseCompaction reads the content of a compaction item, and reports whether it can be one of ours.
func ParseCompaction(text string) (Compaction, bool) {
	fields := split(text)
	if len(fields) != 4 || fields[0] != compactionPrefix {
		return Compaction{}, false
	}
	seq, badSeq := strconv.Atoi(fields[2])
	system, badSystem := base64.StdEncoding.DecodeString(fields[3])
	c := Compaction{Conversation: fields[1], Seq: seq, System: string(system)}
	return c, badSeq == nil && badSystem == nil && seq > 0 && c.Conversation != ""
}

// split returns the fields of an id, or one more than any of ours has.
func split(text string) []string {
	const tooMany = 5
	return strings.SplitN(text, "_", tooMany)
}
