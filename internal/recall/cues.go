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

// The words, in the same languages, that settle what a request needs where its terms and its meaning leave that open.
var (
	lookingBack = []string{
		"did i", "did we", "i said", "i told you", "i mentioned", "you said", "did you say", "you told me", "remind me",
		"ai je", "j ai dit", "je t ai dit", "rappelle moi",
		"habe ich", "gesagt habe", "erinnere mich",
		"dije", "recuerdame",
		"я говорил", "я говорила", "я сказал", "я сказала", "напомни",
		"我说过", "我提到", "提醒我",
		"言った", "話した",
	}
	owning = []string{
		"my", "our", "mon", "ma", "mes", "notre", "mein", "meine", "meinen", "meinem", "meiner", "unser", "unsere",
		"mi", "mis", "nuestro", "nuestra", "моя", "мое", "мои", "моего", "наш", "наша", "我的", "我们的", "私の",
	}
	greeting = []string{
		"how are you", "ca va", "wie geht es dir", "wie geht s", "como estas", "как дела", "你好吗", "元気ですか",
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

// endsInCue tells "How are you?" from "How are you storing it?".
func endsInCue(text string, cues []string) bool {
	letters := func(text string) string { return strings.Join(slices.Collect(words.In(text)), "") }
	text = letters(text)
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.HasSuffix(text, letters(cue)) })
}
