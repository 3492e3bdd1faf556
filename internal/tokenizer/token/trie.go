package token

// trie finds the tokens that are recognised before any splitting. Its nodes are numbered, from the root.
type trie struct {
	first [256]bool       // the bytes that start a token
	next  map[int32]int32 // by edge; a missing edge gives the root, to which none leads
	ends  map[int32]bool  // the nodes at which a token ends
}

const root int32 = 0

func newTrie() trie { return trie{next: map[int32]int32{}, ends: map[int32]bool{}} }

func edge(node int32, b byte) int32 { return node<<8 | int32(b) }

func (t *trie) add(token string) {
	if token == "" {
		return
	}
	t.first[token[0]] = true
	node := root
	for i := range len(token) {
		e := edge(node, token[i])
		if t.next[e] == root {
			t.next[e] = int32(len(t.next) + 1)
		}
		node = t.next[e]
	}
	t.ends[node] = true
}

// find returns the bounds of the first token in text, the longest there, or the end of text twice.
func (t *trie) find(text string) (start, end int) {
	for start := range len(text) {
		if !t.first[text[start]] {
			continue
		}
		if length := t.longest(text[start:]); length > 0 {
			return start, start + length
		}
	}
	return len(text), len(text)
}

// longest returns the length of the longest token that text starts with, or 0.
func (t *trie) longest(text string) int {
	length := 0
	node := root
	for i := range len(text) {
		node = t.next[edge(node, text[i])]
		if node == root {
			break
		}
		if t.ends[node] {
			length = i + 1
		}
	}
	return length
}
