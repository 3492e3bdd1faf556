package main

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"
)

// hitTokens is the room that a search has for its hits: about what a recall has.
const hitTokens = 1000

// search is a plain way of finding turns, which has none of Précis's code.
type search struct {
	name       string
	neighbours float64 // the share of their scores that a turn gets from the two beside it
	usersOnly  bool
}

var searches = [...]search{
	{name: "BM25 over single turns"},
	{name: "The same, with half of each neighbour's score", neighbours: 0.5},
	{name: "BM25 over the user's turns alone", usersOnly: true},
}

// index holds a conversation for BM25.
type index struct {
	turns       []indexed
	holders     map[string]int // how many turns have each term
	usualLength float64
}

type indexed struct {
	turn
	terms  []string
	tokens int
}

func newIndex(turns []turn, count func(string) (int, error)) (*index, error) {
	x := &index{holders: map[string]int{}}
	for _, t := range turns {
		tokens, err := count(t.line())
		if err != nil {
			return nil, err
		}
		terms := searchTerms(t.line())
		x.turns = append(x.turns, indexed{turn: t, terms: terms, tokens: tokens})
		x.usualLength += ratio(len(terms), len(turns))
		for _, term := range slices.Compact(slices.Clone(terms)) {
			x.holders[term]++
		}
	}
	return x, nil
}

// searchTerms returns a text's Snowball stems, sorted and without stop words.
func searchTerms(text string) (terms []string) {
	for _, word := range wordOrNumber.FindAllString(strings.ToLower(text), -1) {
		if !english.IsStopWord(word) {
			terms = append(terms, english.Stem(word, true))
		}
	}
	slices.Sort(terms)
	return terms
}

// score is Okapi BM25, with its usual constants.
func (x *index) score(t indexed, asked []string) (score float64) {
	const saturation, lengthWeight = 1.2, 0.75
	length := 1 - lengthWeight + lengthWeight*float64(len(t.terms))/x.usualLength
	for _, term := range asked {
		times := 0.0
		for _, said := range t.terms {
			if said == term {
				times++
			}
		}
		holders := float64(x.holders[term])
		rarity := math.Log(1 + (float64(len(x.turns))-holders+0.5)/(holders+0.5))
		score += rarity * times * (saturation + 1) / (times + saturation*length)
	}
	return score
}

// ranked returns the places of the turns before end that a search finds, the best first.
func (x *index) ranked(way search, question string, end int) (places []int) {
	asked := slices.Compact(searchTerms(question))
	scores := make([]float64, len(x.turns)+1)
	for i, t := range x.turns {
		own := x.score(t, asked)
		scores[i] += own
		scores[i+1] += way.neighbours * own
		if i > 0 {
			scores[i-1] += way.neighbours * own
		}
	}
	for i, t := range x.turns[:end] {
		if scores[i] > 0 && (t.isUsers || !way.usersOnly) {
			places = append(places, i)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return places
}

// prompt returns the newest turns that fit so many tokens, and the best hits among the others that fit hitTokens.
func (x *index) prompt(way search, question string, newestTokens int) string {
	var lines []string
	end := len(x.turns)
	for ; end > 0 && x.turns[end-1].tokens <= newestTokens; end-- {
		newestTokens -= x.turns[end-1].tokens
		lines = append(lines, x.turns[end-1].line())
	}
	room := hitTokens
	for _, place := range x.ranked(way, question, end) {
		if t := x.turns[place]; t.tokens <= room {
			room -= t.tokens
			lines = append(lines, t.line())
		}
	}
	return strings.Join(lines, "\n")
}
