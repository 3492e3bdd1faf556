package catalogue

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// scores returns how well each tool matches a query, in words and in meaning, and the strength of the best match.
func (c *Catalogue) scores(query string, meaning Meaning) (scores []float64, strength float64) {
	query = chat.Ends(query, queryBytes)
	terms := termsOf(query, words.Stems{})
	scores = c.index.byWords(terms)
	if meaning != nil {
		if cosines := meaning(query); cosines != nil {
			addMeaning(scores, cosines)
			strength = -meaningStrength
		}
	}
	c.addMentions(scores, query)
	length := min(max(len(terms), minTerms), maxTerms)
	return scores, strength + slices.Max(scores)/math.Sqrt(float64(length))
}

func (c *Catalogue) matching(query string, meaning Meaning) []*tool {
	scores, _ := c.scores(query, meaning)
	return c.toolsAt(ranked(scores))
}

func (c *Catalogue) addMentions(scores []float64, text string) {
	mentioned := c.mentionedIn(text)
	for id, t := range c.tools {
		// A name that is an everyday word has been scored as one.
		isWord := !strings.ContainsFunc(t.Name, func(r rune) bool { return !unicode.IsLower(r) })
		if mentioned[t] && !isWord {
			scores[id] += mentionScore
		}
	}
}

// mentionedIn returns the tools whose names stand in a text.
func (c *Catalogue) mentionedIn(text string) map[*tool]bool {
	mentioned := map[*tool]bool{}
	for _, word := range namesIn(chat.Head(text, maxMentionBytes)) {
		if t := c.byName[word]; t != nil {
			mentioned[t] = true
		}
	}
	return mentioned
}

// namesIn returns the stretches of a text that could be a tool's name.
func namesIn(text string) []string {
	isGap := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	names := strings.FieldsFunc(text, isGap)
	for i := range names {
		names[i] = strings.TrimRight(names[i], ".")
	}
	return names
}

// likely returns the tools that a request is likely to need, in the order in which they deserve room.
// For the opening offer, the system prompt has a say: an agent's names the tools that it wants used.
func (c *Catalogue) likely(request, system string, opening bool, meaning Meaning) []*tool {
	scores, strength := c.scores(request, meaning)
	least := minScore
	switch {
	case opening && strength < minOpeningStrength, !opening && strength < minLaterStrength:
		clear(scores)
	case !opening:
		least = laterOfBest * slices.Max(scores)
	}
	c.index.lend(scores)
	if opening {
		c.addMentions(scores, system)
	}
	for id, t := range c.tools {
		if scores[id] < least || t.marked {
			scores[id] = 0
		}
		scores[id] /= math.Pow(float64(len(t.Text)), sizePower)
	}
	return c.toolsAt(ranked(scores))
}

func (c *Catalogue) toolsAt(ids []int) []*tool {
	tools := make([]*tool, len(ids))
	for i, id := range ids {
		tools[i] = c.tools[id]
	}
	return tools
}

// search returns the tools that a query names, if it is only names, or else those that match it, the best first.
func (c *Catalogue) search(query string, meaning Meaning) (found []*tool, named bool) {
	if t := c.byName[strings.TrimSpace(query)]; t != nil {
		return []*tool{t}, true
	}
	for _, name := range namesIn(chat.Head(query, queryBytes)) {
		if c.byName[name] == nil {
			return c.matching(query, meaning), false
		}
		found = append(found, c.byName[name])
	}
	return found, true
}

// nearest returns the tools that a call by a wrong name may have meant: those that it misspells, or that match it.
func (c *Catalogue) nearest(call chat.Call, meaning Meaning) []*tool {
	const (
		longest      = 200 // bytes
		typosDivisor = 3   // a name with a third of its letters wrong is another name
	)
	name := chat.Head(call.Name, longest)
	closeness := make([]float64, len(c.tools))
	for id, t := range c.tools {
		typos := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(chat.Head(t.Name, longest)))
		closeness[id] = float64(len(name)/typosDivisor + 1 - typos)
	}
	query := strings.Join(nameParts(name), " ") + " " + chat.Head(call.Arguments, longest)
	return slices.Concat(c.toolsAt(ranked(closeness)), c.matching(query, meaning))
}
