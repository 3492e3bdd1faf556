package window

import (
	"slices"

	"precis/internal/chat"
)

// candidate is a message that masking would make smaller.
type candidate struct {
	chat.Masked
	index int // in Items
	freed int
	stale bool // the model is unlikely to miss it
}

// candidates are in the order of the view.
type candidates []candidate

func (all candidates) from(index int) candidates {
	i, _ := slices.BinarySearchFunc(all, index, func(c candidate, index int) int { return c.index - index })
	return all[i:]
}

func (all candidates) stale() candidates {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.stale })
}

func (all candidates) freed() (n int) {
	for i := range all {
		n += all[i].freed
	}
	return n
}

// fresh returns the tokens freed that the model may miss.
func (all candidates) fresh() int { return all.freed() - all.stale().freed() }

func (all candidates) masked() (masked []chat.Masked) {
	for i := range all {
		masked = append(masked, all[i].Masked)
	}
	return masked
}

// oldMasks returns what the policy allows to be masked: answered observations but the newest, the bulk of the
// replies that led to them, and every picture but the newest.
func (v *View) oldMasks() candidates {
	if v.Policy.Masking == Off || v.Policy.Audit {
		return nil
	}
	recent, picture := v.recent(), v.newestPicture()
	return v.masksWhere(func(i int) bool {
		switch m := v.Items[i].Original; {
		case v.Items[i].restored:
			return false
		case len(m.Media) > 0:
			return i != picture
		case m.Role == chat.Note:
			return i < recent && m.Name != string(chat.KindMask) && !v.Shifts() // a ledger stays until the next compaction
		case !m.IsObservation():
			return i < recent && !v.Shifts() // what is left of a reply is written anew, which is no deletion
		default:
			return i < recent && v.Policy.Masks(m.Tool) && (!v.Shifts() || len(m.Text) > shortObservation)
		}
	})
}

// Shifts reports whether the engine can be expected to reuse its cache across a deletion.
func (r *Rules) Shifts() bool { return r.Policy.CacheShift && !r.Model.NoShift }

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

func (v *View) newestPicture() int {
	i := len(v.Items) - 1
	for i >= 0 && len(v.Items[i].Original.Media) == 0 {
		i--
	}
	return i
}

// masksWhere returns the chosen messages that the model has answered and that masking would make smaller.
func (v *View) masksWhere(chosen func(i int) bool) (found candidates) {
	for i := range v.Items[:v.unread] {
		if v.Items[i].Masked != nil || v.Items[i].Pinned || !chosen(i) || !v.hasBulk(i) {
			continue
		}
		item := v.Items[i]
		masked := chat.Masked{Seq: item.Seq, Tokens: item.Tokens}
		if m := item.Original; m.IsObservation() {
			masked.Tokens = v.Count(m.Text) + len(m.Media)*v.Model.PerMedia
		}
		item.Masked = &masked
		if freed := item.Tokens - v.size(&item, i); freed > 0 {
			masked.Left = v.Count(v.Shown(&item).Text)
			found = append(found, candidate{Masked: masked, index: i, freed: freed})
		}
	}
	return found
}

// hasBulk reports whether the message at index i has anything that a mask takes.
func (v *View) hasBulk(i int) bool {
	m := v.Items[i].Original
	for _, call := range m.Calls {
		if len(call.Arguments) > longArgument {
			return true
		}
	}
	return m.IsObservation() || m.Role == chat.Note || m.Reasoning != "" || len(m.Media) > 0
}
