package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kljensen/snowball/english"

	"precis/internal/text/words"
)

const gradingRule = "A reply is right if it has every number of the labelled answer, and half of its words. " +
	"Words are compared by their stems. Those such as \"the\" do not count, nor do those that the question has too."

// isRight applies the gradingRule.
func (q question) isRight(reply string) bool {
	wanted := gist(q.answer)
	asked := gist(q.text)
	if fresh := slices.DeleteFunc(slices.Clone(wanted), among(asked)); len(fresh) > 0 {
		wanted = fresh
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), among(gist(reply)))
	return len(wanted) > 0 && 2*len(missing) <= len(wanted) && !slices.ContainsFunc(missing, isNumber)
}

func among(all []string) func(string) bool {
	return func(term string) bool { return slices.Contains(all, term) }
}

var (
	wordOrNumber = regexp.MustCompile(`\pL+(?:'\pL+)?|\d+`)
	ordinalEnd   = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	numberWords  = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
)

// gist returns the different terms of a text that bear on whether it is right.
func gist(text string) (all []string) {
	text = strings.ReplaceAll(words.Fold(text), "’", "'")
	for _, word := range wordOrNumber.FindAllString(ordinalEnd.ReplaceAllString(text, "$1"), -1) {
		if number := slices.Index(numberWords, word); number >= 0 {
			word = strconv.Itoa(number)
		}
		if word == "no" || !english.IsStopWord(word) { // "no" may be the whole answer
			all = append(all, english.Stem(word, true))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func isNumber(term string) bool { return term[0] >= '0' && term[0] <= '9' }
