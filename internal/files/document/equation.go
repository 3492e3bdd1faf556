package document

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/beevik/etree"
)

// equation writes one of Word's or PowerPoint's equations in one line.
type equation struct {
	*ooxml
	hasUnknown bool
}

// equation returns all of an equation, or says that it was not read: with a part left out, it would be another.
func (x *ooxml) equation(e *etree.Element) string {
	q := equation{ooxml: x}
	text := q.all(e)
	if q.hasUnknown {
		return unread("Equation", "")
	}
	return text
}

// all returns what an argument holds. It may be nil.
func (q *equation) all(argument *etree.Element) string {
	last := "" // the part before
	return joined(argument, func(e *etree.Element) string {
		part := q.one(e)
		if plain := plainFraction.FindStringSubmatch(part); e.Tag == "f" && plain != nil && meetInDigits(last, plain[1]) {
			part = " " + plain[1] + "/" + plain[2] // 2½ is no product
		}
		last = cmp.Or(part, last)
		return part
	})
}

var plainFraction = regexp.MustCompile(`^\((\d+)\)/\((\d+)\)$`)

// each returns the arguments of one kind, such as the cells of a matrix's row.
func (q *equation) each(e *etree.Element, tag string) (texts []string) {
	for _, argument := range e.SelectElements(tag) {
		texts = append(texts, q.all(argument))
	}
	return texts
}

// option returns one of a construct's settings. That may be empty, as for a bracket that is left out.
func option(e *etree.Element, name, usual string) string {
	if setting := child(e, e.Tag+"Pr", name); setting != nil {
		return attribute(setting, "val")
	}
	return usual
}

// isBookkeeping reports whether an element only says how something is set, or marks a place.
func isBookkeeping(tag string) bool {
	return strings.HasSuffix(tag, "Pr") || strings.HasSuffix(tag, "Start") || strings.HasSuffix(tag, "End") ||
		tag == "proofErr"
}

func (q *equation) one(e *etree.Element) string {
	part := func(tag string) string { return q.all(child(e, tag)) }
	switch e.Tag {
	case "r", "del", "moveFrom":
		return q.text(e)
	case "ins", "moveTo":
		return q.all(e)
	case "box":
		return part("e")
	case "f":
		return q.fraction(e)
	case "rad":
		return root(part("deg"), part("e"))
	case "d":
		between := option(e, "sepChr", "|")
		return option(e, "begChr", "(") + strings.Join(q.each(e, "e"), between) + option(e, "endChr", ")")
	case "sSup", "sSub", "sSubSup":
		return q.base(child(e, "e")) + subscript(part("sub")) + superscript(part("sup"))
	case "sPre":
		return "(" + subscript(part("sub")) + superscript(part("sup")) + part("e") + ")"
	case "nary":
		return option(e, "chr", "∫") + subscript(part("sub")) + superscript(part("sup")) + "(" + part("e") + ")"
	case "func":
		return part("fName") + "(" + part("e") + ")"
	case "m":
		return q.matrix(e)
	case "eqArr":
		return strings.ReplaceAll(strings.Join(q.each(e, "e"), "; "), "&", "") // which only lines them up
	}
	return q.decorated(e)
}

// decorated writes a construct that puts something over, under or through its argument.
func (q *equation) decorated(e *etree.Element) string {
	base := q.all(child(e, "e"))
	switch e.Tag {
	case "limLow":
		return base + subscript(q.all(child(e, "lim")))
	case "limUpp":
		return "(" + base + " with " + q.all(child(e, "lim")) + " above)"
	case "bar":
		if option(e, "pos", "bot") == "top" {
			return "overline(" + base + ")"
		}
		return "underline(" + base + ")"
	case "acc":
		accent := option(e, "chr", "\u0302")
		return cmp.Or(accents[accent], "accent "+accent) + "(" + base + ")"
	case "groupChr":
		return option(e, "chr", "⏟") + "(" + base + ")"
	case "borderBox":
		for _, stroke := range []string{"strikeH", "strikeV", "strikeBLTR", "strikeTLBR"} {
			if isOn(child(e, "borderBoxPr", stroke)) {
				return struckThrough(base)
			}
		}
		return "(" + base + ")"
	case "phant":
		if shown := child(e, "phantPr", "show"); shown != nil && !isOn(shown) {
			return ""
		}
		return base
	}
	q.hasUnknown = q.hasUnknown || !isBookkeeping(e.Tag)
	return ""
}

var accents = map[string]string{
	"\u0302": "hat", "\u0303": "tilde", "\u0304": "overline", "\u0305": "overline", "\u0307": "dot", "\u0308": "ddot",
	"\u20d7": "vec",
}

// base returns what a raised or lowered part belongs to, in brackets unless it is plain text or has its own.
func (q *equation) base(argument *etree.Element) string {
	text := q.all(argument)
	for _, e := range childrenOf(argument) {
		if e.Tag != "r" && e.Tag != "d" && !isBookkeeping(e.Tag) {
			return "(" + text + ")"
		}
	}
	return text
}

func (q *equation) fraction(e *etree.Element) string {
	above, below := "("+q.all(child(e, "num"))+")", "("+q.all(child(e, "den"))+")"
	if option(e, "type", "bar") != "noBar" {
		return above + "/" + below
	}
	if around := e.Parent().Parent(); around.Tag == "d" && option(around, "begChr", "(") == "(" {
		return above + " choose " + below
	}
	return above + " atop " + below
}

func root(degree, of string) string {
	sign, hasSign := map[string]string{"": "√", "2": "√", "3": "∛", "4": "∜"}[degree]
	if hasSign {
		return sign + "(" + of + ")"
	}
	return "((" + of + ")^(1/(" + degree + ")))"
}

func (q *equation) matrix(e *etree.Element) string {
	var rows []string
	for _, row := range e.SelectElements("mr") {
		rows = append(rows, "["+strings.Join(q.each(row, "e"), ", ")+"]")
	}
	return "matrix[" + strings.Join(rows, ", ") + "]"
}
