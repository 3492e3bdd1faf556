package store

import (
	"context"
	"database/sql"
	"math"
	"slices"

	"precis/internal/chat"
)

// A client's session has runs, sub-agents and side requests. Nothing but time says which run started one of the others,
// so each belongs to the run that was at work when it began, or else to the nearest. If several were, to all of them.

// Family is the sub-agents and side requests of some runs, by id, the most recently changed first.
type Family struct {
	Own    []string // listed under these runs, and under no other
	Shared []string // listed under another run too
	Filed  []string // starred, tagged, renamed or archived, and so listed by themselves
}

// member is a conversation of a session.
type member struct {
	id               string
	created, updated int64
	isRun, isMinor   bool
	runs             []string // that it belongs to
}

// session is those members that are no runs, the most recently changed first.
type session []member

func (s *Store) session(ctx context.Context, name string) (session, error) {
	scan := func(rows *sql.Rows) (m member, err error) {
		err = rows.Scan(&m.id, &m.created, &m.updated, &m.isRun, &m.isMinor)
		return m, err
	}
	members, err := query(ctx, s.reader, scan, `SELECT id, created, updated, tier = '', `+minor+` FROM conversations
		WHERE session = $1 AND messages > 0 ORDER BY updated DESC, id`, name)
	var runs, others []member
	for _, m := range members {
		if m.isRun {
			runs = append(runs, m)
		} else {
			others = append(others, m)
		}
	}
	for i := range others {
		others[i].runs = nearest(runs, others[i].created)
	}
	return others, err
}

// nearest returns the runs that were at work at a moment, or else came closest to it.
func nearest(runs []member, moment int64) (ids []string) {
	least := int64(math.MaxInt64)
	for _, run := range runs {
		distance := max(run.created-moment, moment-run.updated, 0)
		if distance < least {
			least, ids = distance, ids[:0]
		}
		if distance == least {
			ids = append(ids, run.id)
		}
	}
	return ids
}

// under returns the ids of those that are listed under a run.
func (s session) under(run string) (ids []string) {
	for _, m := range s {
		if m.isMinor && slices.Contains(m.runs, run) {
			ids = append(ids, m.id)
		}
	}
	return ids
}

func (m member) runsAmong(ids map[string]bool) (count int) {
	for _, run := range m.runs {
		if ids[run] {
			count++
		}
	}
	return count
}

// Family returns the sub-agents and side requests of the runs among some conversations, but for those among them too.
func (s *Store) Family(ctx context.Context, chosen ...chat.Conversation) (family Family, err error) {
	ids := map[string]bool{}
	for _, c := range chosen {
		ids[c.ID] = true
	}
	seen := map[string]bool{}
	for _, c := range chosen {
		if c.Session == "" || seen[c.Session] {
			continue
		}
		seen[c.Session] = true
		members, err := s.session(ctx, c.Session)
		if err != nil {
			return Family{}, err
		}
		family.add(members, ids)
	}
	return family, nil
}

func (f *Family) add(members session, chosen map[string]bool) {
	for _, m := range members {
		switch runs := m.runsAmong(chosen); {
		case runs == 0 || chosen[m.id]:
		case !m.isMinor:
			f.Filed = append(f.Filed, m.id)
		case runs < len(m.runs):
			f.Shared = append(f.Shared, m.id)
		default:
			f.Own = append(f.Own, m.id)
		}
	}
}

// countUnder gives each run among some conversations the number of those that are listed under it.
func (s *Store) countUnder(ctx context.Context, all []chat.Conversation) (err error) {
	sessions := map[string]session{}
	for i, c := range all {
		if c.Session == "" || c.Tier != "" {
			continue
		}
		if _, known := sessions[c.Session]; !known {
			if sessions[c.Session], err = s.session(ctx, c.Session); err != nil {
				return err
			}
		}
		all[i].Under = len(sessions[c.Session].under(c.ID))
	}
	return nil
}

// listUnder is List for what is under a run.
func (s *Store) listUnder(ctx context.Context, id string, offset, limit int) ([]chat.Conversation, error) {
	run, err := s.Conversation(ctx, id)
	if err != nil || run.Under == 0 {
		return nil, err
	}
	members, err := s.session(ctx, run.Session)
	if err != nil {
		return nil, err
	}
	ids := members.under(run.ID)
	return s.Conversations(ctx, ids[min(offset, len(ids)):min(offset+limit, len(ids))])
}
