package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
	"precis/internal/words"
)

// The folded words with which people lay down or withdraw a rule, and with which they correct themselves:
// in English, French, German, Spanish, Russian, Chinese and Japanese.
var (
	ruling = strings.Split("always|never|from now on|going forward|in future|henceforth|every time|whenever|make sure|be sure to|you must|do not|don t|stop|avoid|"+
		"no longer|any more|anymore|forget|ignore|rule|i prefer|only use|no need|toujours|jamais|desormais|a partir de maintenant|oublie|arrete|ne plus|evite|"+
		"immer|niemals|ab jetzt|ab sofort|nicht mehr|vergiss|siempre|nunca|a partir de ahora|olvida|ya no|всегда|никогда|больше не|забудь|"+
		"总是|不要|必须|以后|始终|不再|必ず|今後|常に", "|")
	correcting = strings.Split("actually|correction|corrected|i meant|my mistake|was wrong|got wrong|is wrong|misspoke|sorry|instead|changed|update|scratch that|"+
		"make that|no longer|is now|are now|moved to|en fait|finalement|plutot|pardon|change|eigentlich|korrektur|stattdessen|geandert|en realidad|perdon|cambiado|"+
		"на самом деле|исправление|теперь|其实|更正|改成|改为|訂正|変更", "|")
)

func hasCue(text string, cues []string) bool {
	folded := " " + strings.Join(slices.Collect(words.In(text)), " ") + " "
	return slices.ContainsFunc(cues, func(cue string) bool {
		return strings.Contains(folded, " "+cue+" ") || cue[0] >= 0xe3 && strings.Contains(text, cue)
	})
}

// Standing returns, oldest first, the sentences in which the user laid down or withdrew a rule and which v no longer
// shows. The newest are taken first, and none is passed over, so a rule never comes without its withdrawal.
func Standing(v *window.View, budget int) string {
	const own = 600 // bytes at either end of a message; what lies between is taken to be pasted
	var lines []string
	for i := len(v.Path) - 1; i >= 0 && budget > 0; i-- {
		e := &v.Path[i]
		if e.Kind != chat.KindMessage || !e.Message.IsRequest() || v.Shows(e.Seq, 0, 0) {
			continue
		}
		var said []string
		for start, end := range spans(e.Message.Text, 0) {
			line := "- " + strings.TrimSpace(e.Message.Text[start:end])
			if (start < own || end > len(e.Message.Text)-own) && !strings.HasSuffix(line, "?") && hasCue(line, ruling) {
				said = append(said, line)
			}
		}
		for _, line := range slices.Backward(said) {
			if slices.Contains(lines, line) {
				continue
			}
			if budget -= v.Count(line) + 1; budget >= 0 {
				lines = append(lines, line)
			}
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
