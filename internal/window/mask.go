package window

import "precis/internal/chat"

// masks is a set of messages that could be masked, with what that would free and cost.
type masks struct {
	masked []chat.Masked
	freed  int
	first  int // index in Items of the first of them
}

// oldMasks returns what the policy allows to be masked: answered observations but the newest, and the bulk of the
// replies that led to them.
func (v *View) oldMasks() masks {
	if v.Policy.Masking == Off || v.Policy.Audit {
		return masks{}
	}
	recent := v.recent()
	return v.masksWhere(func(i int) bool {
		m := v.Items[i].Original
		return i < recent && (!m.IsObservation() || v.Policy.Masks(m.Tool))
	})
}

// recent returns the index from which the policy keeps everything whole.
func (v *View) recent() int {
	i, kept := len(v.Items), 0
	for i > 0 && kept < v.Policy.Keep {
		if i--; v.Items[i].Original.IsObservation() {
			kept++
		}
	}
	return min(i, v.unread)
}

// masksWhere returns the chosen messages that the model has answered and that masking would make smaller.
func (v *View) masksWhere(chosen func(i int) bool) masks {
	var found masks
	for i := range v.Items[:v.unread] {
		if v.Items[i].Masked != nil || !chosen(i) || !v.hasBulk(i) {
			continue
		}
		item := v.Items[i]
		masked := chat.Masked{Seq: item.Seq, Tokens: item.Tokens}
		if item.Original.IsObservation() {
			masked.Tokens = v.Count(item.Original.Text)
		}
		item.Masked = &masked
		if freed := item.Tokens - v.size(&item, i); freed > 0 {
			masked.Left = v.Count(v.Shown(&item).Text)
			if len(found.masked) == 0 {
				found.first = i
			}
			found.masked, found.freed = append(found.masked, masked), found.freed+freed
		}
	}
	return found
}

// hasBulk reports whether the message at index i has anything that a mask takes.
func (v *View) hasBulk(i int) bool {
	m := v.Items[i].Original
	if m.Role != chat.Assistant {
		return m.IsObservation()
	}
	for _, call := range m.Calls {
		if len(call.Arguments) > longArgument {
			return true
		}
	}
	return m.Reasoning != ""
}
