package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// stemLength is how many letters of a word count, which joins most of its forms in any language with suffixes.
const stemLength = 6

// Set returns the words of a list that white space parts.
func Set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// empty are words that say nothing of a topic. In a short conversation their rarity would mislead.
var empty = Set(`
	a about after again all also am an and any are as at be been before but by can could did do does for from get
	give go had has have he her here him his how i if in into is it its just know let like ll m me much many my no
	not now of ok okay on one or our out please re remind s said say she should so some t tell than thank thanks
	that the their them then there these they this those to told up us ve was we were what when where which who
	why will with would yes you your
	au ce d de des du en est et il j je l la le les ma mes mon ne pas pour qu que quel quelle qui se sur tu un une
	vous
	das der die ein eine ich ist mein meine nicht und wie zu el es los mi por una y
	bye good great hello hey hi
	的 了 吗 呢 我 你 是 好 你好 好吗
`)

// Stems remembers the term of each word, since a stemmer is slow and words repeat.
type Stems map[string]string

// mostStems bounds them, since drafts and logs have endless words.
const mostStems = 1 << 15

// Terms returns what text is searched by: stems without case or accents, and pairs of characters in scripts that
// leave no spaces.
func (s Stems) Terms(text string) (terms []string) {
	for word := range In(text) {
		if !empty[word] {
			terms = append(terms, s.Term(word))
		}
	}
	return terms
}

// Term returns the term of a word that In has yielded.
func (s Stems) Term(word string) string {
	term, known := s[word]
	if !known {
		if len(s) >= mostStems {
			clear(s)
		}
		word = strings.Clone(word) // or it would hold on to the whole folded text
		term = stem(word)
		s[word] = term
	}
	return term
}

func stem(word string) string {
	if strings.ContainsFunc(word, unicode.IsDigit) {
		return word
	}
	if len(word) == utf8.RuneCountInString(word) {
		word = english.Stem(word, true)
	}
	letters := 0
	for i := range word {
		letters++
		if letters > stemLength {
			return word[:i]
		}
	}
	return word
}
