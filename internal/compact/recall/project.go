package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

// Project is the [Source] for the other conversations of a project. There may be thousands, so it has only a [Sketch]
// of each. A recall has these stages, and tuning.go has their numbers.
//
//  1. Shortlist. The sketches say which sections share the request's rarest words, or come nearest to its meaning.
//
//  2. Read. Those sections make an [Index], for this request alone. It ends with the newest passages of the
//     conversation that asks, which are its current topic, and may correct what was said elsewhere.
//
//  3. Rank, as any index does.
//
//  4. Decide. Most requests in a new chat have nothing to do with the old ones, so far more is asked of a passage than
//     within a conversation: see [Project.Needed].
//
//  5. Correct. If the project is too large to be read whole, what may correct the best hits is shortlisted in turn.
//
//  6. Quote, as any index does, each passage with its source and its date.
type Project struct {
	Others []Other // the most recently changed first
	Own    *Index  // of the conversation that asks

	// Entries returns those of some entries of a conversation that can be read, in order.
	Entries func(conversation string, seqs []int) []chat.Entry
	// Embed is as for an Index, and Vectors returns the stored ones of the same model. Both may be nil.
	Embed   func(texts []string) []Vector
	Vectors func(conversation string, keys []Key) map[Key]Vector
}

// Other is a conversation that may be quoted.
type Other struct {
	ID       string
	Service  string // as for its chat.Source
	File     string // its name, if it is one of the project's files
	Excluded []int  // messages
	Sketch   *Sketch
	HasSigns bool // those in the sketch are of the model that embeds the query
}

// neutral are texts about nothing in particular. A query's mean cosine with them is its baseline, since its mean with
// the passages of a shortlist, or of a project's one short chat, says nothing.
var neutral = []string{
	"The train was a little late.", "Water boils when it is heated.", "She closed the green door.",
	"Prices rose by two percent.",
}

// search is one query of a project.
type search struct {
	*Project
	view     *window.View
	text     string
	before   string // the turn before it, if it is a follow-up such as "Are you sure?"
	sections readSections
	isWhole  bool // all the project has been read
	x        *Index
	query    query
	hits     ranking
}

func (p *Project) search(v *window.View, text string) *search {
	s := &search{Project: p, view: v, text: text, sections: readSections{}}
	s.x = &Index{Embed: p.Embed, stems: words.Stems{}}
	p.Own.Update(v.Path)
	before, recalled := lastTurn(v)
	if recalled && len(s.x.distinctTerms(text)) <= 1 && endsIn(text, questionMarks) && !isPersonal(text) {
		s.before = before
	}
	asked := strings.TrimSpace(text + "\n" + s.before)
	first := query{{terms: s.x.distinctTerms(asked), excerpt: chat.Ends(asked, passageBytes)}}
	if len(first.terms()) == 0 {
		return s
	}
	s.x.embed(first)
	list := p.score(first[0])[0]
	chosen := list.best(shortlistPassages)
	s.isWhole = len(chosen) == len(list.candidates)
	s.x.outside = outside{passages: list.passages, having: list.having}
	if first[0].vector != nil {
		s.x.outside.neutral = p.Embed(neutral)
	}
	s.add(chosen)
	return s
}

// add reads more sections, and ranks all that have been read.
func (s *search) add(more []candidate) {
	s.sections.read(s.Project, more, s.x)
	s.sections.fill(s.x, s.recent())
	s.query = query{s.x.parse(s.text)}
	if s.before != "" {
		s.query = append(s.query, s.x.parse(s.before))
	}
	isEligible := func(p *passage) bool { return p.from != nil && !s.saysNothing(p) }
	s.hits = s.x.rank(s.query, acrossConversations, isEligible)
}

// recent returns the newest passages of the conversation that asks.
func (s *search) recent() []passage {
	s.Own.link()
	newest := slices.Clone(s.Own.passages[max(len(s.Own.passages)-ownPassages, 0):])
	valid := validIn(s.view)
	newest = slices.DeleteFunc(newest, func(p passage) bool { return !valid(&p) })
	for _, p := range newest {
		if p.vector != nil {
			s.x.meaning.add(map[Key]Vector{p.key: p.vector})
		}
	}
	return newest
}

// saysNothing reports whether a passage has nothing but questions, which are no evidence, or is a reply such as
// "Noted."
func (s *search) saysNothing(p *passage) bool {
	return p.isQuestion && s.x.formOf(p.text()) == question || p.isReply && p.length <= 1
}

