package document_test

import (
	"regexp"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAnEquationIsReadRightOrNamed(t *testing.T) {
	for equation, want := range map[string]string{
		`<f><num>{1}</num><den>{2}</den></f>`:                                                "(1)/(2)",
		`{2}<f><num>{1}</num><den>{2}</den></f>`:                                             "2 1/2",
		`<rad><deg>{3}</deg><e>{27}</e></rad>`:                                               "∛(27)",
		`<rad><radPr><degHide/></radPr><deg/><e>{2}</e></rad>`:                               "√(2)",
		`<rad><deg>{n}</deg><e>{2}</e></rad>`:                                                "((2)^(1/(n)))",
		`<d><dPr><begChr val="|"/><endChr val="|"/></dPr><e>{x-5}</e></d>`:                   "|x-5|",
		`<d><dPr><sepChr val=","/><endChr val="]"/></dPr><e>{1}</e><e>{2}</e></d>`:           "(1,2]",
		`<m><mr><e>{1}</e><e>{2}</e></mr><mr><e>{3}</e><e/></mr></m>`:                        "matrix[[1, 2], [3, ]]",
		`<eqArr><e>{x&amp;=1}</e><e>{2y=6}</e></eqArr>`:                                      "x=1; 2y=6",
		`<d><e><f><fPr><type val="noBar"/></fPr><num>{5}</num><den>{2}</den></f></e></d>`:    "((5) choose (2))",
		`<bar><barPr><pos val="top"/></barPr><e>{A}</e></bar>`:                               "overline(A)",
		`<acc><e>{y}</e></acc>`:                                                              "hat(y)",
		`<sSup><e><f><num>{1}</num><den>{2}</den></f></e><sup>{3}</sup></sSup>`:              "((1)/(2))^(3)",
		`<sPre><sub>{6}</sub><sup>{14}</sup><e>{C}</e></sPre>`:                               "(_(6)^(14)C)",
		`<nary><naryPr><chr val="∑"/></naryPr><sub>{1}</sub><sup>{9}</sup><e>{2}</e></nary>`: "∑_(1)^(9)(2)",
		`<func><fName><limLow><e>{lim}</e><lim>{0}</lim></limLow></fName><e>{2}</e></func>`:  "lim_(0)(2)",
		`<borderBox><borderBoxPr><strikeBLTR/></borderBoxPr><e>{2}</e></borderBox>{3}`:       "~~2~~3",
		`{1}<phant><phantPr><show val="0"/></phantPr><e>{0}</e></phant><del>{7}</del>`:       "1",
		`{1}<ofTheFuture><e>{2}</e></ofTheFuture>`:                                           "[Equation, not read]",
	} {
		marked := regexp.MustCompile(`\{(.*?)\}`).ReplaceAllString(equation, "<r><t>$1</t></r>")
		first, _, _ := strings.Cut(read(t, wordFile(t, "<p><oMath>"+marked+"</oMath></p>")), "\n")
		lab.Equal(t, equation, first, want)
	}
}

func TestASlidesListHasItsNumbers(t *testing.T) {
	item := func(settings string) string { return "<p><pPr " + settings + "</pPr><r><t>x</t></r></p>" }
	top, inner := item(`><buAutoNum type="arabicPeriod" startAt="4"/>`), item(`lvl="1"><buAutoNum type="alphaLcParenR"/>`)
	slides := zipped(t,
		"_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="p.xml"/></R>`,
		"p.xml", `<presentation xmlns:r="r"><sldId r:id="s"/></presentation>`,
		"_rels/p.xml.rels", `<R><Relationship Id="s" Type="x/slide" Target="s.xml"/></R>`,
		"s.xml", "<sld><txBody>"+top+inner+inner+"<p/>"+top+inner+item(">")+top+"</txBody><txBody>"+top+"</txBody></sld>")
	lab.Equal(t, "the slide", read(t, slides), "[Slide 1]\n4. x\n  a) x\n  b) x\n5. x\n  a) x\nx\n4. x\n4. x\n")
}
