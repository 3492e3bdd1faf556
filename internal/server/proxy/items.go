package proxy

import "strings"

// items splits a JSON array or object, which starts with opener, at its top-level commas. It does not validate an item,
// since most messages of a request were validated in an earlier one. That makes it about five times as fast as gjson's
// Valid and ForEach.
func items(text string, opener byte) (all []string, ok bool) {
	text = strings.Trim(text, " \t\r\n")
	if !enclosed(text, opener) {
		return nil, false
	}
	start, depth := 1, 0
	for i := 1; i < len(text)-1 && depth >= 0; i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
			if i < 0 {
				return nil, false
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',':
			if depth == 0 {
				all = append(all, text[start:i])
				start = i + 1
			}
		}
	}
	if last := text[start : len(text)-1]; all != nil || strings.Trim(last, " \t\r\n") != "" {
		all = append(all, last)
	}
	return all, depth == 0
}

func enclosed(text string, opener byte) bool {
	closer := opener + 2 // as ] follows [, and } follows {
	return len(text) >= 2 && text[0] == opener && text[len(text)-1] == closer
}

// endOfString returns the index of the quote that closes the one at i, or -1.
func endOfString(text string, i int) int {
	for {
		next := strings.IndexByte(text[i+1:], '"')
		if next < 0 {
			return -1
		}
		i += next + 1
		if escapes := i - len(strings.TrimRight(text[:i], `\`)); escapes%2 == 0 {
			return i
		}
	}
}
