package recall

import (
	"slices"
	"strings"

	"precis/internal/words"
)

// The folded words with which people lay down or withdraw a rule, and with which they correct themselves:
// in English, French, German, Spanish, Russian, Chinese and Japanese. Rules and corrections are found without them too.
// They serve while there is no embedder, and let a correction be called one.
var (
	ruling = []string{
		"always", "never", "from now on", "going forward", "in future", "henceforth", "every time",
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
	correcting = []string{
		"actually", "correction", "corrected", "i meant", "my mistake", "was wrong", "got wrong",
		"is wrong", "misspoke", "sorry", "instead", "changed", "update", "scratch that", "make that",
		"no longer", "is now", "are now", "moved to",
		"en fait", "finalement", "plutot", "pardon", "change",
		"eigentlich", "korrektur", "stattdessen", "geandert",
		"en realidad", "perdon", "cambiado",
		"на самом деле", "исправление", "теперь",
		"其实", "更正", "改成", "改为",
		"訂正", "変更",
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
