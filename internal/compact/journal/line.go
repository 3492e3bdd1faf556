package journal

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/toolcall"
)

// The parts of a line, in characters.
const (
	intentLength  = 120 // a sentence
	callLength    = 90  // a command, or a path and a pattern
	outcomeLength = 70  // a line of output
	excerptLength = 300 // of a reply to a person
	maxNames      = 2   // from one result
)

// FindingsGap stands where a result had a line break, or lines that were left out.
const FindingsGap = " | "

const readBytes = 2 << 10 // bytes at either end of a text that are read

// called returns a call's tool with the start of its arguments.
func called(call chat.Call) string {
	values := valuesOf(call.Arguments)
	for i, value := range values {
		values[i] = commands(value)
	}
	slices.SortStableFunc(values, func(a, b string) int { return len(a)/callLength - len(b)/callLength })
	return chat.Excerpt(call.Name, callLength) + "(" + shortened(strings.Join(values, ", "), callLength) + ")"
}

// inlineText matches where a script starts to quote a text, and the word that ends it.
var inlineText = regexp.MustCompile(`<<-? ?['"]?(\w+)['"]?`)

// commands returns the lines of a script on one, without the texts that it quotes.
func commands(script string) string {
	var kept []string
	until := ""
	for line := range strings.Lines(chat.Ends(script, readBytes)) {
		line = strings.TrimSpace(line)
		switch {
		case line == until:
			until = ""
		case until == "":
			if quoting := inlineText.FindStringSubmatch(line); quoting != nil {
				line = strings.Replace(line, quoting[0], "…", 1)
				until = quoting[1]
			}
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "; ")
}

// valuesOf returns the values of a JSON object in their order, or any other text without its tags.
func valuesOf(arguments string) (values []string) {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return []string{untagged(arguments)}
	}
	for decoder.More() {
		var value json.RawMessage
		if _, err := decoder.Token(); err != nil || decoder.Decode(&value) != nil {
			break
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is no string stays as it was written
		values = append(values, text)
	}
	return values
}

var tag = regexp.MustCompile(`</?[a-z_]+>`)

// untagged returns a text that is made of elements without their tags.
func untagged(text string) string {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "<") {
		return text
	}
	return strings.TrimSpace(tag.ReplaceAllString(text, " "))
}

// shortened returns text on one line of about n characters. It keeps both ends, since a command ends in its file.
func shortened(text string, n int) string {
	text = chat.OneLine(chat.Ends(text, readBytes))
	if len(text) <= n {
		return text
	}
	last := chat.Closing(text, len(text)-strings.LastIndexByte(text, ' ')-1)
	if last == "" || len(last) > n*2/3 {
		return chat.Excerpt(text, n)
	}
	return chat.Excerpt(text, n-len(last)) + " " + last
}

// outcome says how a call ended. Of a long result it gives the findings, or else the first names that are not in known.
func (j *Journal) outcome(result Said, known string) string {
	if result.Whole {
		return strings.ReplaceAll(result.Text, "\n", "\n ") // so that none of its lines can pass for the journal's own
	}
	text := bodyOf(result.Text)
	switch {
	case ledger.Failed(result.Message):
		return strings.TrimSpace("FAILED " + shortened(errorMessage(text), outcomeLength+outcomeLength/2))
	case text == "":
		return "ok"
	case len(text) <= outcomeLength:
		return chat.Excerpt(text, outcomeLength)
	}
	if found := j.Task.In(text); found != nil {
		return strings.Join(found, FindingsGap)
	}
	var names []string
	for fact := range ledger.Facts(text) {
		if len(names) == maxNames {
			break
		}
		if ledger.KindOf(fact) != ledger.Figure && !strings.Contains(known, fact) && !slices.Contains(names, fact) {
			names = append(names, fact)
		}
	}
	return strings.TrimSpace("ok " + strings.Join(names, " "))
}