// Needed implements [Source]. A request gets nothing unless a passage is good evidence for it, and is not in view
// already. A remark also gets nothing if it goes on with the current topic, and else a few passages. So does a faint
// match, and anything else gets the budget.
func (p *Project) Needed(v *window.View, request string, budget int) []chat.Passage {
	s := p.search(v, request)
	if len(s.hits) == 0 {
		return nil
	}
	best, strength := s.evidence()
	fit := s.x.match(s.subject(), best.id).fit()
	said := withoutManner(s.x.passages[best.id].text()) // if that leaves nothing, nothing is needed
	isInView := strings.Contains(chat.OneLine(v.Quotations()), chat.OneLine(said))
	limit := maxHits
	switch {
	case strength < minEvidence, isInView, s.form() == remark && fit < otherMargin*s.topicFit():
		return nil
	case s.form() == remark:
		limit = fewPassages
	case fit < faintFit:
		limit = searchPassages
	}
	return s.quote(limit, min(budget, v.RecallBudget()))
}

// Search implements [Source].
func (p *Project) Search(v *window.View, text string, budget int) []chat.Passage {
	before := *v // without the request, which would pass for a correction of what it asks about
	request := slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == v.Request().Number() })
	before.Path = v.Path[:max(request, 0)]
	if s := p.search(&before, text); len(s.hits) > 0 {
		return s.quote(searchPassages, budget)
	}
	return nil
}

// topicFit is recentFit for the conversation that asks, which may have no passages yet.
func (s *search) topicFit() (best float32) {
	for id := max(len(s.x.passages)-recentPassages, 0); id < len(s.x.passages); id++ {
		if s.x.passages[id].from == nil {
			best = max(best, s.x.match(&s.query[0], int32(id)).fit())
		}
	}
	return best
}

func (s *search) quote(limit, budget int) []chat.Passage {
	if !s.isWhole {
		s.add(s.laterSections())
	}
	if len(s.hits) == 0 {
		return nil
	}
	best, _ := s.evidence()
	hits := slices.DeleteFunc(s.hits.within(minProjectScore), s.isOtherTask)
	hits = slices.Insert(hits, 0, best)
	chosen := s.x.choose(s.view, func(*passage) bool { return true }, hits, limit, budget)
	if passages := within(s.view, chosen, budget, s.render); len(passages) > 0 {
		return passages
	}
	return nil
}

// isOtherTask reports whether a hit only asks for something else. A history is full of those.
func (s *search) isOtherTask(h hit) bool {
	p := &s.x.passages[h.id]
	return p.message.IsRequest() && setsTask(p.message.Text) && s.x.match(s.subject(), h.id).fit() < goodFit
}

// laterSections returns those that may correct the best of the user's statements among the hits.
func (s *search) laterSections() (later []candidate) {
	var statements []queryText
	for _, h := range s.hits {
		if p := &s.x.passages[h.id]; p.isUserStatement() && len(statements) < maxFollowedUp {
			statements = append(statements, queryText{terms: s.x.distinctTerms(p.text()), vector: p.vector})
		}
	}
	for _, list := range s.score(statements...) {
		later = append(later, list.best(correctionPassages)...)
	}
	return later
}

// render returns the chosen passages in order. Adjacent ones of a message are merged.
func (s *search) render(chosen []int32) (all []chat.Passage) {
	last := new(passage)
	start := 0
	for _, id := range slices.Sorted(slices.Values(chosen)) {
		p := &s.x.passages[id]
		if last.seq != p.seq || last.end != p.start || last.date() != p.date() {
			all = append(all, s.heading(p))
			start = p.start
		}
		all[len(all)-1].Text = strings.TrimSpace(p.message.Text[start:p.end])
		last = p
	}
	for i, p := range all {
		if p.IsRemembered() && p.Speaker == string(chat.User) {
			all[i].Text = withoutManner(p.Text)
		}
	}
	return slices.DeleteFunc(all, func(p chat.Passage) bool { return p.Text == "" })
}

// heading returns a passage without its text.
func (s *search) heading(p *passage) chat.Passage {
	quoted := chat.Passage{Speaker: p.message.Speaker(), Name: p.message.Name}
	if p.from == nil { // the user has corrected another conversation in this one
		quoted.Seq = p.ownSeq
		return quoted
	}
	quoted.Source = &p.from.source
	quoted.Date = p.from.date
	if p.from.file != "" {
		quoted.Name, quoted.Date = p.from.file, ""
	}
	return quoted
}
