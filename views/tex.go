package views

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range slices.Chunk(strings.Fields(text), 2) {
		all[`\`+pair[0]] = pair[1]
	}
	return all
}

// The part of TeX that models write in a chat.
var (
	texToken = regexp.MustCompile(`\\(?:text\w*|mbox|operatorname|mathrm|begin|end)\s*\{[^{}]*\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\S`)

	texLetters = pairs(`alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ
		phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω infty ∞ partial ∂ nabla ∇ emptyset ∅ ell ℓ hbar ℏ`)
	texOperators = pairs(`times × cdot ⋅ div ÷ pm ± mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ∼ propto ∝ ll ≪ gg ≫ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪ cap ∩ setminus ∖
		to → rightarrow → leftarrow ← leftrightarrow ↔ Rightarrow ⇒ implies ⟹ Leftrightarrow ⇔ iff ⟺ mapsto ↦ forall ∀ exists ∃ neg ¬ land ∧ wedge ∧ lor ∨ vee ∨ circ ∘ oplus ⊕ otimes ⊗ perp ⊥ top ⊤ angle ∠
		dots … ldots … cdots ⋯ vdots ⋮ ddots ⋱ mid ∣ langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ prime ′ | ‖ { { } } % % $ $ & & # # _ _ int ∫ iint ∬ oint ∮ sum ∑ prod ∏ bigcup ⋃ bigcap ⋂`)
	texAccents   = pairs(`hat ^ widehat ^ bar ¯ overline ¯ vec → dot ˙ ddot ¨ tilde ~`)
	texFences    = map[string]string{"pmatrix": "()", "bmatrix": "[]", "vmatrix": "||", "cases": "{ "}
	texFunctions = strings.Fields(`\sin \cos \tan \cot \sec \csc \arcsin \arccos \arctan \sinh \cosh \tanh \log \ln \exp \det \dim \gcd \deg \arg \mod \bmod \lim \max \min \sup \inf`)
	texLimits    = strings.Fields(`\sum \prod \bigcup \bigcap \lim \max \min \sup \inf`)
	texSpaces    = []string{`\,`, `\;`, `\:`, `\ `, `\quad`, `\qquad`, "~"}
	texIgnored   = strings.Fields(`\! \displaystyle \limits \big \Big \bigl \bigr \Bigl \Bigr`)
	texStyles    = strings.Fields(`\mathbf \boldsymbol \mathit \mathcal \mathsf \boxed`)
	doubleStruck = strings.NewReplacer(">R<", ">ℝ<", ">N<", ">ℕ<", ">Z<", ">ℤ<", ">Q<", ">ℚ<", ">C<", ">ℂ<", ">E<", ">𝔼<", ">P<", ">ℙ<")
)

// tex is a formula that is being read.
type tex struct {
	tokens  []string
	display bool
	unknown bool
}

// mathML translates a formula, and reports whether all of it was understood.
func mathML(source string, display bool) (string, bool) {
	t := &tex{tokens: texToken.FindAllString(source, -1), display: display}
	return `<math display="` + map[bool]string{true: "block", false: "inline"}[display] + `">` + t.row() + "</math>", !t.unknown && len(t.tokens) == 0
}

func tag(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + strings.Fields(name)[0] + ">"
}

func (t *tex) peek() string {
	if len(t.tokens) == 0 {
		return ""
	}
	return t.tokens[0]
}

func (t *tex) next() string {
	token := t.peek()
	t.tokens, t.unknown = t.tokens[min(len(t.tokens), 1):], t.unknown || token == ""
	return token
}

// row reads up to the end of a group, a cell or the formula, or up to one of ends.
func (t *tex) row(ends ...string) string {
	var row strings.Builder
	ends = append(ends, "", "}", "&", `\\`, `\right`)
	for !slices.Contains(ends, t.peek()) && !strings.HasPrefix(t.peek(), `\end`) {
		row.WriteString(t.scripted())
	}
	return tag("mrow", row.String())
}

func (t *tex) scripted() string {
	names := []string{"msub", "msup", "msubsup"}
	if t.display && slices.Contains(texLimits, t.peek()) {
		names = []string{"munder", "mover", "munderover"}
	}
	base, scripts := t.atom(), map[string]string{}
	for mark := t.peek(); mark == "_" || mark == "^"; mark = t.peek() {
		t.next()
		scripts[mark] = t.argument()
	}
	switch below, above := scripts["_"], scripts["^"]; {
	case below != "" && above != "":
		return tag(names[2], base, below, above)
	case below != "":
		return tag(names[0], base, below)
	case above != "":
		return tag(names[1], base, above)
	}
	return base
}

// argument reads a group, or one character: \frac12 is a half.
func (t *tex) argument() string {
	if token := t.peek(); len(token) > 1 && unicode.IsDigit(rune(token[0])) {
		t.tokens[0] = token[1:]
		return tag("mn", token[:1])
	}
	return t.atom()
}

func (t *tex) closed(content, end string) string {
	t.unknown = t.next() != end || t.unknown
	return content
}

func (t *tex) atom() string {
	token := t.next()
	switch first := append([]rune(token), 0)[0]; {
	case token == "{":
		return t.closed(t.row(), "}")
	case first == '\\' || token == "~":
		return t.command(token)
	case unicode.IsDigit(first):
		return tag("mn", token)
	case unicode.IsLetter(first):
		return tag("mi", token)
	}
	return tag(`mo stretchy="false"`, html.EscapeString(strings.NewReplacer("-", "−", "'", "′").Replace(token)))
}

func (t *tex) command(token string) string {
	name, text, braced := strings.Cut(strings.TrimSuffix(token, "}"), "{")
	switch {
	case texLetters[token] != "":
		return tag("mi", texLetters[token])
	case texOperators[token] != "":
		return tag(`mo stretchy="false"`, html.EscapeString(texOperators[token]))
	case texAccents[token] != "":
		return tag("mover", t.argument(), tag("mo", texAccents[token]))
	case slices.Contains(texFunctions, token):
		return tag("mo", token[1:])
	case slices.Contains(texSpaces, token):
		return tag("mtext", map[bool]string{true: "\u2003", false: "\u2009"}[strings.HasSuffix(token, "quad")])
	case slices.Contains(texIgnored, token):
		return tag("mrow")
	case slices.Contains(texStyles, token):
		return t.argument()
	case braced && strings.TrimSpace(name) == `\begin`:
		return t.table(text)
	case braced:
		return tag("mtext", html.EscapeString(strings.ReplaceAll(text, " ", "\u00a0")))
	}
	return t.structure(token)
}

func (t *tex) structure(token string) string {
	switch token {
	case `\frac`, `\dfrac`, `\tfrac`:
		return tag("mfrac", t.argument(), t.argument())
	case `\binom`:
		return fenced("(", tag(`mfrac linethickness="0"`, t.argument(), t.argument()), ")")
	case `\mathbb`:
		return doubleStruck.Replace(t.argument())
	case `\left`:
		return fenced(t.next(), t.closed(t.row(), `\right`), t.next())
	case `\sqrt`:
		if t.peek() != "[" {
			return tag("msqrt", t.argument())
		}
		t.next()
		degree := t.closed(t.row("]"), "]")
		return tag("mroot", t.argument(), degree)
	}
	t.unknown = true
	return ""
}

func fenced(left, content, right string) string {
	fence := func(token string) string {
		return tag("mo", html.EscapeString(strings.Trim(cmp.Or(texOperators[token], token), ". ")))
	}
	return tag("mrow", fence(left), content, fence(right))
}

func (t *tex) table(kind string) string {
	rows, cells := "", ""
	for !t.unknown {
		cells += tag("mtd", t.row())
		if end := t.next(); end != "&" {
			if rows, cells = rows+tag("mtr", cells), ""; end != `\\` {
				break
			}
		}
	}
	fences := cmp.Or(texFences[kind], "  ")
	return fenced(fences[:1], tag("mtable", rows), fences[1:])
}
