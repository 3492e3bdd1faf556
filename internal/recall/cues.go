package recall

import (
	"slices"
	"strings"

	"precis/internal/words"
)

// The folded words with which people lay down or withdraw a rule, in English, French, German, Spanish, Russian, Chinese
// and Japanese. They serve while there is no embedder.
var (
	ruling = []string{
		"always", "never", "from now on", "from here on", "going forward", "in future", "henceforth", "every time",
		"whenever", "make sure", "be sure to", "you must", "do not", "don t", "stop", "avoid", "no longer",
		"any more", "anymore", "forget", "ignore", "rule", "i prefer", "only use", "no need",
		"toujours", "jamais", "desormais", "a partir de maintenant", "oublie", "arrete", "ne plus",
		"evite",
		"immer", "niemals", "ab jetzt", "ab sofort", "nicht mehr", "vergiss",
		"siempre", "nunca", "a partir de ahora", "olvida", "ya no",
		"всегда", "никогда", "больше не", "забудь",
		"总是", "不要", "必须", "以后", "始终", "不再",
		"必ず", "今後", "常に",
	}
)

func hasCue(text string, cues []string) bool {
	folded := " " + strings.Join(slices.Collect(words.In(text)), " ") + " "
	return slices.ContainsFunc(cues, func(cue string) bool {
		const firstUnspacedByte = 0xe3 // in UTF-8, of kana and Han
		if cue[0] >= firstUnspacedByte && strings.Contains(text, cue) {
			return true
		}
		return strings.Contains(folded, " "+cue+" ")
	})
}