// status matches an element that holds only a number, as an exit status does.
var status = regexp.MustCompile(`^<[a-z_]+>-?\d+</[a-z_]+>`)

// bodyOf returns the ends of a result without the frame around it.
func bodyOf(text string) string {
	return untagged(status.ReplaceAllString(chat.Ends(text, readBytes), ""))
}

// errorLine matches a line that reports an error, as opposed to one that speaks of errors.
var errorLine = regexp.MustCompile(`(?i)(error|exception|fatal|panic)\w*(\[\w+\])?:|\bfail(ed)?\b`)

// exitLine matches a line that only gives an exit status.
var exitLine = regexp.MustCompile(`(?i)^\W*(\w+ )?(exit(ed with)?|return) ?(code|status)\W*\d+\W*$`)

// errorMessage returns the last line of a failure that reports an error, or else its last line that says anything.
func errorMessage(text string) string {
	lines := strings.Split(text, "\n")
	for len(lines) > 1 && (exitLine.MatchString(lines[len(lines)-1]) || lines[len(lines)-1] == "") {
		lines = lines[:len(lines)-1]
	}
	for _, line := range slices.Backward(lines) {
		if containsAny(strings.ToLower(line), "err", "exc", "fa", "panic") && errorLine.MatchString(line) {
			return line
		}
	}
	return lines[len(lines)-1]
}

// decisionWords are words with which a model draws a conclusion or settles on a course.
var decisionWords = []string{
	"decide", "instead", "because", "the cause", "root cause", "the fix", "the problem is", "the issue is", "the bug is",
	"choose", "chose", "go with", "settle", "therefore", "confirms", "turns out", "rather than", "will use", "ll use",
}

// intentOf returns the sentence in which a reply last decides something, or "". Without such words, that is one which
// brings a name or a figure that is not in known, since only the model's own words may ever have held it.
func intentOf(reply *chat.Message, known string) string {
	words := reply.Text
	if written, found := toolcall.In(words); found && len(reply.Calls) == 0 {
		words = strings.TrimSpace(words)[:written.Start]
	}
	decides := func(sentence string) bool { return containsAny(strings.ToLower(sentence), decisionWords...) }
	if intent := lastStatement(reply.Reasoning+"\n"+words, decides); intent != "" {
		return intent
	}
	known += ledger.Arguments(reply)
	return lastStatement(words, func(sentence string) bool { return bringsName(sentence, known) })
}

func lastStatement(text string, wanted func(string) bool) string {
	for _, sentence := range slices.Backward(sentences(text)) {
		if !strings.HasSuffix(sentence, "?") && wanted(sentence) {
			return chat.Excerpt(sentence, intentLength)
		}
	}
	return ""
}

// properName matches a capitalised word or a figure in the running text of a sentence, and not in its code.
var properName = regexp.MustCompile(`\p{Ll},? (\p{Lu}\p{Ll}{2,}|\d{3,})([.,;:]? |[.!]?$)`)

func bringsName(sentence, known string) bool {
	for _, found := range properName.FindAllStringSubmatch(chat.Head(sentence, intentLength), -1) {
		if !strings.Contains(known, found[1]) {
			return true
		}
	}
	return false
}

// sentences returns those of the ends of text, without its blocks of code.
func sentences(text string) (all []string) {
	inCode := false
	for line := range strings.Lines(chat.Closing(text, readBytes)) {
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		} else if line = strings.TrimSpace(line); !inCode && line != "" {
			all = append(all, chat.Sentences(line)...)
		}
	}
	return all
}

// excerpt returns the start of a reply, and its last sentence, to which the next request may be the answer.
func excerpt(text string) string {
	all := sentences(text)
	if len(text) <= excerptLength || len(all) == 0 {
		return chat.Excerpt(text, excerptLength)
	}
	return chat.Excerpt(text, excerptLength-intentLength) + " " + chat.Excerpt(all[len(all)-1], intentLength)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
