package main

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tidwall/gjson"
)

// memora returns a conversation for each named persona, or for all.
func (s *setup) memora(ctx context.Context, names []string) (all []conversation, _ error) {
	var known []string
	for _, p := range s.sources.memora {
		name := path.Base(p.Path)
		known = append(known, name)
		if len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		files := []string{"evaluation_questions_" + name + ".json"}
		for i := range p.Sessions {
			files = append(files, fmt.Sprintf("conversations/session_%04d.json", i+1))
		}
		contents, err := s.readFolder(ctx, p.source, files)
		if err != nil {
			return nil, err
		}
		all = append(all, readMemora(name, contents[0], contents[1:]))
	}
	return all, checkAmong(known, "conversation", names...)
}

// readMemora takes for a question's evidence the turns that are marked as worth remembering, in the sessions that
// it names. A question that has none is left out.
func readMemora(name string, questions []byte, sessions [][]byte) conversation {
	c := conversation{name: name}
	marked := map[int64][]turn{} // by session
	for _, session := range sessions {
		id := gjson.GetBytes(session, "session_id").Int()
		for _, said := range gjson.GetBytes(session, "conversation").Array() {
			t := turn{text: said.Get("message").Str, isUsers: said.Get("speaker").Str == "user_agent"}
			c.turns = append(c.turns, t)
			if said.Get("share_memory").Bool() {
				marked[id] = append(marked[id], t)
			}
		}
	}
	for _, asked := range gjson.GetBytes(questions, "questions|@values|@flatten").Array() {
		q := question{text: asked.Get("question").Str}
		named := map[int64]bool{}
		findSessions(asked.Get("memory_evidence"), named)
		for _, id := range slices.Sorted(maps.Keys(named)) {
			q.evidence = append(q.evidence, marked[id]...)
		}
		if q.evidence != nil {
			c.questions = append(c.questions, q)
		}
	}
	return c
}

// findSessions notes the sessions that a value names, at any depth.
func findSessions(value gjson.Result, named map[int64]bool) {
	for key, member := range value.ForEach {
		switch {
		case key.Str == "session_id" || key.Str == "session_history":
			for _, id := range member.Array() { // of one, if it is a number
				named[id.Int()] = true
			}
		case member.Type == gjson.JSON:
			findSessions(member, named)
		}
	}
}
