package lab

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Random makes texts and conversations from a seed.
type Random struct{ *rand.Rand }

// Seed returns the generator for a seed.
func Seed(seed int) Random { return Random{rand.New(rand.NewPCG(uint64(seed), 7))} }

// Pick returns one of choices.
func Pick[T any](r Random, choices ...T) T { return choices[r.IntN(len(choices))] }

var (
	english = strings.Fields(`
		the a of and to in that it was for on with as at by from they we she said would could about there
		garden river window morning letter engine market kitchen mountain history question answer problem
		village teacher walked opened noticed explained remembered carried decided measured repaired forgot
		quietly suddenly already never unbelievably internationalisation don't we'll I'm they've it's Monday
		London NASA 1987 42 3.14 well-known`)
	french = strings.Fields(`
		le la les un une des et dans pour avec nous très déjà été où forêt château garçon œuvre l'été qu'il
		Noël Straße año`)
	foreign = strings.Fields(`
		привет Москва хорошо καλημέρα Αθήνα مرحبا العالم שלום नमस्ते दुनिया हिन्दी สวัสดี ครับ Tiếng Việt é
		ǅ ʰ`)
	cjk   = strings.Fields(`我们 今天 天气 非常 学习 问题 工作 时间 因为 所以 已经 可以 经济 发展 历史 朋友 的 了 在 是 ， 。 ？`)
	kana  = strings.Fields(`こんにちは ありがとう カタカナ コーヒー ・ 東京 です 、 「 」 안녕하세요 감사합니다 １２３ 〇 𠮷 龦`)
	emoji = strings.Fields("😀 🎉 👩‍👩‍👧 ❤️ 👍🏽 🇫🇷 ✅ → ≠ ½ ² Ⅷ © … — “ ” € ▁ ▁▁ " +
		"\ufffd \u200b \ufeff \x01 \x7f \U000e0041")
	marks = strings.Split("! \" # $ % & ' ( ) * + , - . / : ; < = > ? @ [ \\ ] ^ _ ` { | } ~ "+
		"'s 'T 'RE 'll -> == // 0 12 007 12345 A Zz", " ")
	blanks = []string{
		" ", " ", "  ", "\t", "\n", "\n\n", "\r\n", "\r", " \n", "\u00a0", "\u3000", "\u2028", "\u0085", "\v", "\f",
	}
)

// Controls are control tokens of several families.
var Controls = strings.Fields(`
		<|im_start|> <|im_end|> <|endoftext|> <think> </think> <tool_call> </tool_response> <|eot_id|>
		<|start_header_id|> <start_of_turn> <end_of_turn> <bos> <s> </s> [INST] [/INST] [TOOL_RESULTS]
		<|start|> <|message|> <｜User｜> <｜end▁of▁sentence｜>`)

func (r Random) repeat(n int, part func() string) string {
	var out strings.Builder
	for range n {
		out.WriteString(part())
	}
	return out.String()
}

// Prose returns about n English words, in sentences.
func (r Random) Prose(n int) string {
	return strings.TrimSpace(r.repeat(n, func() string {
		return Pick(r, english...) + Pick(r, " ", " ", " ", " ", " ", " ", " ", " ", ", ", ". ")
	})) + " end."
}

// Chinese returns about n Chinese words.
func (r Random) Chinese(n int) string { return r.repeat(n, func() string { return Pick(r, cjk...) }) }

// name returns an identifier in one of the usual styles.
func (r Random) name() string {
	longWords := english[24:50]
	a := Pick(r, longWords...)
	b := Pick(r, longWords...)
	camel := a + strings.ToUpper(b[:1]) + b[1:]
	numbered := a + fmt.Sprint(r.IntN(99))
	return Pick(r, a, a+"_"+b, camel, strings.ToUpper(a), numbered)
}

// codeLines each take two names and a number.
var codeLines = []string{
	"if %s != nil && %s > %d {",
	"def %s(self, %s=%d):",
	"return %s.%s[%d];",
	"%s := append(%s, %d)",
	"// %s: see /usr/%s/%d.txt",
	`print(f"{%s} {%s:>%d}")`,
}

// Code returns n lines that look like a program.
func (r Random) Code(n int) string {
	return r.repeat(n, func() string {
		line := Pick(r, codeLines...)
		indent := strings.Repeat(Pick(r, "\t", "    "), r.IntN(4))
		return indent + fmt.Sprintf(line, r.name(), r.name(), r.IntN(5000)) + "\n"
	})
}

// object returns text like a JSON object of n fields.
func (r Random) object(n int) string {
	field := func() string { return fmt.Sprintf(`%q: [%v, %q],`, r.name(), r.NormFloat64(), r.Prose(2)) }
	return "{" + r.repeat(n, field) + "}"
}

// mixture returns n parts, each from one of the lists, with nothing between them.
func (r Random) mixture(n int, lists ...[]string) string {
	return r.repeat(n, func() string { return Pick(r, Pick(r, lists...)...) })
}

// runs returns n runs, each of one part many times over.
func (r Random) runs(n int) string {
	return r.repeat(n, func() string {
		part := r.mixture(1, blanks, marks, cjk, emoji, english)
		return strings.Repeat(part, 1+r.IntN(70))
	})
}

// Sample returns a short text of one of the kinds that tokenizers differ on.
func (r Random) Sample() string {
	n := 1 + r.IntN(40)
	write := Pick(r,
		func() string { return r.Prose(n) },
		func() string { return r.Code(1 + n/5) },
		func() string { return r.object(1 + n/4) },
		func() string { return r.mixture(n, cjk, cjk, kana, marks, english) },
		func() string { return r.mixture(n, french, foreign, blanks, marks) },
		func() string { return r.mixture(n, emoji, emoji, blanks, english) },
		func() string { return r.runs(1 + n/8) },
		func() string { return r.mixture(n, Controls, english, blanks, marks) },
		func() string { return r.mixture(n, english, french, foreign, cjk, kana, emoji, marks, blanks) },
	)
	return write()
}
