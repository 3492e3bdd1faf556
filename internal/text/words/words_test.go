package words_test

import (
	"slices"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/text/words"
)

func TestWordsAreFoldedAndUnspacedScriptsComeInPairs(t *testing.T) {
	got := slices.Collect(words.In("Straße, CAFÉ x护照 かな"))
	lab.Equal(t, "words", strings.Join(got, " "), "strasse cafe x 护 护照 照 かな")
}

func TestALongVowelIsAPartOfItsWord(t *testing.T) {
	for _, text := range []string{"サーバーAPI", "ｻｰﾊﾞｰAPI"} {
		lab.Equal(t, text, strings.Join(slices.Collect(words.In(text)), " "), "サー ーバ バー api")
	}
}

func TestAPassageSetsItsMatchesApart(t *testing.T) {
	got := words.Passage("The Château has two chateaux.", "chateau")
	lab.Equal(t, "parts", strings.Join(got, "|"), "The |Château| has two |chateaux|.")
}

func TestANameFallsIntoItsParts(t *testing.T) {
	for text, want := range map[string]string{
		"readTideGauge":          "read readtide tide tidegauge gauge",
		"HTTPServer userIDs":     "http server user ids",
		"sha256 größeÄndern":     "sha 256 grosse andern",
		"Plain NASA snake_case":  "",
		"9f86d081884c7d659a2fea": "",
	} {
		lab.Equal(t, text, strings.Join(slices.Collect(words.Parts(text)), " "), want)
	}
}

func TestAQueryNeedsNoWordThatAnotherHolds(t *testing.T) {
	for query, want := range map[string]string{
		"东京都 a 猫":            "东京 京都 a 猫",
		"물 한국어 ね":            "물 한국 국어 ね",
		"C++17 C# F#7 c cc":  "c++ 17 c# f# 7 c cc",
		"a+b index.html#top": "a b index html top",
	} {
		lab.Equal(t, query, strings.Join(words.Sought(query), " "), want)
	}
}

func TestAPassageShowsAPartOrAPhraseWhereverItIs(t *testing.T) {
	for _, c := range []struct{ far, near, query, want string }{
		{"gage ", "readTideGauge()", "gauge", "readTideGauge"},
		{"東の都。", "東京都", "東京都", "東京都"},
		{"ユーザー、", "サーバーAPI", "api", "API"},
		{"ユーザー、", "サーバー", "サーバー", "サーバー"},
		{"A cat in C. ", "C++ too", "c++", "C++"},
		{"책은 ", "물을", "물", "물"},
		{"あ", "ｶﾅ", "カナ", "ｶ"},
	} {
		parts := words.Passage(strings.Repeat(c.far, 200)+c.near, c.query)
		lab.Equal(t, c.query, parts[1], c.want)
	}
}
